#include "driver.hpp"

namespace wfcore::test {
namespace {

struct Call {
  std::string tool;
  json::object arguments;
};

json::value state_after(const std::vector<Call>& calls) {
  BuiltIn fresh;
  for (const Call& call : calls) {
    fresh.episode.answer(call.tool, dump(call.arguments));
  }
  return fresh.episode.state();
}

Call add_customer(const char* name, const char* status = "Lead") {
  return {"customer_relationship_manager_add_customer",
          {{"customer_name", name}, {"assigned_to_email", "a@example.com"}, {"status", status}}};
}

Call rename_customer(const char* id, const char* name) {
  return {"customer_relationship_manager_update_customer",
          {{"customer_id", id}, {"field", "customer_name"}, {"new_value", name}}};
}

Call delete_customer(const char* id) {
  return {"customer_relationship_manager_delete_customer", {{"customer_id", id}}};
}

} // namespace

TEST_CASE("the state leaves aside order and the ids of new rows") {
  CHECK(state_after({add_customer("A"), add_customer("B")}) ==
        state_after({add_customer("B"), add_customer("A")}));
  // In the first, the new customer inherits the deleted one's id.
  CHECK(state_after({delete_customer("00000006"), add_customer("A")}) ==
        state_after({add_customer("A"), delete_customer("00000006")}));
}

TEST_CASE("the state ignores letter case in any alphabet but not in a status") {
  CHECK(state_after({add_customer("ÉMILE Жуков")}) == state_after({add_customer("émile жУКОВ")}));
  CHECK(state_after({add_customer("A", "Lead")}) != state_after({add_customer("A", "lead")}));
  CHECK(state_after({rename_customer("00000001", "ODILE MARSH")}) == state_after({}));
}

TEST_CASE("the state does not depend on the way to it") {
  CHECK(state_after({add_customer("A"), delete_customer("00000007")}) == state_after({}));
  CHECK(state_after({add_customer("A"), rename_customer("00000007", "B")}) ==
        state_after({add_customer("B")}));
  CHECK(state_after({rename_customer("00000001", "A"),
                     rename_customer("00000001", "Odile Marsh")}) == state_after({}));
  CHECK(state_after({rename_customer("00000001", "A"), delete_customer("00000001")}) ==
        state_after({delete_customer("00000001")}));
}

TEST_CASE("the state tells apart repeats and rows and spaces") {
  CHECK(state_after({add_customer("A"), add_customer("A")}) != state_after({add_customer("A")}));
  CHECK(state_after({rename_customer("00000001", "A")}) !=
        state_after({rename_customer("00000002", "A")}));
  CHECK(state_after({add_customer("A ")}) != state_after({add_customer("A")}));
}

TEST_CASE_FIXTURE(BuiltIn, "the detail names what is missing and what is unexpected") {
  CHECK_CONTAINS(text_at(episode.verify(), "detail"), "missing: add email");
  episode.play_solution(workplace.tasks().at(0));
  CHECK(text_at(episode.verify(), "detail").empty());
  for (const char* id : {"00000001", "00000002", "00000003", "00000004"}) {
    episode.answer("calendar_delete_event", dump(json::object{{"event_id", id}}));
  }
  CHECK(episode.reward() == 0);
  CHECK_CONTAINS(text_at(episode.verify(), "detail"),
                 "unexpected: delete event 00000003; 1 more unexpected");
}

} // namespace wfcore::test

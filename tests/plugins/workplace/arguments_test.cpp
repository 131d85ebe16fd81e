// What every tool does with the arguments that models and harnesses really send.

#include "driver.hpp"

namespace wfcore::test {

TEST_CASE_FIXTURE(BuiltIn, "an unknown tool is an error result with the nearest name") {
  CHECK_CONTAINS(episode.refusal("email.send_email", "{}"), "did you mean 'email_send_email'");
}

TEST_CASE_FIXTURE(BuiltIn, "every tool refuses arguments of the wrong shape") {
  const json::value catalog = workplace.catalog();
  for (const json::value& tool : array_at(catalog, "tools")) {
    const std::string name = text_at(tool, "name");
    INFO(name);
    for (const char* arguments : {"null", "[]", "7", R"("text")"}) {
      CHECK_CONTAINS(episode.refusal(name, arguments), "must be a JSON object");
    }
    CHECK_CONTAINS(episode.refusal(name, R"({"colour": "red"})"), "unknown argument 'colour'");
    for (const auto& property : object_at(tool.at("input_schema"), "properties")) {
      for (const char* wrong : {"[]", "{}", "true"}) {
        CHECK_CONTAINS(
            episode.refusal(name, dump(json::object{{property.key(), parse_json(wrong)}})),
            "must be a string or a number");
      }
    }
  }
}

TEST_CASE_FIXTURE(BuiltIn, "a required argument may be neither absent nor null nor empty") {
  const json::value catalog = workplace.catalog();
  for (const json::value& tool : array_at(catalog, "tools")) {
    const Strings required = strings_at(tool.at("input_schema"), "required");
    for (const std::string& lacking : required) {
      json::object arguments;
      for (const std::string& name : required) {
        arguments[name] = "00000001";
      }
      const auto check_refused = [&] {
        CHECK_CONTAINS(episode.refusal(text_at(tool, "name"), dump(arguments)),
                       "'" + lacking + "' is missing or empty");
      };
      arguments[lacking] = "";
      check_refused();
      arguments[lacking] = nullptr;
      check_refused();
      arguments.erase(lacking);
      check_refused();
    }
  }
}

TEST_CASE_FIXTURE(BuiltIn, "added nulls and coerced numbers change nothing") {
  const json::value plain = episode.answer("email_search_emails", R"({"page_size": 2})");
  for (const char* reshaped :
       {R"({"page_size": "2"})", R"({"page_size": 2.0})", R"({"page_size": "2.0"})",
        R"({"page_size": 2, "page": null, "query": null, "date_min": null})"}) {
    CHECK(episode.answer("email_search_emails", reshaped) == plain);
  }
  const auto state_with_duration = [&](const json::value& duration) {
    Episode other(workplace);
    other.answer("calendar_update_event",
                 dump(json::object{
                     {"event_id", "00000001"}, {"field", "duration"}, {"new_value", duration}}));
    return other.state();
  };
  CHECK(state_with_duration(45) == state_with_duration("45"));
  CHECK(state_with_duration(45.0) == state_with_duration("45"));
  CHECK(state_with_duration(46) != state_with_duration("45"));
}

} // namespace wfcore::test

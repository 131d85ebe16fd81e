// Each app's rules, on the built-in company.

#include "driver.hpp"

namespace wfcore::test {
namespace {

/// The ids of the rows in a search's answer, without their leading zeros.
std::string ids(const json::value& answer) {
  Strings found;
  for (const json::value& row : answer.as_object().begin()->value().as_array()) {
    const std::string id(row.as_object().begin()->value().as_string());
    found.push_back(std::to_string(std::stoi(id)));
  }
  return join(found, " ");
}

std::string crm(const std::string& action) {
  return "customer_relationship_manager_" + action;
}

std::string projects(const std::string& action) {
  return "project_management_" + action;
}

} // namespace

TEST_CASE_FIXTURE(BuiltIn, "the directory matches part of an address in any case") {
  const auto find = [&](const char* arguments) {
    return strings_at(episode.answer("company_directory_find_email_address", arguments),
                      "email_addresses");
  };
  CHECK(find(R"({"name": "OKORO"})") == Strings{"tomas.okoro@example.com"});
  CHECK(find(R"({"name": "nobody"})").empty());
}

TEST_CASE_FIXTURE(BuiltIn, "mail is searched by every word with the newest first") {
  const auto search = [&](const char* arguments) {
    return ids(episode.answer("email_search_emails", arguments));
  };
  CHECK(search(R"({"query": "LANTERN  ingrid"})") == "6 1");
  CHECK(search(R"({"query": "lantern december"})") == "1");
  CHECK(search(R"({"query": "CAFÉ"})") == "5");
  CHECK(search(R"({"date_min": "2023-11-10", "date_max": "2023-11-20"})") == "4 3 2");
  CHECK_CONTAINS(episode.refusal("email_search_emails", R"({"date_min": "2023-02-30"})"),
                 "is not a date");
}

TEST_CASE_FIXTURE(BuiltIn, "a search gives five results a page") {
  const auto search = [&](const char* arguments) {
    return episode.answer("email_search_emails", arguments);
  };
  CHECK(ids(search("{}")) == "8 7 6 5 4");
  CHECK(search("{}").at("total") == 8);
  CHECK(search("{}").at("pages") == 2);
  CHECK(ids(search(R"({"page": 2})")) == "3 2 1");
  CHECK(ids(search(R"({"page": 2, "page_size": 3})")) == "5 4 3");
  CHECK(ids(search(R"({"page": 1000000000, "page_size": 1000000000})")).empty());
  for (const char* bad : {R"({"page": 0})", R"({"page_size": -1})", R"({"page": 1.5})",
                          R"({"page": "two"})", R"({"page": "nan"})", R"({"page": 1e300})"}) {
    CHECK_CONTAINS(episode.refusal("email_search_emails", bad), "must be a whole number");
  }
}

TEST_CASE_FIXTURE(BuiltIn, "sent mail lands in the outbox at the fixed time") {
  const auto newest = [&] {
    return episode.answer("email_search_emails", "{}").at("emails").at(0);
  };
  json::object expected{{"email_id", "00000009"},
                        {"inbox/outbox", "outbox"},
                        {"sender/recipient", "a@example.com"},
                        {"subject", "Hi"},
                        {"sent_datetime", "2023-11-30 23:59:00"},
                        {"body", "Yes"}};
  SUBCASE("a new one") {
    episode.answer("email_send_email",
                   R"({"recipient": "a@example.com", "subject": "Hi", "body": "Yes"})");
  }
  SUBCASE("a forward") {
    episode.answer("email_forward_email",
                   R"({"email_id": "00000008", "recipient": "a@example.com"})");
    expected["subject"] = "FW: Parking reminder";
    expected["body"] = "The car park is closed on Monday.";
  }
  SUBCASE("a reply") {
    episode.answer("email_reply_email", R"({"email_id": "00000008", "body": "Yes"})");
    expected["subject"] = "Parking reminder";
    expected["sender/recipient"] = "tomas.okoro@example.com";
  }
  CHECK(newest() == expected);
}

TEST_CASE_FIXTURE(BuiltIn, "a recipient needs an at sign and a dot") {
  CHECK_CONTAINS(
      episode.refusal("email_send_email", R"({"recipient": "a@b", "subject": "s", "body": "b"})"),
      "not an email address");
  CHECK_CONTAINS(
      episode.refusal("email_forward_email", R"({"email_id": "00000001", "recipient": "a.b"})"),
      "not an email address");
}

TEST_CASE_FIXTURE(BuiltIn, "a field is read by exact id and name") {
  CHECK(episode
            .answer("email_get_email_information_by_id",
                    R"({"email_id": "00000002", "field": "subject"})")
            .at("subject") == "Office plants");
  CHECK(episode
            .answer("calendar_get_event_information_by_id",
                    R"({"event_id": "00000005", "field": "duration"})")
            .at("duration") == "90");
  const std::string read_task = projects("get_task_information_by_id");
  CHECK(episode.answer(read_task, R"({"task_id": "00000005", "field": "board"})").at("board") ==
        "Design");
  CHECK_CONTAINS(episode.refusal(read_task, R"({"task_id": "5", "field": "board"})"),
                 "did you mean '00000005'");
  CHECK_CONTAINS(episode.refusal(read_task, R"({"task_id": "00000005", "field": "bord"})"),
                 "did you mean 'board'");
}

TEST_CASE_FIXTURE(BuiltIn, "a row can be deleted once") {
  const StringMap id_names{{"email_delete_email", "email_id"},
                           {"calendar_delete_event", "event_id"},
                           {projects("delete_task"), "task_id"},
                           {crm("delete_customer"), "customer_id"}};
  for (const auto& [tool, id_name] : id_names) {
    const std::string arguments = dump(json::object{{id_name, "00000002"}});
    episode.answer(tool, arguments);
    CHECK_CONTAINS(episode.refusal(tool, arguments), "has the id '00000002'");
  }
  CHECK(episode.state().as_array().size() == id_names.size());
}

TEST_CASE_FIXTURE(BuiltIn, "events are searched by name or participant within inclusive bounds") {
  const auto search = [&](const char* arguments) {
    return ids(episode.answer("calendar_search_events", arguments));
  };
  CHECK(search(R"({"query": "CATCH"})") == "6 7");
  CHECK(search(R"({"query": "noor"})") == "5");
  CHECK(search(R"({"time_min": "2023-12-01 09:30:00", "time_max": "2023-12-01 15:00:00"})") ==
        "3 4");
  CHECK(search(R"({"time_min": "2023-12-01T09:30:01", "time_max": "2023-12-04"})") == "4 5");
}

TEST_CASE_FIXTURE(BuiltIn, "a new row gets the highest id plus one") {
  const auto create = [&] {
    return episode
        .answer(
            "calendar_create_event",
            R"({"event_name": "n", "participant_email": "p", "event_start": "soon", "duration": "5"})")
        .at("event_id");
  };
  episode.answer("calendar_delete_event", R"({"event_id": "00000001"})");
  CHECK(create() == "00000008");
  CHECK(create() == "00000009");
  episode.answer("calendar_delete_event", R"({"event_id": "00000009"})");
  CHECK(create() == "00000009");
  CHECK(ids(episode.answer("calendar_search_events", R"({"time_min": "2023-12-12"})")) == "7");
}

TEST_CASE_FIXTURE(BuiltIn, "an update sets a known field other than the id") {
  episode.answer(
      "calendar_update_event",
      R"({"event_id": "00000001", "field": "event_start", "new_value": "2024-01-01 09:00:00"})");
  CHECK(ids(episode.answer("calendar_search_events", R"({"time_min": "2023-12-12"})")) == "7 1");
  CHECK_CONTAINS(episode.refusal("calendar_update_event",
                                 R"({"event_id": "00000001", "field": "room", "new_value": "2"})"),
                 "field 'room'");
  CHECK_CONTAINS(
      episode.refusal("calendar_update_event",
                      R"({"event_id": "00000001", "field": "event_id", "new_value": "2"})"),
      "field 'event_id'");
}

TEST_CASE_FIXTURE(BuiltIn, "analytics answers are per day") {
  const char* days = R"({"time_min": "2023-11-27", "time_max": "2023-11-28"})";
  const auto two_days = [](const json::value& first, const json::value& second) {
    return json::value(json::object{{"2023-11-27", first}, {"2023-11-28", second}});
  };
  CHECK(episode.answer("analytics_total_visits_count", days) == two_days(2, 3));
  CHECK(episode.answer("analytics_engaged_users_count", days) == two_days(1, 2));
  CHECK(episode.answer("analytics_get_average_session_duration", days) == two_days(22.5, 51));
  CHECK(episode.answer("analytics_traffic_source_count", days) == two_days(2, 3));
  CHECK(episode.answer("analytics_traffic_source_count",
                       R"({"time_max": "2023-11-28", "traffic_source": "Referral"})") ==
        two_days(0, 1));
  CHECK_CONTAINS(
      episode.refusal("analytics_traffic_source_count", R"({"traffic_source": "search_engine"})"),
      "did you mean 'search engine'");
}

TEST_CASE_FIXTURE(BuiltIn, "a visitor's every visit is returned") {
  const char* tool = "analytics_get_visitor_information_by_id";
  CHECK(episode.answer(tool, R"({"visitor_id": "0101"})").at("visits").as_array().size() == 2);
  CHECK_CONTAINS(episode.refusal(tool, R"({"visitor_id": "101"})"), "no visitor");
}

TEST_CASE_FIXTURE(BuiltIn, "a plot takes only the known values and types") {
  const auto plot = [](const char* value, const char* type) {
    return dump(json::object{
        {"time_min", "a"}, {"time_max", "b"}, {"value_to_plot", value}, {"plot_type", type}});
  };
  CHECK_CONTAINS(episode.refusal("analytics_create_plot", plot("direct", "bar")),
                 "did you mean 'visits_direct'");
  CHECK_CONTAINS(episode.refusal("analytics_create_plot", plot("visits_direct", "Bar")),
                 "did you mean 'bar'");
  episode.answer("analytics_create_plot", plot("visits_direct", "bar"));
  CHECK(episode.state().as_array().size() == 1);
}

TEST_CASE_FIXTURE(BuiltIn, "a task search returns all that match every filter") {
  CHECK(ids(episode.answer(projects("search_tasks"), R"({"due_date": "2023"})")) == "1 2 3 4 5 6");
  CHECK(ids(episode.answer(projects("search_tasks"),
                           R"({"assigned_to_email": "TOMAS", "board": "front"})")) == "4");
}

TEST_CASE_FIXTURE(BuiltIn, "a task needs a known list and board and assignee") {
  const json::object valid{{"task_name", "t"},
                           {"assigned_to_email", "Noor.Haddad@example.com"},
                           {"list_name", "Backlog"},
                           {"due_date", "2024-01-01"},
                           {"board", "Design"}};
  const StringMap mistakes{{"assigned_to_email", "mei.lindqvist@example.com"},
                           {"list_name", "backlog"},
                           {"board", "Ops"}};
  for (const auto& [field, wrong] : mistakes) {
    json::object task = valid;
    task[field] = wrong;
    CHECK_CONTAINS(episode.refusal(projects("create_task"), dump(task)), wrong);
    json::object update{{"task_id", "00000001"}, {"field", field}, {"new_value", wrong}};
    CHECK_CONTAINS(episode.refusal(projects("update_task"), dump(update)), wrong);
    update["new_value"] = valid.at(field);
    episode.answer(projects("update_task"), dump(update));
  }
  CHECK(episode.answer(projects("create_task"), dump(valid)).at("task_id") == "00000007");
}

TEST_CASE_FIXTURE(BuiltIn, "customers are searched by text and by inclusive dates") {
  const auto search = [&](const char* arguments) {
    return ids(episode.answer(crm("search_customers"), arguments));
  };
  CHECK(search(R"({"status": "lost", "product_interest": "soft"})") == "6");
  CHECK(
      search(R"({"last_contact_date_min": "2023-11-21", "last_contact_date_max": "2023-11-28"})") ==
      "1 3");
  CHECK(search(R"({"follow_up_by_min": "2023-12-07", "follow_up_by_max": "2023-12-12"})") == "3 5");
}

TEST_CASE_FIXTURE(BuiltIn, "only updating a customer checks status and interest") {
  CHECK_CONTAINS(
      episode.refusal(crm("update_customer"),
                      R"({"customer_id": "00000001", "field": "status", "new_value": "won"})"),
      "did you mean 'Won'");
  CHECK_CONTAINS(
      episode.refusal(
          crm("update_customer"),
          R"({"customer_id": "00000001", "field": "product_interest", "new_value": "Tea"})"),
      "none of Software");
  CHECK(
      episode
          .answer(
              crm("add_customer"),
              R"({"customer_name": "n", "assigned_to_email": "a", "status": "Keen", "product_interest": "Tea"})")
          .at("customer_id") == "00000007");
  CHECK_CONTAINS(
      episode.refusal(crm("add_customer"), R"({"customer_name": "n", "assigned_to_email": "a"})"),
      "'status' is missing");
}

} // namespace wfcore::test

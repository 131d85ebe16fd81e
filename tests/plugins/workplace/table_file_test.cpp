// Tables as people save them, and as they break them.

#include "driver.hpp"

namespace wfcore::test {
namespace {

constexpr const char* events_file = "calendar_events.csv";

/// A copy of the built-in company, with a task that fits any tables.
struct OwnData {
  OwnData() {
    fs::copy(source_dir() / "plugins/environments/workplace/builtin", folder.path());
    folder.write("tasks.jsonl",
                 R"({"responses_create_params": {"input": "Rest."}, "ground_truth": []})");
  }

  json::object settings() const {
    return {{"data", folder.path().string()}, {"tasks_file", (folder / "tasks.jsonl").string()}};
  }

  json::value answer(const char* tool, const char* arguments = "{}") const {
    const Workplace workplace(settings());
    return Episode(workplace).answer(tool, arguments);
  }

  json::value events_in(const std::string& content) const {
    folder.write(events_file, content);
    return answer("calendar_search_events").at("events");
  }

  std::string refusal() const {
    const Error error = error_of([this] { Workplace(settings()).catalog(); });
    CHECK(error.status == WF_BAD_INPUT);
    return error.what();
  }

  std::string refusal(const char* file, const std::string& content) const {
    folder.write(file, content);
    return refusal();
  }

  TempDir folder;
};

std::string under_header(const std::string& rows) {
  return "event_id,event_name,participant_email,event_start,duration\n" + rows;
}

std::string event_at(const std::string& start, const char* id = "00000007") {
  return id + (",Tea,a@example.com,\"" + start + "\",30\n");
}

} // namespace

TEST_CASE_FIXTURE(OwnData, "a table saved in another way gives the same rows") {
  const json::value clean = events_in(under_header(event_at("2023-11-30 14:05:00")));
  CHECK(clean == parse_json(R"([{"event_id": "00000007", "event_name": "Tea",
    "participant_email": "a@example.com", "event_start": "2023-11-30 14:05:00", "duration": "30"}])"));
  const char* reordered = "Duration;Event ID;Room;EVENT_NAME;participantEmail;event start\r"
                          "30;7;2,b;Tea;a@example.com;2023-11-30 14:05:00\r";
  const char* tabbed = "\tevent_id\tevent_name\tparticipant_email\tevent_start\tduration\n"
                       "\t7\tTea\ta@example.com\t2023-11-30 14:05:00\t30\n";
  for (const std::string& content : Strings{
           "\ufeff" + under_header("7,Tea,a@example.com,2023-11-30 14:05:00,30\r\n\r\n,,,,\r\n"),
           under_header("\n 7.0 , Tea ,\"a@example.com\",2023-11-30 14:05:00,30.0"),
           "Our \"new\" calendar, 2023\n\n" + under_header(event_at("2023-11-30 14:05:00")),
           reordered, tabbed}) {
    INFO(content);
    CHECK(events_in(content) == clean);
  }
  for (const char* start :
       {"2023-11-30T14:05:00.000Z", "2023/11/30 14:05", "30.11.2023 14:05", "11/30/2023 2:05 PM",
        "30/11/2023 14:05", "30-Nov-2023 14:05", "November 30, 2023 2:05:00 pm"}) {
    INFO(std::string(start));
    CHECK(events_in(under_header(event_at(start))) == clean);
  }
}

TEST_CASE_FIXTURE(OwnData, "the order of day and month comes from the file and is never guessed") {
  const std::string unclear = under_header(event_at("01/02/2024 09:00"));
  CHECK(events_in(unclear + event_at("13/03/2024 09:00", "8")).at(0).at("event_start") ==
        "2024-02-01 09:00:00");
  CHECK(events_in(unclear + event_at("03/13/2024 09:00", "8")).at(0).at("event_start") ==
        "2024-01-02 09:00:00");
  CHECK_CONTAINS(refusal(events_file, unclear), ":2: event_start '01/02/2024 09:00' is ambiguous");
  CHECK_CONTAINS(refusal(events_file, unclear + event_at("13/03/2024 09:00", "8") +
                                          event_at("03/13/2024 09:00", "9")),
                 ":4: event_start '03/13/2024 09:00' has day and month in another order");
}

TEST_CASE_FIXTURE(OwnData, "a broken table is refused with its line and cause") {
  const std::string good = under_header(event_at("2023-11-30 09:00:00"));
  const StringMap causes{
      {" \n", ":1: the file is empty"},
      {"\xff\xfex", ":1: the file is UTF-16"},
      {"PK\x03\x04", ":1: the file is a workbook"},
      {std::string("e\0v\0", 4), ":1: a NUL byte"},
      {good + "8,Caf\xe9", ":3: not valid UTF-8"},
      {event_at("2023-11-30 09:00:00"), ":1: no header"},
      {"Title\nevent_id,evnt_name,participant_email,event_start,duration\n",
       ":2: the column 'event_name' is missing, and 'evnt_name' is unknown; did you mean "
       "'event_name'?"},
      {"duration," + good, ":1: the column 'duration' appears twice"},
      {good + "\n" + event_at("2023-11-30 10:00:00", "7"),
       ":4: duplicate event_id '00000007', first on line 2"},
      {under_header("1,\"Two\nlines\",a@example.com,2023-11-30 09:00,5\n2,Tea\n"),
       ":4: expected 5 fields as in the header, found 2"},
      {good + "8,\"Tea\n9,Tea\n", ":3: a quote is never closed"},
      {good + "8,5\" disk\n", ":3: a stray or unclosed quote"},
      {under_header(event_at("2023-02-29 09:00:00")),
       ":2: event_start '2023-02-29 09:00:00' is not a date"},
      {under_header(event_at("11/30/23 09:00")), "is not a date"},
      {under_header(event_at("2023-11-30T09:00:00+02:00")), "is not a date"},
      {under_header(event_at("2023-11-30")), "has no time"},
      {under_header(event_at("2023-11-30 09:00", "E7")), ":2: event_id 'E7' is not a whole number"},
      {under_header("1,Tea,a@example.com,2023-11-30 09:00,1.000"),
       "duration '1.000' is not a whole number"},
      {under_header("1,,a@example.com,2023-11-30 09:00,5"), ":2: event_name is empty"},
      {under_header("1,Tea,Ann,2023-11-30 09:00,5"), "'Ann' is not one email address"}};
  for (const auto& [content, cause] : causes) {
    const std::string message = refusal(events_file, content);
    CHECK(message.starts_with((folder / events_file).string() + ":"));
    CHECK_CONTAINS(message, cause);
  }
}

TEST_CASE_FIXTURE(OwnData, "choices and flags are read in any case and checked") {
  const char* file = "analytics_data.csv";
  const std::string header =
      "date_of_visit,visitor_id,page_views,session_duration_seconds,traffic_source,user_engaged\n";
  folder.write(file, header + "2023-11-27 00:00:00,12,1,1,DIRECT,TRUE\n");
  CHECK(
      answer("analytics_get_visitor_information_by_id", R"({"visitor_id": "0012"})").at("visits") ==
      parse_json(R"([{"date_of_visit": "2023-11-27", "visitor_id": "0012", "page_views": "1",
    "session_duration_seconds": "1", "traffic_source": "direct", "user_engaged": "True"}])"));
  CHECK_CONTAINS(refusal(file, header + "2023-11-27,1,1,1,referal,True\n"),
                 "did you mean 'referral'?");
  CHECK_CONTAINS(refusal(file, header + "2023-11-27,1,1,1,direct,maybe\n"),
                 "neither True nor False");
}

TEST_CASE_FIXTURE(OwnData, "the directory may have a header and other columns") {
  const char* file = "email_addresses.csv";
  for (const char* content : {"a@example.com\nb@example.com",
                              "Staff, 2023\nName;Email\nAnn;a@example.com\nBo;b@example.com\n"}) {
    folder.write(file, content);
    CHECK(strings_at(answer("company_directory_find_email_address", R"({"name": "@"})"),
                     "email_addresses") == Strings{"a@example.com", "b@example.com"});
  }
  CHECK_CONTAINS(refusal(file, "a.example.com\nb@example.com"),
                 ":1: email_address 'a.example.com' is not one");
  CHECK_CONTAINS(refusal(file, "a@example.com,b@example.com"), "is not one email address");
  CHECK_CONTAINS(refusal(file, "a@example.com\na@example.com"), ":2: duplicate");
  CHECK_CONTAINS(refusal(file, "Email\n"), ":1: no email address");
}

TEST_CASE_FIXTURE(OwnData, "tables are also found where NeMo Gym keeps them") {
  const json::value flat = answer("calendar_search_events");
  fs::create_directory(folder / "processed");
  fs::create_directory(folder / "raw");
  fs::rename(folder / events_file, folder / "processed" / events_file);
  fs::rename(folder / "email_addresses.csv", folder / "raw/email_addresses.csv");
  CHECK(answer("calendar_search_events") == flat);
}

TEST_CASE_FIXTURE(OwnData, "a missing or oversized table is named") {
  fs::resize_file(folder / events_file, std::uintmax_t{17} << 20);
  CHECK_CONTAINS(refusal(), "the limit is 16 MiB");
  fs::rename(folder / events_file, folder / "calender_events.csv");
  CHECK_CONTAINS(refusal(), "calendar_events.csv: no such file");
  CHECK_CONTAINS(refusal(), "rename 'calender_events.csv'");
  const Workplace given_a_file(json::object{{"data", (folder / "emails.csv").string()}});
  CHECK(error_of([&] { given_a_file.catalog(); }).setting == "data");
}

} // namespace wfcore::test

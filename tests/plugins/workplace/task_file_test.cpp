#include "driver.hpp"

namespace wfcore::test {
namespace {

struct OwnTasks {
  json::array tasks() const {
    return Workplace(json::object{{"tasks_file", path.string()}}).tasks();
  }

  json::array tasks_in(const std::string& content) const {
    write_file(path, content);
    return tasks();
  }

  TempDir folder;
  fs::path path = folder / "tasks.jsonl";
};

/// A valid row, but for the keys in the JSON object `changes`.
std::string row_with(std::string_view changes) {
  json::object row{{"responses_create_params", json::object{{"input", "Rest."}}},
                   {"ground_truth", json::array()}};
  const json::value changed = parse_json(changes);
  for (const auto& member : changed.as_object()) {
    row[member.key()] = member.value();
  }
  return dump(row) + "\n";
}

std::string row_calling(const char* tool, const json::value& arguments) {
  const json::object call{{"name", tool}, {"arguments", arguments}};
  return row_with(dump(json::object{{"ground_truth", json::array(1, call)}}));
}

std::string row_saying(const std::string& messages) {
  return row_with(R"({"responses_create_params": {"input": [)" + messages + "]}}");
}

} // namespace

TEST_CASE_FIXTURE(OwnTasks, "a task's id is a number or a string or its position") {
  Strings ids;
  for (const json::value& task :
       tasks_in("\ufeff" + row_with(R"({"id": 17})") + "\r\n" + row_with("{}") +
                row_with(R"({"id": "tea", "agent_ref": {}})"))) {
    ids.push_back(text_at(task, "id"));
  }
  CHECK(ids == Strings{"17", "1", "tea"});
}

TEST_CASE_FIXTURE(OwnTasks, "messages become the system text and the prompt") {
  const json::value task = tasks_in(row_saying(R"({"role": "System", "content": "Be brief."},
    {"role": "user", "content": [{"type": "input_text", "text": "Rest."}]})"))
                               .at(0);
  CHECK(task.at("system") == "Be brief.");
  CHECK(task.at("prompt") == "Rest.");
}

TEST_CASE_FIXTURE(OwnTasks, "the ground truth is the solution whether or not it is in a string") {
  const json::object arguments{{"email_id", "00000001"}};
  const json::array plain = tasks_in(row_calling("email_delete_email", arguments));
  CHECK(
      plain.at(0).at("solution") ==
      parse_json(
          R"([{"kind": "call", "tool": "email_delete_email", "arguments": {"email_id": "00000001"}}])"));
  CHECK(tasks_in(row_calling("email_delete_email", json::value(dump(arguments)))) == plain);
}

TEST_CASE_FIXTURE(OwnTasks, "a broken row is refused with its line and cause") {
  const StringMap causes{
      {"{\"id\": 1,", "not valid JSON"},
      {"[", "this is not JSONL"},
      {"7", "the row must be an object"},
      {"\"caf\xe9\"", "not valid UTF-8"},
      {std::string(std::size_t{2} << 20, 'x'), "the row is past the limit of 1 MiB"},
      {row_with(R"({"id": "0"})"), "duplicate id '0', first on line 1"},
      {row_with(R"({"id": 1.5})"), "id must be a whole number"},
      {row_with(R"({"ID": 1})"), "the row has the unknown key 'ID'; did you mean 'id'?"},
      {row_with(R"({"ground_truth": null})"), "the row lacks the key 'ground_truth'"},
      {row_with(R"({"ground_truth": null, "groundtruth": []})"), "did you mean 'ground_truth'?"},
      {row_with(R"({"ground_truth": {}})"), "ground_truth must be an array"},
      {row_saying(""), "must have one user message, not 0"},
      {row_saying(R"({"role": "user", "content": " "})"), "has an empty user message"},
      {row_saying(R"({"role": "usr", "content": "x"})"), "did you mean 'user'?"},
      {row_saying(R"({"role": "assistant", "content": "x"})"), "cannot hold earlier turns"},
      {row_calling("email_delete_email", "{oops"), "ground_truth[0].arguments is not valid JSON"},
      {row_calling("email_delete_email", 7), "ground_truth[0].arguments must be an object"},
      {row_calling("email_delete_mail", "{}"), "did you mean 'email_delete_email'?"},
      {row_calling("email_delete_email", R"({"mail_id": "1"})"), "did you mean 'email_id'?"},
      {row_calling("email_delete_email", R"({"email_id": 1})"),
       "ground_truth[0] fails: no email has the id '1'; did you mean '00000001'?"},
      {row_calling(
           "calendar_update_event",
           R"({"event_id": "00000001", "field": "event_start", "new_value": "6 Dec 2023 10:00"})"),
       "write YYYY-MM-DD HH:MM:SS"}};
  for (const auto& entry : causes) {
    const Error error = error_of([&] { tasks_in(row_with("{}") + "\n" + entry.first); });
    CHECK(error.status == WF_BAD_INPUT);
    CHECK_CONTAINS(error.what(), path.string() + ":3: ");
    CHECK_CONTAINS(error.what(), entry.second);
  }
}

TEST_CASE_FIXTURE(OwnTasks, "tasks for other tables point to the data setting") {
  const std::string row = row_calling("email_delete_email", R"({"email_id": "00000400"})");
  CHECK_CONTAINS(error_of([&] { tasks_in(row); }).fix, "set both `data` and `tasks_file`");
}

TEST_CASE_FIXTURE(OwnTasks, "a tasks file that cannot be read is named") {
  const auto cause = [this] { return std::string(error_of([this] { tasks(); }).what()); };
  CHECK_CONTAINS(cause(), "tasks.jsonl: No such file");
  write_file(path, "");
  CHECK_CONTAINS(cause(), "tasks.jsonl:1: the file is empty");
  fs::resize_file(path, std::uintmax_t{65} << 20);
  CHECK_CONTAINS(cause(), "the limit is 64 MiB");
  path = folder.path();
  CHECK_CONTAINS(cause(), "this is a folder");
}

} // namespace wfcore::test

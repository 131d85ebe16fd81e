#include "matrix/replay.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace wfcore {
namespace {

constexpr std::size_t max_replay_bytes = std::size_t{64} << 20;

Record read_line(std::string_view line, bool with_tokens) {
  if (trim(line).starts_with('[') || trim(line) == "{") {
    throw Error::bad_input("this is not JSONL: write each recording as one object on one line");
  }
  json::value written = parse_json(line);
  if (written.is_object() && !with_tokens) { // A replay may keep them in any form.
    written.get_object().erase("tokens");
  }
  Record record = record_from_json(written);
  if (record.task.empty()) {
    throw Error::bad_input("'task' must be there, as a string or a whole number");
  }
  return record;
}

void for_each_record(const fs::path& file, bool with_tokens,
                     const std::function<void(Record)>& take) {
  const std::string content = read_user_file(file, max_replay_bytes);
  std::size_t number = 0;
  for (const std::string_view line : split_lines(content)) {
    ++number;
    try {
      if (!trim(line).empty()) {
        Record record = read_line(line, with_tokens);
        record.place = fmt::format("{}:{}", file.filename().string(), number);
        take(std::move(record));
      }
    } catch (const Error& error) {
      throw Error::bad_input(fmt::format("{}:{}: {}", file.string(), number, error.what()));
    }
  }
}

Recording own_recording(const Record& record) {
  if (!record.calls && !record.answer) {
    throw Error::bad_input("'calls' must be there, as a list");
  }
  Recording recording{{}, record.reward, record.answer.value_or("")};
  for (const NotedCall& call : record.calls.value_or(std::vector<NotedCall>())) {
    if (!call.arguments.is_object()) {
      throw Error::bad_input(fmt::format("the 'arguments' of {} must be an object, not {}",
                                         excerpt(call.name, 80),
                                         excerpt(dump(call.arguments), 60)));
    }
    recording.steps.push_back({.tool = call.name, .arguments = call.arguments});
  }
  return recording;
}

} // namespace

std::vector<Record> read_record_lines(const fs::path& file) {
  std::vector<Record> records;
  for_each_record(file, true, [&](Record record) { records.push_back(std::move(record)); });
  return records;
}

Replay read_replay(const fs::path& file) {
  Replay replay;
  for_each_record(file, false, [&](const Record& record) {
    if (!replay.emplace(record.task, own_recording(record)).second) {
      throw Error::bad_input(fmt::format("task '{}' is recorded twice", excerpt(record.task, 60)));
    }
  });
  if (replay.empty()) {
    throw Error::bad_input(file.string() + ":1: the file holds no recording");
  }
  return replay;
}

} // namespace wfcore

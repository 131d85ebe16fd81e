#include "matrix/replay.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <wfcore/spelling.hpp>

namespace wfcore {
namespace {

constexpr std::size_t max_replay_bytes = std::size_t{64} << 20;

/// Recordings carry other keys too, so only one that is nearly a known key is a mistake.
void refuse_misspelt_keys(const json::value& object, const Strings& known) {
  if (!object.is_object()) {
    throw Error::bad_input(
        fmt::format("expected an object with {}, not {}", join(known), excerpt(dump(object), 60)));
  }
  for (const auto& member : object.get_object()) {
    const std::string key(member.key().substr(0, 60));
    for (const std::string& name : known) {
      const std::size_t near = name.size() > 5 ? 2 : 1;
      if (!has(known, key) && !object.get_object().contains(name) &&
          (wf::edit_distance(key, name) <= near || (key == "args" && name == "arguments"))) {
        throw Error::bad_input(fmt::format("unknown key '{}'; did you mean '{}'?", key, name));
      }
    }
  }
}

Step read_call(const json::value& call) {
  refuse_misspelt_keys(call, {"name", "arguments"});
  if (text_at(call, "name").empty()) {
    throw Error::bad_input("a call has no 'name'");
  }
  json::value arguments = field(call, "arguments");
  if (arguments.is_string()) { // as OpenAI's APIs write them
    arguments = try_parse_json(arguments.get_string()).value_or(arguments);
  }
  if (!arguments.is_null() && !arguments.is_object()) {
    throw Error::bad_input(fmt::format("the 'arguments' of {} must be an object, not {}",
                                       excerpt(text_at(call, "name"), 80),
                                       excerpt(dump(arguments), 60)));
  }
  return {.tool = text_at(call, "name"),
          .arguments = arguments.is_null() ? json::value(json::object()) : arguments};
}

void read_line(std::string_view line, Replay& replay) {
  if (trim(line).starts_with('[') || trim(line) == "{") {
    throw Error::bad_input("this is not JSONL: write each recording as one object on one line");
  }
  const json::value row = parse_json(line);
  refuse_misspelt_keys(row, {"task", "calls", "reward"});
  const auto number = integer_at(row, "task"); // pandas writes 17.0
  const std::string task = number ? std::to_string(*number) : text_at(row, "task");
  if (task.empty()) {
    throw Error::bad_input("'task' must be there, as a string or a whole number");
  }
  if (!field(row, "calls").is_array()) {
    throw Error::bad_input("'calls' must be there, as a list");
  }
  Recording recording{{}, number_at(row, "reward")};
  if (!recording.reward && !field(row, "reward").is_null()) {
    throw Error::bad_input("'reward' must be a number, not " +
                           excerpt(dump(field(row, "reward")), 60));
  }
  for (const json::value& call : array_at(row, "calls")) {
    recording.steps.push_back(read_call(call));
  }
  if (!replay.emplace(task, std::move(recording)).second) {
    throw Error::bad_input(fmt::format("task '{}' is recorded twice", excerpt(task, 60)));
  }
}

} // namespace

Replay read_replay(const fs::path& file) {
  const std::string content = read_user_file(file, max_replay_bytes);
  Replay replay;
  std::size_t number = 0;
  for (const std::string_view line : split_lines(content)) {
    ++number;
    try {
      if (!trim(line).empty()) {
        read_line(line, replay);
      }
    } catch (const Error& error) {
      throw Error::bad_input(fmt::format("{}:{}: {}", file.string(), number, error.what()));
    }
  }
  if (replay.empty()) {
    throw Error::bad_input(file.string() + ":1: the file holds no recording");
  }
  return replay;
}

} // namespace wfcore

#pragma once

// What a harness or a stack wrote down of one episode. A part that it left out is not judged.

#include "domain/result.hpp"

namespace wfcore {

struct NotedCall {
  std::string name{}; ///< The tool's own, or the one that the model saw.
  json::value arguments{};
  std::string id{};
  /// For replaying a call of the harness's own tool: a shell command with the same effect, which is
  /// empty if it has none. Nothing if it is no such call, or no command would do.
  std::optional<std::string> command{};
  bool edits_files = false; ///< No command would do, and the task's outcome depends on it.
};
BOOST_DESCRIBE_STRUCT(NotedCall, (), (name, arguments, id, command, edits_files))

/// The end of a turn that the user answered.
struct NotedTurn {
  std::size_t calls = 0; ///< How many of the record's calls came before it.
  std::string answer{};
};
BOOST_DESCRIBE_STRUCT(NotedTurn, (), (calls, answer))

struct Record {
  std::optional<std::vector<NotedCall>> calls{};
  std::optional<double> reward{}; ///< Nothing if the episode counts towards no score.
  std::optional<TokenCount> tokens{};
  std::optional<std::string> answer{};    ///< The model's last text.
  std::string failure{};                  ///< Why the episode failed, as the record says.
  std::vector<NotedTurn> earlier_turns{}; ///< All but the last.

  // In a file of many: which task it is of, and where it stands.
  std::string task{};
  std::optional<std::size_t> row{}; ///< The task's place in its file, from 0.
  std::string prompt{};             ///< The user's message.
  std::string place{};              ///< "rollouts.jsonl:3".
};
BOOST_DESCRIBE_STRUCT(Record, (),
                      (calls, reward, tokens, answer, failure, task, row, prompt, place,
                       earlier_turns))

/// What a user's program wrote. It takes arguments as an object, or as JSON in a string. Throws
/// Error::bad_input with the cause.
Record record_from_json(const json::value& written);

} // namespace wfcore

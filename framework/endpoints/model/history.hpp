#pragma once

// What one request says of the conversation so far. Pure.

#include "domain/transcript.hpp"

#include <set>

namespace wfcore {

struct History {
  /// `prompt` is the task's; messages before it belong to earlier turns and are left out.
  History(const ModelRequest& asked, std::string_view prompt);
  History() = default;

  bool has_prompt = false;
  std::vector<RecalledCall> calls;
  std::size_t replies = 0; ///< The assistant's messages.
  std::string last_reply;  ///< The text of the last of them.
  std::string tail;        ///< All text after that one, results too.
  std::string request;     ///< The user's text after the last reply and the last result.
  bool ends_with_result = false;
  /// Of the messages that are neither calls nor results: before the last reply, and from it on.
  std::set<std::string> texts;
  std::set<std::string> last_texts;
  Strings signatures;
  std::size_t bytes = 0; ///< Of the calls' arguments and results.

  /// Those of `texts`, and perhaps of `last_texts`, that `earlier` lacks.
  std::string new_text(const History& earlier, bool with_last) const;
};

/// Whether the text asks the model to summarize the conversation, as a harness does to compact it.
bool asks_for_summary(std::string_view text);

/// All that the model can read in the request's messages.
std::string text_of(const ModelRequest& request);

} // namespace wfcore

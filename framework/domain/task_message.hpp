#pragma once

// What a task gives the model beside the text of its prompt.

#include "base/described.hpp"

namespace wfcore {

/// An image, a sound or a document. It has either `data` or a `url`.
struct TaskFile {
  std::string media_type;
  std::string data{}; ///< Base64.
  std::string url{};
  std::string name{};
};
BOOST_DESCRIBE_STRUCT(TaskFile, (), (media_type, data, url, name))

/// A call that the model made before the episode. Nothing runs it.
struct PastCall {
  std::string id;
  std::string tool;
  std::string arguments; ///< JSON text.
};
BOOST_DESCRIBE_STRUCT(PastCall, (), (id, tool, arguments))

struct TaskMessage {
  enum class Speaker { user, assistant, tool };
  BOOST_DESCRIBE_NESTED_ENUM(Speaker, user, assistant, tool)
  Speaker role = Speaker::user;
  std::string text{};
  std::vector<TaskFile> attachments{};
  std::vector<PastCall> calls{}; ///< The assistant's.
  std::string call_id{};         ///< The call that a tool message answers.
};
BOOST_DESCRIBE_STRUCT(TaskMessage, (), (role, text, attachments, calls, call_id))

/// The messages and files around a task's prompt. Most tasks have none.
struct PromptContext {
  std::vector<TaskMessage> history{};  ///< The turns before it.
  std::vector<TaskFile> attachments{}; ///< Its own.
  std::vector<TaskMessage> progress{}; ///< What the model has done since, such as calls.

  bool empty() const { return history.empty() && attachments.empty() && progress.empty(); }
  /// All of it in order, with the prompt in its place.
  std::vector<TaskMessage> around(const std::string& prompt) const {
    std::vector<TaskMessage> all = history;
    all.push_back({.text = prompt, .attachments = attachments});
    all.insert(all.end(), progress.begin(), progress.end());
    return all;
  }
};
BOOST_DESCRIBE_STRUCT(PromptContext, (), (history, attachments, progress))

} // namespace wfcore

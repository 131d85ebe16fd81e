#pragma once

// A conversation with a model, the same whichever API carried it.

#include "base/json.hpp"

namespace wfcore {

/// A tool's name as the model sees it.
struct ToolName {
  std::string space; ///< The namespace that groups it, or empty.
  std::string name;

  std::string text() const { return space.empty() ? name : space + "." + name; }
  bool operator==(const ToolName&) const = default;
};

/// What a call carries: JSON arguments, free text, or a query for the harness's own tool search.
enum class ToolKind { function, freeform, search };

/// A tool that the harness runs for the model. Tools that the API itself hosts are left out.
struct ShownTool {
  ToolName name;
  std::string description;
  json::value schema;
  ToolKind kind = ToolKind::function;
};

struct ToolCall {
  std::string id;
  ToolName name;
  json::value arguments; ///< Parsed; a string if they were not JSON.
};

enum class Role { system, user, assistant, tool };

/// Each tool result is a message of its own, in the order in which the request held them.
struct Message {
  Role role = Role::user;
  std::string text{};            ///< The text parts, joined by line breaks.
  std::vector<ToolCall> calls{}; ///< From the assistant.
  std::string call_id{};         ///< The call that a tool message answers.
};

struct ModelRequest {
  std::string model;
  bool stream = false;
  bool stream_usage = false; ///< Chat Completions sends usage in a stream only on request.
  std::vector<ShownTool> tools;
  std::vector<Message> messages;
};

struct ModelReply {
  std::string text{};
  std::vector<ToolCall> calls{};
};

} // namespace wfcore

#include "event.hpp"

#include <algorithm>

namespace a2a {
namespace {

using common::items_of;
using common::text_of;
using Kind = Event::Kind;

/// A name in 1.0, and in 0.3.
struct Names {
  const char* current;
  const char* old;

  const char* in(const Interface& interface) const { return interface.is_old() ? old : current; }
};

constexpr std::array<Names, 8> states{{{"TASK_STATE_SUBMITTED", "submitted"},
                                       {"TASK_STATE_WORKING", "working"},
                                       {"TASK_STATE_INPUT_REQUIRED", "input-required"},
                                       {"TASK_STATE_AUTH_REQUIRED", "auth-required"},
                                       {"TASK_STATE_COMPLETED", "completed"},
                                       {"TASK_STATE_FAILED", "failed"},
                                       {"TASK_STATE_CANCELED", "canceled"},
                                       {"TASK_STATE_REJECTED", "rejected"}}};

constexpr std::array<std::pair<Kind, Names>, 4> kinds{
    {{Kind::task, {"task", "task"}},
     {Kind::message, {"message", "message"}},
     {Kind::status_update, {"statusUpdate", "status-update"}},
     {Kind::artifact_update, {"artifactUpdate", "artifact-update"}}}};

bool has_parts(const Json& holder) {
  return !items_of(holder["parts"]).empty();
}

std::optional<Event> read(Kind kind, const Json& body, const Interface& interface) {
  const auto is_agents = [&interface](const Json& message) {
    return text_of(message["role"]) == Names{"ROLE_AGENT", "agent"}.in(interface) &&
           has_parts(message);
  };
  const Json& status = body["status"];
  Event event{kind, text_of(body[kind == Kind::task ? "id" : "taskId"]),
              text_of(body["contextId"])};
  for (const Names& state : states) {
    if (text_of(status["state"]) == state.in(interface)) {
      event.state = state.old;
    }
  }
  for (const Json& part : items_of(status["message"]["parts"])) {
    event.status_text += text_of(part["text"]);
  }
  event.has_content = is_agents(body) || is_agents(status["message"]) ||
                      has_parts(body["artifact"]) ||
                      std::ranges::any_of(items_of(body["artifacts"]), has_parts) ||
                      std::ranges::any_of(items_of(body["history"]), is_agents);
  const bool whole = kind == Kind::message ? is_agents(body) && body["messageId"].is_string()
                     : kind == Kind::artifact_update
                         ? !event.task_id.empty() && body["artifact"].is_object()
                         : !event.task_id.empty() && !event.state.empty();
  return whole ? std::optional(event) : std::nullopt;
}

} // namespace

std::optional<Event> event_of(const Json& result, const Interface& interface) {
  for (const auto& [kind, name] : kinds) {
    if (interface.is_old() ? text_of(result["kind"]) == name.old
                           : result[name.current].is_object()) {
      return read(kind, interface.is_old() ? result : result[name.current], interface);
    }
  }
  return std::nullopt;
}

std::optional<Event> task_of(const Json& task, const Interface& interface) {
  return read(Kind::task, task, interface);
}

} // namespace a2a

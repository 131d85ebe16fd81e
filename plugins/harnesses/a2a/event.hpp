#pragma once

#include "card.hpp"

#include <optional>

namespace a2a {

/// A reply or a stream event of an agent, in one form for A2A 1.0 and 0.3.
struct Event {
  enum class Kind { task, message, status_update, artifact_update } kind;
  std::string task_id;
  std::string context_id;
  std::string state; ///< As 0.3 spells it: "input-required". Empty for a message or an artifact.
  std::string status_text;
  bool has_content = false; ///< It holds a message or an artifact of the agent's.

  bool is_final() const {
    return state == "completed" || state == "failed" || state == "canceled" || state == "rejected";
  }
  /// Whether the agent has finished, or is waiting for the client.
  bool is_settled() const {
    return kind == Kind::message || is_final() || state == "input-required" ||
           state == "auth-required";
  }
};

/// Nothing if it is malformed. `result` is that of a send or a stream.
std::optional<Event> event_of(const Json& result, const Interface& interface);
/// The same for a bare task, as GetTask and CancelTask give it.
std::optional<Event> task_of(const Json& task, const Interface& interface);

} // namespace a2a

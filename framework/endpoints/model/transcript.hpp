#pragma once

#include "base/clock.hpp"
#include "domain/model_fault.hpp"
#include "endpoints/model/codecs/reply_reader.hpp"
#include "judge/matching.hpp"

namespace wfcore {

/// The call that must arrive at a tool endpoint because of something that the model said.
struct Intent {
  std::string tool; ///< The canonical name.
  json::value arguments;
  std::string seen_as{}; ///< What the model called it.
  bool by_shell = false;
};

/// A call that the model made. For a harness without function calls, `call` is empty.
struct IssuedCall {
  ToolCall call;
  /// Nothing if it is for one of the harness's own tools, and what that will do is not known.
  std::optional<Intent> intent{};
  Clock::time_point at{};
  std::optional<std::string> answer{}; ///< What the model was told.
  std::string sought{}; ///< The offered tool that it asks the harness's tool search for.
};

/// Why a live model gave no usable answer.
struct Outage {
  std::string reason; ///< Follows the model's name.
  std::string fix;
};

/// What only a live model adds to a transcript.
struct LiveRecord {
  std::size_t turns = 0;
  std::optional<TokenCount> tokens{}; ///< Side requests' too.
  bool capped = false;                ///< wfcore gave the last turn, as max_turns was reached.
  bool unanswered = false; ///< The conversation's latest request still awaits its answer.
  std::optional<Outage> outage{};
  std::optional<std::string> clashing_date{}; ///< Today, as the harness told it to the model.
};

/// What the model endpoint saw and said.
struct Transcript {
  std::size_t requests = 0;
  std::size_t side_requests = 0;
  std::size_t faults = 0; ///< Requests that got the script's fault.
  std::string api{};
  /// The conversation's first request. If it never began: the nearest thing to one.
  std::optional<ModelRequest> opening{};
  Clock::time_point opened_at = never;
  bool prompt_arrived = false;
  ShownNames shown{};
  std::optional<std::string> refused_names{};    ///< Why the API refused the opening's tools.
  std::optional<std::string> missing_own_tool{}; ///< One that the script needs of the harness.
  std::optional<ModelFailure> failure{};         ///< The last error that no good turn followed.
  std::vector<IssuedCall> calls{};
  std::vector<Message> messages{};       ///< The latest request's, with the model's reply.
  Clock::time_point finished_at = never; ///< When the model gave its last turn.
  std::optional<LiveRecord> live{};

  bool lost() const { return live && live->outage; }
  bool finished() const { return finished_at != never; }
};

} // namespace wfcore

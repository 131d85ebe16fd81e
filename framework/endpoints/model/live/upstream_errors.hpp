#pragma once

// What a live server's error means, and when to ask again. Pure, but for today's date.

#include "base/clock.hpp"
#include "base/json.hpp"

namespace wfcore {

enum class UpstreamFault {
  request,   ///< The harness sent something that the server refuses.
  key,       ///< The key is wrong, or its account may not use the model.
  credit,    ///< The account's credit or spending limit is used up.
  transient, ///< A rate limit, an overload or no connection, which may pass.
  proxy,     ///< A proxy variable is wrong.
  address    ///< The matrix names a URL, model or API that the server lacks.
};

/// `status` is zero if no answer came, and 200 for an error inside an answer.
UpstreamFault classify_error(int status, const json::value& body);

/// What the user should do about a fault that is not the request's.
std::string fix_for(UpstreamFault fault);

/// An attempt that got an error, or with status zero no answer at all.
struct FailedAttempt {
  int status = 0;
  std::string retry_after{}; ///< This and the next two are the headers of those names.
  std::string retry_after_ms{};
  std::string x_should_retry{};
  std::string body{};
};

/// How long to wait after failed attempt number `attempt`, having `waited` so long before it.
/// Nothing if it is the last.
std::optional<Milliseconds> pause_before_retry(const FailedAttempt& failed, int attempt,
                                               Milliseconds waited);

} // namespace wfcore

#pragma once

#include "base/clock.hpp"
#include "plugin/instance.hpp"
#include "sandbox/guest/tcp.hpp"
#include "sandbox/output_tail.hpp"

#include <future>

namespace wfcore {

/// For a provider whose `exec` cannot stream: where the guest dials, and what waits there.
struct DialRoute {
  Listener listener;
  std::string bind;
  std::string host;
};

/// The guest helper's one long `exec`, and the link that it greets us on.
class GuestLaunch {
public:
  struct Link {
    Fd in;
    Fd out;
    int port = 0; ///< On the sandbox's loopback.
  };

  GuestLaunch(std::shared_ptr<const Instance> provider, const std::string& sandbox,
              const std::string& program, const DialRoute* route);

  /// Throws Error::refused if the guest does not answer, or the provider's own error.
  Link await_greeting(Clock::time_point deadline);

  /// Whether the `exec` has returned by the deadline.
  bool ended_by(Clock::time_point deadline) const;
  /// What the `exec` printed on its standard error.
  std::string last_output() const { return messages_.text(); }

private:
  struct Caller {
    Fd socket;
    std::string line{};
  };

  std::optional<int> read_greeting(Caller& caller) const;
  [[noreturn]] void fail(std::string_view what);

  const DialRoute* route_;
  std::string secret_;
  std::vector<Caller> callers_;
  Fd to_guest_;
  OutputTail messages_;
  Fd ended_;
  std::future<int> exec_;
};

} // namespace wfcore

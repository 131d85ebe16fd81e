#pragma once

// The worker's end of the link to a detached guest. Each function carries bytes between `local` and
// the guest, through failed calls and lost connections, until `local` is closed, and then ends the
// guest. It throws if the guest has died or stays out of reach.

#include "base/clock.hpp"
#include "sandbox/guest_site.hpp"
#include "support/fd.hpp"

namespace wfcore {

void carry_by_calls(const GuestSite& site, Fd local);
void carry_by_port(const GuestSite& site, Fd local);

/// Spaces the attempts to reach the guest after one has failed.
class Disruption {
public:
  explicit Disruption(const GuestSite& site) : site_(site) {}

  void end() { failures_ = 0; }
  /// Throws Error::broken with `cause` after 30 s of failures, or if the sandbox has gone.
  void note_failure(const std::string& cause);
  Clock::time_point next_attempt() const { return failures_ == 0 ? Clock::time_point() : next_; }

private:
  const GuestSite& site_;
  int failures_ = 0;
  Clock::time_point began_;
  Clock::time_point next_;
};

} // namespace wfcore

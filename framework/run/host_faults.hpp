#pragma once

// Failures that are the machine's. A harness or provider meets them as any other failure, so after
// each failure wfcore examines the machine, whatever the reason says.

#include "domain/result.hpp"

#include <chrono>

namespace wfcore {

/// Measures how long this process did not run: because the machine was suspended, a virtual machine
/// was frozen, or the process got SIGSTOP. Any thread may use one.
class PauseTimer {
public:
  PauseTimer();
  /// Since construction. Pauses of under two seconds are not counted.
  std::chrono::duration<double> paused() const;

private:
  std::chrono::duration<double> before_;
};

/// What is wrong with TMPDIR, if it is missing or cannot be written.
std::optional<Problem> temporary_folder_problem();

/// What about the machine may have caused a failure that ended with `reason`. `timer` was started
/// before the failed work. Null `provider_settings` stand for a provider that uses TMPDIR.
std::optional<Problem> host_problem(const PauseTimer& timer, const json::object* provider_settings,
                                    const std::string& reason);

/// Whether `code` is one of host_problem()'s.
bool is_host_problem(std::string_view code);

/// Raises the soft limit on open files so that `jobs` episodes can run at once. Returns how many
/// can, which is fewer if the hard limit is too low.
std::size_t reserve_open_files(std::size_t jobs);

} // namespace wfcore

#pragma once

// A service runs under a keeper: a second wfcore process that adopts all of the service's orphans
// and holds its log. The keeper ends the whole tree when its line to wfcore closes, as it does
// however wfcore ends.

#include "base/process.hpp"
#include "support/fd.hpp"

namespace wfcore {

/// wfcore's end of the line. One thread at a time.
class KeptProcess {
public:
  /// The calling thread must outlive it. Throws std::system_error.
  KeptProcess(const Command& command, Milliseconds stop_grace);
  KeptProcess(const KeptProcess&) = delete;
  KeptProcess& operator=(const KeptProcess&) = delete;
  ~KeptProcess() { stop(); }

  /// Asks the keeper, so an exit that has happened is never missed.
  bool running();
  /// The end of what it has printed so far.
  std::string log_so_far();
  /// Returns when no process of the tree is left.
  void stop();

  /// Both are known once it is not running.
  const std::string& ending() const { return ending_; }
  const std::string& log() const { return log_; }

private:
  /// False if the service has ended.
  bool ask(char question);

  Fd line_;
  int keeper_ = 0;
  std::string ending_;
  std::string log_;
};

/// `wfcore keep-service`, which only wfcore itself starts.
int keep_service();

} // namespace wfcore

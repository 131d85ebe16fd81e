#pragma once

#include "dialect.hpp"

#include <wfcore/host.hpp>

namespace container {

/// The runtime's command line, always aimed at the same daemon and storage.
class Client {
public:
  /// `variables` overrides the host's; an empty value unsets one.
  Client(const Dialect& dialect, wf::StringMap variables);

  const wf::StringMap& variables() const { return variables_; }
  wf::Strings argv(const wf::Strings& arguments) const;
  /// Another program's command line, aimed likewise.
  wf::Strings aimed(const wf::Strings& command) const;

  /// Runs the client. A failure or a timeout is a result.
  wf::Finished run(const wf::Strings& arguments, std::chrono::seconds limit) const;
  /// The same with the usual limit, past which it throws Error::broken.
  wf::Finished attempt(const wf::Strings& arguments) const;
  /// Returns what it printed, or throws as fail() does.
  std::string must(const wf::Strings& arguments) const;
  /// Throws Error::broken if the runtime is down, and else Error::refused with what it said.
  [[noreturn]] void fail(const wf::Finished& failed, const std::string& fix = {}) const;
  /// Throws Error::broken unless the runtime answers.
  void require_up() const;

private:
  std::string program_;
  std::string local_option_;
  std::string fix_when_down_;
  wf::StringMap variables_;
};

} // namespace container

#pragma once

#include "cli.hpp"
#include "support/fd.hpp"

#include <future>

namespace openshell {

/// A port of this machine's loopback that leads through the gateway to one of the sandbox's, for as
/// long as this object lives. Every driver has it, and the sandbox needs no network for it.
class Forward {
public:
  /// Returns once it listens, or throws why it cannot.
  Forward(const Cli& cli, const std::string& sandbox, int port);

  /// As ADDRESS:PORT.
  const std::string& address() const { return address_; }

private:
  std::string address_;
  std::future<void> running_;
  wfcore::Pipe lifeline_ = wfcore::make_pipe(); ///< After running_, so that it closes first.
};

} // namespace openshell

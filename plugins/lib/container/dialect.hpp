#pragma once

#include <wfcore/json.hpp>

namespace container {

/// All that differs between the command lines of Docker and Podman.
struct Dialect {
  std::string program;
  /// The host variables that choose the daemon or the storage.
  wf::Strings variables;
  /// More of them, which hold a path.
  wf::Strings path_variables;
  /// Makes `info` print the version, then "memory", "pids" and "cpu" if those limits hold, "cores="
  /// and their number, and "remote" if the client's own configuration chose a service.
  std::string info_format;
  wf::Strings run_options;
  /// A global option for starting containers. A remote client rejects it, and then goes without.
  std::string local_option{};
  /// Makes `rm --force` wait for nothing.
  wf::Strings remove_options;
  std::string fix_when_down;
  /// Makes an attached `run` pass on every byte.
  wf::Strings attach_options{};
  /// Whether Docker Compose can drive it. A container that joins a gate then has its resolv.conf.
  bool composes = false;
};

} // namespace container

#pragma once

// Starting a task's image as `docker run` does, and waiting until it is ready.

#include "client.hpp"
#include "support/fd.hpp"

#include <wfcore/provider.hpp>

namespace container {

/// What an image's entrypoint gets as its arguments.
inline const wf::Strings idle_command{"sh", "-c", "sleep infinity"};

/// Gives a container variables without showing them in the host's list of processes, where it can:
/// the file's format has no line breaks.
class VariablesFile {
public:
  explicit VariablesFile(const wf::StringMap& variables);
  /// Valid while this lives.
  const wf::Strings& options() const { return options_; }

private:
  wfcore::Fd file_;
  wf::Strings options_;
};

/// A resolv.conf for a container behind a gate, which answers in place of any server.
std::string resolver_file();

/// Waits for the entrypoint to reach idle_command, though not for long, and a moment more for the
/// servers that it has started. Throws Error::refused if the container has stopped.
void await_entrypoint(const Client& client, const std::string& name);

/// Waits until an image's HEALTHCHECK, which may be null, succeeds. Throws Error::refused if it has
/// not when Docker would give up.
void await_health(const Client& client, const wf::SandboxSpec& spec, const wf::Json& check);

} // namespace container

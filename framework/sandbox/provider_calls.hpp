#pragma once

// Calls on a provider that need no guest helper.

#include "base/process.hpp"
#include "domain/resource_limits.hpp"
#include "plugin/instance.hpp"

namespace wfcore {

/// The provider's own `exec`, on these streams. It has no timeout.
int exec_on(const Instance& provider, const std::string& name, const Command& command,
            wf_streams streams);
/// The same with the command's input, collecting its output.
Finished exec_collecting(const Instance& provider, const std::string& name, const Command& command);

/// The end of a command's error output, or without any, of its output.
std::string words_of(const Finished& finished);

/// The provider's `upload`, or else the default through `exec`. Returns whether it has an `upload`.
bool upload_file(const Instance& provider, const std::string& name, const fs::path& source,
                 const std::string& target);

/// Calls `destroy`, and confirms it with `list` where the provider has that.
void destroy_sandbox(const Instance& provider, const std::string& name);

/// Asks in a worker of its own, under a time limit, so that it can change no result.
std::string collect_diagnostics(const PluginConfig& provider, const std::string& name);

struct DestroyJob {
  static constexpr const char* job_name = "destroy";
  PluginConfig provider;
  std::string name;
};
BOOST_DESCRIBE_STRUCT(DestroyJob, (), (provider, name))

struct DiagnosticsJob {
  static constexpr const char* job_name = "diagnostics";
  PluginConfig provider;
  std::string name;
};
BOOST_DESCRIBE_STRUCT(DiagnosticsJob, (), (provider, name))

/// The workers' ends of the two.
void serve_destroy(const DestroyJob& job);
std::string serve_diagnostics(const DiagnosticsJob& job);

} // namespace wfcore

#pragma once

#include "config.hpp"

#include <wfcore/environment.hpp>

namespace harbor {

/// Runs a step's [[verifier.collect]] commands, and takes its artifacts out of the sandbox and its
/// services. They wait in a private folder on the host while this lives.
class Artifacts {
public:
  /// Without `wanted`, only the commands run. With `agent_is_done`, the sandbox is cut off from its
  /// services before theirs are taken. Throws Error::broken for an artifact past the limits.
  Artifacts(const wf::Sandbox& sandbox, const Step& step, bool wanted, bool agent_is_done);

  /// Puts each at its own path in a separate verifier's sandbox.
  void hand_to(const wf::Sandbox& verifier) const;
  /// Copies each to its `destination`, or else its source's path, under a host folder.
  void store_in(const fs::path& folder) const;

private:
  struct Taken {
    Artifact artifact;
    fs::path copy;
  };
  struct Scratch {
    Scratch() = default;
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();
    fs::path path;
  };

  void take(const wf::Sandbox& from, const Artifact& artifact);

  Scratch scratch_;
  std::vector<Taken> taken_;
};

} // namespace harbor

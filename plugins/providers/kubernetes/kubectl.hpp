#pragma once

#include <wfcore/host.hpp>

namespace kubernetes {

/// kubectl, held to one kubeconfig, context and namespace, so that a `use-context` in another
/// terminal cannot move a run to another cluster.
class Kubectl {
public:
  /// What the settings leave open is read from the user's kubeconfig. That never asks the cluster.
  explicit Kubectl(const wf::Json& settings);

  /// The three settings, as far as they are known.
  wf::Json pinned() const;
  const std::string& space() const { return namespace_; }
  /// The cluster in words, for the user; empty if there is none.
  std::string location() const;

  /// Throws Error::broken if there is no kubectl or no context.
  wf::Command command(const wf::Strings& arguments) const;
  /// Standard output. Throws failure() unless kubectl succeeds.
  std::string call(const wf::Strings& arguments, const std::string& input = {},
                   std::chrono::seconds limit = std::chrono::seconds(20)) const;
  /// Sends a manifest, and returns the answer in kubectl's output `format`.
  std::string create(const wf::Json& manifest, const std::string& format) const;

  /// Tells a cluster that said no (refused) from one that could not be asked (broken).
  wf::Error failure(const std::string& errors) const;

private:
  wf::Finished view_kubeconfig() const;
  void read_kubeconfig();
  /// Uses the service account of the pod that wfcore runs in. False if there is none.
  bool use_service_account();
  wf::StringMap variables() const;

  std::string kubeconfig_;
  std::string context_;
  std::string namespace_;
  std::string problem_; ///< Why there is no context. Kept for later: `describe` must not fail.
  std::string problem_fix_;
};

/// The lines of `text` that are not empty.
wf::Strings lines_of(const std::string& text);

} // namespace kubernetes

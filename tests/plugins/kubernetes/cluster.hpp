#pragma once

#include "kit/background.hpp"
#include "kit/project.hpp"

namespace wfcore::test {

/// Begin a case with `if (ran_beside_api_server()) return;`. The case then runs again, in a process
/// under scripts/with-kubernetes, where this is false. It is skipped if the server cannot be had.
bool ran_beside_api_server();

/// Whether this process runs beside a cluster with a real node. No stand-in is started then.
bool has_real_node();

/// As the administrator, in the namespace "agents". Fails the test if kubectl fails.
std::string kubectl(Strings arguments, const std::string& input = "");

/// The names of the pods and network policies there, such as "pod/NAME".
std::string objects();

/// A project, a node, and the namespace "agents" at the `restricted` level. The current
/// context is that of a user who has only the Role that the manual gives.
class Cluster : public Project {
public:
  Cluster();

  /// A matrix of one episode, with these lines in [provider.kubernetes].
  void configure(const std::string& settings, const std::string& harness = "'reference'") const;
  /// Starts a run, and returns once its agent waits for ever in a pod.
  std::unique_ptr<Background> start_stuck_run(const std::string& settings);

private:
  std::optional<Background> node_;
  int stuck_runs_ = 0;
};

} // namespace wfcore::test

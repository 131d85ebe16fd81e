// The provider on a real kubelet and containerd, in the virtual machine of scripts/test-vm.

#include "cluster.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

constexpr const char* no_real_node = "it needs a real node, which scripts/test-vm starts";

/// The node's processor is emulated.
std::string patient(const std::string& settings) {
  return settings + "\nstart_timeout_seconds = 600\n[run]\ntimeout_seconds = 3600"
                    "\nexit_grace_seconds = 600";
}

Cluster& real_cluster() {
  static Cluster cluster;
  return cluster;
}

/// The status of each item that was run.
StringMap checked_items(const Strings& globs) {
  real_cluster().configure(patient("allow_open_network = true"));
  Strings arguments{"check", "provider", "kubernetes", "--matrix", "matrix.toml", "--json"};
  for (const std::string& glob : globs) {
    arguments.insert(arguments.end(), {"--only", glob});
  }
  StringMap statuses;
  for (const json::value& item : parse_lines(real_cluster().wfcore(arguments).out)) {
    MESSAGE(dump(item));
    statuses[text_at(item, "id")] = text_at(item, "status");
  }
  CHECK(objects().empty());
  return statuses;
}

} // namespace

TEST_CASE("real node: the smoke matrix's harnesses pass in pods, with bubblewrap's state") {
  SKIP_UNLESS(has_real_node(), no_real_node);
  Cluster& cluster = real_cluster();
  cluster.matrix("'bubblewrap'", "'reference'", "'workplace'");
  const std::string state = text_at(cluster.run().only(), "state_digest");
  cluster.matrix("'kubernetes'", real_harnesses, "'workplace'",
                 patient("[provider.kubernetes]\nallow_open_network = true"));
  const Ran ran = cluster.run({"--jobs", "1"});
  MESSAGE(ran.out);
  CHECK(ran.lines.size() == 3);
  for (const json::value& line : ran.lines) {
    check_passed(line);
    CHECK(text_at(line, "state_digest") == state);
  }
  CHECK(objects().empty());
}

TEST_CASE("real node: a cluster that enforces no policy fails isolation, and runs no episode") {
  SKIP_UNLESS(has_real_node(), no_real_node);
  real_cluster().configure(patient(""));
  const Ran refused = real_cluster().run();
  check_failed(refused.only(), "sandbox", "the pod's network is open");
  CHECK_CONTAINS(text_at(refused.only(), "fix"), "allow_open_network");
  CHECK(checked_items({"isolation.other-listener"}).at("isolation.other-listener") == "fail");
}

TEST_CASE("real node: commands keep their streams and status, and the memory limit holds") {
  SKIP_UNLESS(has_real_node(), no_real_node);
  // Each item starts a pod, so these are the ones that most depend on the kubelet and containerd.
  const Strings items{"exec.exit-codes",   "exec.signal",          "exec.separate-streams",
                      "exec.stdin-binary", "exec.missing-command", "lifecycle.destroy-during-exec",
                      "exec.large-output", "declared.memory-limit"};
  const StringMap statuses = checked_items(items);
  for (const std::string& item : items) {
    CHECK_MESSAGE(statuses.at(item) == "pass", item);
  }
}

TEST_CASE("real node: a missing image fails, and a registry that is down is an error") {
  SKIP_UNLESS(has_real_node(), no_real_node);
  Cluster& cluster = real_cluster();
  // Nothing listens on the virtual machine's own port 443.
  const std::string absent = "allow_open_network = true\nimage = 'localhost/absent:1'\n";
  cluster.configure(patient(absent + "pull_policy = 'Never'"));
  check_failed(cluster.run().only(), "sandbox", "ErrImageNeverPull");
  cluster.configure(absent + "start_timeout_seconds = 60");
  const Ran ran = cluster.run();
  check_error(ran.only(), "not running after 60 s");
  CHECK_CONTAINS(ran.evidence(ran.only(), "provider.log"), "connection refused");
  CHECK(objects().empty());
}

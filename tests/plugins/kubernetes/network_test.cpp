#include "cluster.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

constexpr const char* open_network = "node_selector = { open = 'yes' }\n";

/// The status of isolation.other-listener.
std::string isolation_status(const Cluster& cluster) {
  const Ran ran = cluster.wfcore({"check", "provider", "kubernetes", "--matrix", "matrix.toml",
                                  "--only", "isolation.other-listener", "--json"});
  return text_at(parse_lines(ran.out).at(0), "status");
}

void check_open_network(Cluster& cluster) {
  cluster.configure(open_network);
  const Ran refused = cluster.run();
  check_failed(refused.only(), "sandbox", "the pod's network is open");
  CHECK_CONTAINS(text_at(refused.only(), "fix"), "allow_open_network");
  CHECK(objects().empty());

  cluster.configure(std::string(open_network) + "allow_open_network = true");
  check_passed(cluster.run().only());
  CHECK(isolation_status(cluster) == "fail");
  CHECK(objects().empty());
}

void check_cluster_is_named(Cluster& cluster) {
  const std::string words =
      "the cluster of the context user (https://127.0.0.1:6443), namespace agents";
  cluster.configure("");
  CHECK_CONTAINS(cluster.wfcore({"plan", "matrix.toml"}).err, words);
  cluster.matrix("'*'", "'reference'", "'toy'");
  const Ran ran = cluster.run({"--only", "kubernetes/*"});
  check_skipped(ran.only(), "not-named", words);
}

/// As in a pod: no kubeconfig, but a token and two variables.
void check_service_account(Cluster& cluster) {
  const json::value config = parse_json(kubectl({"config", "view", "--raw", "--output=json"}));
  cluster.write("account/token", std::string(config.at_pointer("/users/1/user/token").as_string()));
  cluster.write("account/namespace", "agents");
  cluster.write(
      "account/ca.crt",
      read_file(fs::path(host_variable("KUBECONFIG").value()).replace_filename("apiserver.crt")));
  cluster.wrapper = {"unshare", "--mount", "sh", "-ec", R"(
    mount -t tmpfs none /run; mkdir -p /run/secrets/kubernetes.io
    cp -r account /run/secrets/kubernetes.io/serviceaccount
    KUBERNETES_SERVICE_HOST=127.0.0.1 KUBERNETES_SERVICE_PORT=6443 exec "$@")", "sh"};
  cluster.configure("");
  const Ran ran = cluster.run();
  check_passed(ran.only());
  CHECK_CONTAINS(ran.err, "the cluster that wfcore runs in, namespace agents");
}

} // namespace

TEST_CASE("an open pod runs no episode, the cluster is named, and a service account is enough") {
  if (ran_beside_api_server()) {
    return;
  }
  Cluster cluster;
  check_open_network(cluster);
  check_cluster_is_named(cluster);
  check_service_account(cluster);
}

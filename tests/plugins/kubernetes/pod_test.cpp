#include "cluster.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

/// Has one of wfcore's two labels, as another tool's pod might.
void make_foreign_pod(const std::string& name) {
  kubectl({"run", name, "--image=other", "--labels=wfcore/sandbox=" + name,
           R"(--overrides={"spec": {"securityContext": {"runAsNonRoot": true, "seccompProfile":
             {"type": "RuntimeDefault"}}, "containers": [{"name": "other", "image": "other",
             "securityContext": {"allowPrivilegeEscalation": false,
                                 "capabilities": {"drop": ["ALL"]}}}]}})"});
}

json::value only_object(const std::string& kind) {
  const json::array items = array_at(parse_lines(kubectl({"get", "--raw", kind})).at(0), "items");
  REQUIRE(items.size() == 1);
  return items[0];
}

json::value only_pod() {
  return only_object("/api/v1/namespaces/agents/pods");
}

void check_stored(const json::value& object, const std::map<std::string, std::string>& wanted) {
  for (const auto& [pointer, value] : wanted) {
    CHECK(dump(object.at_pointer(pointer)) == value);
  }
}

void check_default_manifests() {
  const json::value pod = only_pod();
  check_stored(pod, {{"/spec/automountServiceAccountToken", "false"},
                     {"/spec/enableServiceLinks", "false"},
                     {"/spec/activeDeadlineSeconds", "21600"},
                     {"/spec/securityContext/runAsUser", "1000"},
                     {"/spec/containers/0/image", R"("debian:12-slim")"}});
  const json::value policy =
      only_object("/apis/networking.k8s.io/v1/namespaces/agents/networkpolicies");
  // The pod can name the policy's uid only if the policy was made first.
  check_stored(pod,
               {{"/metadata/ownerReferences/0/uid", dump(policy.at_pointer("/metadata/uid"))}});
  check_stored(policy, {{"/spec", R"({"podSelector":{"matchLabels":)" +
                                      dump(pod.at_pointer("/metadata/labels")) +
                                      R"(},"policyTypes":["Ingress","Egress"]})"}});
}

constexpr const char* all_settings = R"(image = 'mine:1'
pull_secret = 'login'
pull_policy = 'Never'
node_selector = { disk = 'ssd' }
runtime_class = 'gvisor'
requests = { cpu = '250m', memory = '4Gi' }
memory_mb = 900
user = 1234
lifetime_seconds = 500)";

void check_manifest_with_all_settings() {
  check_stored(only_pod(),
               {{"/spec/containers/0/image", R"("mine:1")"},
                {"/spec/imagePullSecrets/0/name", R"("login")"},
                {"/spec/containers/0/imagePullPolicy", R"("Never")"},
                {"/spec/nodeSelector/disk", R"("ssd")"},
                {"/spec/runtimeClassName", R"("gvisor")"},
                {"/spec/containers/0/resources/requests", R"({"cpu":"250m","memory":"900Mi"})"},
                {"/spec/containers/0/resources/limits", R"({"memory":"900Mi"})"},
                {"/spec/securityContext/runAsUser", "1234"},
                {"/spec/activeDeadlineSeconds", "500"}});
}

} // namespace

TEST_CASE("a pod is as the settings say, and goes after a signal or a sweep") {
  if (ran_beside_api_server()) {
    return;
  }
  Cluster cluster;
  auto run = cluster.start_stuck_run("");
  check_default_manifests();
  run->end(SIGINT);
  CHECK(objects().empty());

  kubectl(
      {"create", "--validate=false", "--filename=-"},
      "apiVersion: node.k8s.io/v1\nkind: RuntimeClass\nmetadata: {name: gvisor}\nhandler: runsc");
  run = cluster.start_stuck_run(all_settings);
  check_manifest_with_all_settings();
  run->end(SIGTERM);
  CHECK(objects().empty());

  const auto kill_run = [&] {
    cluster.start_stuck_run("[run]\ntimeout_seconds = 30000")->kill_with_children();
    CHECK(integer_at(field(only_pod(), "spec"), "activeDeadlineSeconds") > 30000);
    return text_at(field(only_pod(), "metadata"), "name");
  };
  // Neither the kubeconfig nor the context that the run had is in effect any more.
  const auto sweep_elsewhere = [&] {
    kubectl({"config", "use-context", "admin"});
    const Strings with_kubeconfig = std::exchange(cluster.wrapper, {});
    wait_until([&] { return cluster.wfcore({"sweep"}).code == 0 && cluster.journal().empty(); });
    cluster.wrapper = with_kubeconfig;
    kubectl({"config", "use-context", "user"});
  };
  kill_run();
  sweep_elsewhere();
  CHECK(objects().empty());

  // Even a pod that took over the very name in the journal is spared.
  const std::string name = kill_run();
  kubectl({"delete", "pod", name});
  make_foreign_pod(name);
  sweep_elsewhere();
  CHECK(objects() == "pod/" + name + "\n");
}

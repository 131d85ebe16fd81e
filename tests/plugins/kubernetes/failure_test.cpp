#include "cluster.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

/// In OpenShift's words, for a uid that the pod itself names.
constexpr const char* uid_range_policy = R"yaml(
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: range}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  validations:
    - expression: "!has(object.spec.securityContext.runAsUser)"
      reason: Forbidden
      message: unable to validate against any security context constraint
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: range}
spec: {policyName: range, validationActions: [Deny]}
)yaml";

Ran run_with(Cluster& cluster, const std::string& settings) {
  cluster.configure(settings);
  Ran ran = cluster.run();
  CHECK(objects().empty());
  return ran;
}

void check_refused(Cluster& cluster, const std::string& settings, const std::string& reason) {
  check_failed(run_with(cluster, settings).only(), "sandbox", reason);
}

void check_unusable(Project& project, const std::string& settings, const std::string& reason,
                    const std::string& fix) {
  project.matrix("'kubernetes'", "'reference'", "'toy'", "[provider.kubernetes]\n" + settings);
  const Ran ran = project.run();
  CHECK(ran.code == 3);
  CHECK_CONTAINS(text_at(ran.only(), "reason"), reason);
  CHECK_CONTAINS(text_at(ran.only(), "fix"), fix);
}

void check_pods_that_never_run(Cluster& cluster) {
  const Ran unpulled = run_with(cluster, "image = 'no-such-image'");
  check_failed(unpulled.only(), "sandbox", "cannot be pulled: ErrImagePull: no-such-image");
  CHECK_CONTAINS(unpulled.evidence(unpulled.only(), "provider.log"), "Pulling image no-such-image");
  check_refused(cluster, "image = 'no-shell'", "ended at once: StartError: no sh");
  check_refused(cluster, "node_selector = { nowhere = 'x' }\nschedule_timeout_seconds = 0",
                "0/1 nodes are available");
  check_error(run_with(cluster, "image = 'slow'\nstart_timeout_seconds = 1").only(),
              "not running after 1 s: ContainerCreating");
  check_error(run_with(cluster, "image = 'rate-limited'\nstart_timeout_seconds = 1").only(),
              "not running after 1 s: ErrImagePull: 429");
}

void check_refusals_of_the_server(Cluster& cluster) {
  check_refused(cluster, "user = 0", "violates PodSecurity");
  check_refused(cluster, "pull_policy = 'Sometimes'", "Unsupported value");
  check_refused(cluster, "context = 'admin'\nnamespace = 'absent'", R"("absent" not found)");
  // No controller runs to count the quota's use.
  kubectl({"create", "quota", "none", "--hard=pods=0"});
  kubectl({"patch", "quota", "none", "--subresource=status", "--type=merge",
           R"(--patch={"status": {"hard": {"pods": "0"}, "used": {"pods": "0"}}})"});
  check_refused(cluster, "", "exceeded quota");
  kubectl({"delete", "quota", "none"});
}

void check_probes(Cluster& cluster) {
  check_unusable(cluster, "namespace = 'default'", "may not create pods, get pods", "Role");
  check_unusable(cluster, "context = 'absent'", "no usable context", "use-context");
  // Nothing listens there: the network namespace is this test's own.
  kubectl({"config", "set-cluster", "down", "--server=https://127.0.0.1:6444"});
  kubectl({"config", "set", "contexts.down.cluster", "down"});
  kubectl({"config", "set", "contexts.down.user", "user"});
  check_unusable(cluster, "context = 'down'", "was refused", "start the cluster");
}

void check_assigned_uid(Cluster& cluster) {
  kubectl({"create", "--validate=false", "--filename=-"}, uid_range_policy);
  // The server takes a moment to load a policy.
  cluster.configure("user = 1000");
  wait_until([&] {
    return contains(text_at(cluster.run().only(), "reason"), "security context constraint");
  });
  check_passed(run_with(cluster, "").only());
}

} // namespace

TEST_CASE("a pod that cannot be had says why and leaves nothing, and OpenShift's uid is taken") {
  if (ran_beside_api_server()) {
    return;
  }
  Cluster cluster;
  check_pods_that_never_run(cluster);
  check_refusals_of_the_server(cluster);
  check_probes(cluster);
  check_assigned_uid(cluster);
}

TEST_CASE("without kubectl the provider is unusable, and a wrong number is bad input") {
  Project project;
  project.wrapper = {"env", "PATH=" + project.path().string()};
  check_unusable(project, "", "cannot run kubectl", "install kubectl");
  project.matrix("'kubernetes'", "'reference'", "'toy'", "[provider.kubernetes]\nuser = -1");
  const Ran ran = project.run();
  CHECK(ran.code == 2);
  CHECK_CONTAINS(ran.err, "'user' must be from 0");
}

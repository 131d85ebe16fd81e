#include "manifests.hpp"

#include "conventions.hpp"

#include <algorithm>
#include <cstdint>

namespace kubernetes {
namespace {

constexpr const char* manager_label = "app.kubernetes.io/managed-by";
constexpr const char* role_label = "wfcore/role";
constexpr const char* sandbox_label = "wfcore/sandbox";

/// A shell as process 1 reaps orphans, and outlives an agent's `pkill sleep`.
constexpr const char* idle_script =
    "sleep 0 || exit; trap 'exit 0' TERM; while :; do sleep 3600 & wait; done";

wf::Json labels(const std::string& name, Role role) {
  return wf::Object{{manager_label, "wfcore"},
                    {role_label, role == Role::sandbox ? "sandbox" : "listener"},
                    {sandbox_label, name}};
}

wf::Json resources(const wf::SandboxSpec& spec, const wf::Json& settings) {
  wf::StringMap requests = settings["requests"].string_map();
  wf::StringMap limits = settings["limits"].string_map();
  if (spec.memory_mb != 0) {
    // The request too, since a default one above the limit would be invalid.
    requests["memory"] = limits["memory"] = std::to_string(spec.memory_mb) + "Mi";
  }
  return wf::Object{{"requests", requests}, {"limits", limits}};
}

wf::Json container_of(const wf::SandboxSpec& spec, const wf::Json& settings) {
  const std::string workspace = wf::SandboxInfo().workspace;
  return wf::Object{
      {"name", container_name},
      {"image",
       spec.image.empty() ? settings["image"].string_or(container::default_image()) : spec.image},
      {"imagePullPolicy", settings["pull_policy"]},
      {"command", wf::Strings{"sh", "-c", idle_script}},
      {"workingDir", workspace},
      {"terminationMessagePolicy", "FallbackToLogsOnError"},
      {"resources", resources(spec, settings)},
      {"securityContext", wf::Object{{"allowPrivilegeEscalation", false},
                                     {"capabilities", wf::Object{{"drop", wf::Strings{"ALL"}}}}}},
      {"volumeMounts", wf::Array{wf::Object{{"name", "workspace"}, {"mountPath", workspace}},
                                 wf::Object{{"name", "tmp"}, {"mountPath", "/tmp"}}}}};
}

wf::Json security_context(std::optional<std::int64_t> user) {
  wf::Json context = wf::Object{{"runAsNonRoot", user != 0},
                                {"seccompProfile", wf::Object{{"type", "RuntimeDefault"}}}};
  if (user) {
    context.set("runAsUser", *user);
    context.set("runAsGroup", *user);
  }
  return context;
}

/// Six hours, unless the episode may take longer.
std::int64_t lifetime_seconds(const wf::SandboxSpec& spec, const wf::Json& settings) {
  return settings["lifetime_seconds"].integer_or(
      std::clamp<std::int64_t>(spec.lifetime.count(), 21600, INT32_MAX));
}

wf::Json empty_folder(const char* name) {
  return wf::Object{{"name", name}, {"emptyDir", wf::Object{}}};
}

} // namespace

bool is_valid_name(const std::string& name) {
  return !name.empty() && name.size() <= name_max_length && !name.starts_with('-') &&
         !name.ends_with('-') &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
}

std::string select_all() {
  return std::string("--selector=") + manager_label + "=wfcore," + role_label + "!=listener," +
         sandbox_label;
}

std::string select_sandbox(const std::string& name) {
  return std::string("--selector=") + manager_label + "=wfcore," + sandbox_label + "=" + name;
}

std::string select_listener(const std::string& name) {
  return select_sandbox(name) + "," + role_label + "=listener";
}

wf::Json pod_manifest(const wf::SandboxSpec& spec, const wf::Json& settings, const wf::Json& policy,
                      std::optional<std::int64_t> user) {
  // A null field is one that is left out.
  wf::Json pod = wf::Object{{"containers", wf::Array{container_of(spec, settings)}},
                            {"volumes", wf::Array{empty_folder("workspace"), empty_folder("tmp")}},
                            {"securityContext", security_context(user)},
                            {"automountServiceAccountToken", false},
                            {"enableServiceLinks", false},
                            {"restartPolicy", "Never"},
                            {"terminationGracePeriodSeconds", 1},
                            {"activeDeadlineSeconds", lifetime_seconds(spec, settings)},
                            {"nodeSelector", settings["node_selector"]},
                            {"runtimeClassName", settings["runtime_class"]}};
  if (const wf::Json& secret = settings["pull_secret"]; !secret.is_null()) {
    pod.set("imagePullSecrets", wf::Array{wf::Object{{"name", secret}}});
  }
  const wf::Json& about = policy["metadata"];
  const wf::Json owner = wf::Object{{"apiVersion", policy["apiVersion"]},
                                    {"kind", policy["kind"]},
                                    {"name", about["name"]},
                                    {"uid", about["uid"]},
                                    {"controller", true}};
  return wf::Object{{"apiVersion", "v1"},
                    {"kind", "Pod"},
                    {"metadata", wf::Object{{"name", about["name"]},
                                            {"labels", about["labels"]},
                                            {"ownerReferences", wf::Array{owner}}}},
                    {"spec", pod}};
}

wf::Json policy_manifest(const std::string& name, Role role) {
  const auto selector = [&name](Role of) { return wf::Object{{"matchLabels", labels(name, of)}}; };
  wf::Json about = wf::Object{{"labels", labels(name, role)}};
  wf::Json rules = wf::Object{{"podSelector", selector(role)},
                              {"policyTypes", wf::Strings{"Ingress", "Egress"}}};
  if (role == Role::sandbox) {
    about.set("name", name);
  } else {
    about.set("generateName", "wfcore-listener-");
    const wf::Json peer = wf::Object{{"podSelector", selector(Role::sandbox)}};
    rules.set("ingress", wf::Array{wf::Object{{"from", wf::Array{peer}}}});
  }
  return wf::Object{{"apiVersion", "networking.k8s.io/v1"},
                    {"kind", "NetworkPolicy"},
                    {"metadata", about},
                    {"spec", rules}};
}

} // namespace kubernetes

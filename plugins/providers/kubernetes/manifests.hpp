#pragma once

// The objects that make up a sandbox.

#include <wfcore/provider.hpp>

namespace kubernetes {

inline constexpr const char* container_name = "sandbox";

/// A name is also a label's value and the pod's host name, so it is an RFC 1123 label.
inline constexpr std::size_t name_max_length = 63;
inline constexpr const char* name_pattern = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
bool is_valid_name(const std::string& name);

/// A sandbox's own pod, or the one that listens while the sandbox's network is tested.
enum class Role { sandbox, listener };

/// kubectl's options that select every sandbox's own pod, all objects of one sandbox, and those of
/// its listener.
std::string select_all();
std::string select_sandbox(const std::string& name);
std::string select_listener(const std::string& name);

/// Denies all traffic, but lets a listener accept its sandbox's.
wf::Json policy_manifest(const std::string& name, Role role);

/// `policy` is the NetworkPolicy as the server stored it. It owns the pod, since EKS applies no
/// policy to a pod without an owner. Without a `user`, the cluster must assign one.
wf::Json pod_manifest(const wf::SandboxSpec& spec, const wf::Json& settings, const wf::Json& policy,
                      std::optional<std::int64_t> user);

} // namespace kubernetes

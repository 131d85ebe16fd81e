#pragma once

// The objects that make up a sandbox.

#include <wfcore/provider.hpp>

namespace kubernetes {

inline constexpr const char* container_name = "sandbox";

/// A name is also a label's value and the pod's host name, so it is an RFC 1123 label.
inline constexpr std::size_t name_max_length = 63;
inline constexpr const char* name_pattern = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
bool is_valid_name(const std::string& name);

/// kubectl's options that select all that wfcore made, and all of one sandbox.
std::string select_all();
std::string select_sandbox(const std::string& name);

/// Without a `user`, the cluster must assign one.
wf::Json pod_manifest(const wf::SandboxSpec& spec, const wf::Json& settings,
                      std::optional<std::int64_t> user);

/// Denies all traffic. The pod owns it, so it goes with the pod whoever deletes that.
wf::Json policy_manifest(const std::string& name, const std::string& pod_uid);

} // namespace kubernetes

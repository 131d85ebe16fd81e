#pragma once

// What the providers that run images agree on.

#include <wfcore/provider.hpp>

#include <cstdlib>
#include <filesystem>

namespace container {

inline void add(wf::Strings& arguments, const wf::Strings& more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
}

/// Empty if it is not set.
inline std::string host_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? value : "";
}

inline std::string trimmed(const std::string& text) {
  return text.substr(0, text.find_last_not_of(" \n") + 1);
}

/// Marks a sandbox's container, with its name as the value.
inline const std::string sandbox_label = "wfcore.sandbox";
/// Marks a container or volume that is removed with the sandbox whose name, and a dot, begin its
/// own.
inline const std::string part_label = "wfcore.part";

inline std::string default_image() {
  const std::string image = host_variable("WFCORE_IMAGE");
  return image.empty() ? "debian:12-slim" : image;
}

/// The value of --mount, which is a line of CSV and so, unlike --volume, takes any path.
inline std::string bind_mount(const std::string& source, const std::string& target) {
  const auto field = [](const std::string& text) {
    std::string quoted = ",\"";
    for (const char letter : text) {
      quoted.append(letter == '"' ? 2 : 1, letter);
    }
    return quoted + '"';
  };
  return "type=bind" + field("source=" + source) + field("destination=" + target);
}

/// The options for the mounts and limits of `spec`. Throws Error::refused for a missing source.
inline wf::Strings resource_options(const wf::SandboxSpec& spec) {
  wf::Strings options;
  for (const wf::Mount& mount : spec.mounts) {
    if (std::error_code unreadable; !std::filesystem::exists(mount.source, unreadable)) {
      throw wf::Error::refused("cannot mount " + mount.source + ": it does not exist");
    }
    add(options, {"--mount", bind_mount(mount.source, mount.target) + ",readonly"});
  }
  if (spec.memory_mb != 0) {
    const std::string size = std::to_string(spec.memory_mb) + "m";
    add(options, {"--memory", size, "--memory-swap", size});
  }
  if (spec.max_processes != 0) {
    add(options, {"--pids-limit", std::to_string(spec.max_processes)});
  }
  return options;
}

} // namespace container

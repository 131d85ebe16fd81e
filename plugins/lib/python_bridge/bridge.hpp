#pragma once

// The ABI's functions for a plugin that is written with sdk/python. Each passes its call on to the
// plugin's process, which all instances in a worker share.

#include "python_bridge/process.hpp"

namespace python_bridge {

/// Imports the file, and gives {kind, name, version, summary, settings, methods}. The process is
/// kept for the first instance.
wf::Json load(const Program& program);

/// The ABI's `configure`, for the plugin in `file`. The setting `python` says what runs it.
wf_status configure(const std::filesystem::path& file, const wf_call* call, void** self) noexcept;

/// The declaration of that setting.
wf::Member python_setting();

/// A wf_plugin and all that it points to, but for `configure`. It must not move.
struct Tables {
  /// `manifest` is as load() gives it. Optional methods that it does not list are null.
  explicit Tables(wf::Json manifest);
  Tables(const Tables&) = delete;
  Tables& operator=(const Tables&) = delete;

  wf::Json described;
  std::string settings;
  wf_provider_api provider{};
  wf_harness_api harness{};
  wf_environment_api environment{};
  wf_plugin plugin{};
};

} // namespace python_bridge

#pragma once

#include "domain/manifest.hpp"

#include <wfcore/abi.h>

namespace wfcore {

/// A loaded plugin file. The tables are copies at the core's own size: a field that the plugin's
/// shorter struct lacks is null, and one that only its longer struct has is dropped.
struct Library {
  Manifest manifest;
  wf_plugin plugin{};
  wf_provider_api provider{};
  wf_harness_api harness{};
  wf_environment_api environment{};
  wf_reader_api reader{};
};

/// Runs the plugin's code, so call it only in a worker. The file stays loaded until the process
/// ends. Throws Error::broken with the cause. A file that ends in .py runs in a process of its own,
/// in the interpreter `python`.
const Library& load_library(const fs::path& path, const std::string& python = "");
const Library& load_library(const PluginConfig& config);

/// The setting by which any plugin in Python names its interpreter.
inline constexpr const char* python_setting = "python";

} // namespace wfcore

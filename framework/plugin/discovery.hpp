#pragma once

#include "base/error.hpp"
#include "domain/manifest.hpp"

#include <functional>

namespace wfcore {

struct Discovered {
  std::vector<Manifest> plugins; ///< By kind, then name.
  Strings problems;              ///< One for each file that was left out, with its path.

  /// Null if there is none.
  const Manifest* find(PluginKind kind, std::string_view name) const;
  Strings names(PluginKind kind) const;
};

/// Loads the files in a worker, and in a fresh one after each that crashes. Where two plugins share
/// a kind and a name, the one in the earlier folder counts. Throws Error::bad_input if a folder
/// cannot be read. With `wanted`, other files are passed over.
Discovered discover_plugins(const std::vector<fs::path>& folders,
                            const std::function<bool(const fs::path&)>& wanted = {});

/// What a plugin says, given its settings.
struct Description {
  json::value described;         ///< The reply to `describe`.
  json::value catalog;           ///< An environment's, if asked for and if it is usable.
  std::string program_version;   ///< From `probe`.
  std::optional<Error> unusable; ///< Why it cannot run on this machine.
};

/// Asks in a worker. Throws Error::bad_input for bad settings or files; a plugin that fails in any
/// other way is unusable. Without `probe_remote`, one that names a location is not probed.
Description describe_plugin(const PluginConfig& config, bool with_catalog,
                            bool probe_remote = true);

/// The workers' ends of the two.
json::value serve_manifests(const json::value& job);
json::value serve_description(const json::value& job);

} // namespace wfcore

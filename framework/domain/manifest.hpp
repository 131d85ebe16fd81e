#pragma once

#include "base/files.hpp"
#include "base/json.hpp"

#include <array>

namespace wfcore {

enum class Kind { provider, harness, environment };
inline constexpr std::array all_kinds{Kind::provider, Kind::harness, Kind::environment};

inline std::string name_of(Kind kind) {
  constexpr std::array names{"provider", "harness", "environment"};
  return names.at(static_cast<std::size_t>(kind));
}

/// What a plugin file says of itself.
struct Manifest {
  fs::path path;
  Kind kind = Kind::provider;
  std::string name;
  std::string version;
  std::string summary;
  json::object settings; ///< The schema; see wf_plugin in abi.h.

  /// "provider bubblewrap".
  std::string label() const { return name_of(kind) + " " + name; }
};

inline json::object to_json(const Manifest& manifest) {
  return {{"path", manifest.path.string()}, {"kind", name_of(manifest.kind)},
          {"name", manifest.name},          {"version", manifest.version},
          {"summary", manifest.summary},    {"settings", manifest.settings}};
}

inline Manifest manifest_from_json(const json::value& stored) {
  Manifest manifest{text_at(stored, "path"),    Kind::provider,
                    text_at(stored, "name"),    text_at(stored, "version"),
                    text_at(stored, "summary"), object_at(stored, "settings")};
  for (const Kind kind : all_kinds) {
    manifest.kind = name_of(kind) == text_at(stored, "kind") ? kind : manifest.kind;
  }
  return manifest;
}

/// Enough to make an instance of a plugin in any process.
struct PluginConfig {
  fs::path path;
  json::object settings;
};

inline json::object to_json(const PluginConfig& config) {
  return {{"path", config.path.string()}, {"settings", config.settings}};
}

inline PluginConfig plugin_config_from_json(const json::value& stored) {
  return {text_at(stored, "path"), object_at(stored, "settings")};
}

} // namespace wfcore

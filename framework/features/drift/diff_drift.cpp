#include "features/drift/diff_drift.hpp"

#include "base/text.hpp"
#include "run/storage/stored_secrets.hpp"

#include <fmt/format.h>

#include <set>

namespace wfcore {
namespace {

using Drifts = std::vector<Drift>;

/// Adds a drift for each key that differs, at any depth of tables.
void compare(const Drift& place, Drifts& drifts) {
  const auto is_table = [](const json::value& value) {
    return value.is_object() || value.is_null();
  };
  if (!is_table(place.before) || !is_table(place.after)) {
    if (dump(place.before) != dump(place.after)) {
      drifts.push_back(place);
    }
    return;
  }
  std::set<std::string> keys;
  for (const json::value* side : {&place.before, &place.after}) {
    for (const auto& member : side->is_object() ? side->get_object() : json::object()) {
      keys.emplace(member.key());
    }
  }
  for (const std::string& key : keys) {
    compare({place.aspect, place.subject, place.key.empty() ? key : place.key + "." + key,
             field(place.before, key), field(place.after, key)},
            drifts);
  }
}

/// By "KIND NAME". Each one's settings gain the keys that the core read from its table.
std::map<std::string, json::value> plugins_of(const json::value& record) {
  std::map<std::string, json::value> plugins;
  for (json::value plugin : array_at(record, "plugins")) {
    const std::string kind = text_at(plugin, "kind");
    const std::string name = text_at(plugin, "name");
    if (!plugin.is_object()) {
      continue;
    }
    json::object settings = object_at(plugin, "settings");
    for (const auto& member : object_at(field(field(record, "matrix"), kind), name)) {
      if (member.key() != "constraints" && member.key() != "plugin") {
        settings.insert(member);
      }
    }
    if (!text_at(plugin, "program_version").empty() && kind == "harness") {
      settings.erase("version"); // The program's version says it, and is never "latest".
    }
    plugin.get_object()["settings"] = std::move(settings);
    plugins[fmt::format("{} {}", kind, name)] = std::move(plugin);
  }
  return plugins;
}

void compare_plugins(const json::value& old, const json::value& now, Drifts& drifts) {
  auto before = plugins_of(old);
  for (const auto& [subject, plugin] : plugins_of(now)) {
    auto was = before.extract(subject);
    compare({"plugin", subject, "plugin", was ? field(was.mapped(), "plugin") : json::value(),
             field(plugin, "plugin")},
            drifts);
    if (!was) {
      continue;
    }
    match_digests(was.mapped(), plugin);
    for (const auto& [aspect, key, stored] : {std::array{"version", "release", "program_version"},
                                              {"version", "plugin version", "version"},
                                              {"setting", "", "settings"},
                                              {"constraint", "", "constraints"}}) {
      compare({aspect, subject, key, field(was.mapped(), stored), field(plugin, stored)}, drifts);
    }
  }
  for (const auto& [subject, plugin] : before) {
    compare({"plugin", subject, "plugin", field(plugin, "plugin"), nullptr}, drifts);
  }
}

json::value matrix_without_plugins(const json::value& record) {
  json::object matrix = object_at(record, "matrix");
  for (const char* kind : {"provider", "harness", "environment"}) {
    matrix.erase(kind);
  }
  return matrix;
}

/// Without the releases that were asked for, which show as the harnesses' own.
json::value options_of(const json::value& record) {
  json::object options = object_at(record, "selection");
  options.erase("releases");
  return options;
}

/// "mcp__{server}__{tool}"; empty if the name does not hold the tool's.
std::string name_pattern(std::string name, const std::string& server, const std::string& tool) {
  const std::size_t tool_at = name.rfind(tool);
  if (tool_at == std::string::npos) {
    return {};
  }
  const std::size_t server_at = name.substr(0, tool_at).rfind(server);
  name.replace(tool_at, tool.size(), "{tool}");
  return server_at == std::string::npos ? name : name.replace(server_at, server.size(), "{server}");
}

void compare_tool_names(const RunDigest& old, const RunDigest& now, Drifts& drifts) {
  struct Renamed {
    std::string first_before;
    std::string first_after;
    std::size_t tools = 0;
  };
  std::map<std::array<std::string, 3>, Renamed> by_pattern;
  for (const auto& [key, after] : now.seen_as) {
    const auto& [harness, exposure, server, tool] = key;
    const auto before = old.seen_as.find(key);
    if (before != old.seen_as.end() && before->second != after) {
      const std::array patterns{harness, name_pattern(before->second, server, tool),
                                name_pattern(after, server, tool)};
      ++by_pattern.try_emplace(patterns, Renamed{before->second, after}).first->second.tools;
    }
  }
  for (const auto& [patterns, renamed] : by_pattern) {
    const auto& [harness, before, after] = patterns;
    drifts.push_back(
        {"tool-names", "harness " + harness, "",
         json::value(before.empty() ? renamed.first_before : before),
         json::value(after.empty() ? renamed.first_after : after),
         fmt::format("{}, such as {}", count_of(renamed.tools, "tool"), renamed.first_after)});
  }
}

} // namespace

std::vector<Drift> drifts_between(const RunDigest& old, const RunDigest& now) {
  Drifts drifts;
  const auto compare_if_stored = [&](const char* aspect, const char* subject, const char* key,
                                     const char* stored) {
    if (!field(old.record, stored).is_null() && !field(now.record, stored).is_null()) {
      compare({aspect, subject, key, field(old.record, stored), field(now.record, stored)}, drifts);
    }
  };
  compare_if_stored("version", "wfcore", "release", "wfcore_version");
  compare_plugins(old.record, now.record, drifts);
  compare_tool_names(old, now, drifts);
  compare({"matrix", "the matrix", "", matrix_without_plugins(old.record),
           matrix_without_plugins(now.record)},
          drifts);
  compare_if_stored("matrix", "the matrix", "digest of tools and tasks", "tasks_digest");
  if (!field(old.record, "selection").is_null() && !field(now.record, "selection").is_null()) {
    compare({"matrix", "the options", "", options_of(old.record), options_of(now.record)}, drifts);
  }
  compare_if_stored("matrix", "the options", "shard", "shard");
  return drifts;
}

} // namespace wfcore

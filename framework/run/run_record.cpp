#include "run/run_record.hpp"

#include "report/stored_run.hpp"
#include "support/digest.hpp"
#include "support/text.hpp"

#include <fmt/chrono.h>

#include <set>

namespace wfcore {
namespace {

/// Of the tools, tasks and recordings, which may come from files beside the matrix.
std::string tasks_digest(const Parts& parts) {
  std::string digest;
  const auto add = [&digest](const json::value& value) {
    digest = sha256_hex(digest + dump(value));
  };
  for (const Part& environment : parts.environments) {
    add(to_json(environment.toolset));
    for (const Task& task : environment.tasks) {
      add(task.given);
    }
  }
  for (const Model& model : parts.models) {
    for (const auto& [task, recording] : model.replay) {
      add(json::array{task, to_json(recording.steps), or_null(recording.reward)});
    }
  }
  return digest;
}

/// "KEY.KEY, from A to B" for the first place where two values differ.
std::string difference(const json::value& old, const json::value& now, const std::string& path) {
  if (old.is_object() && now.is_object()) {
    for (const json::value* side : {&old, &now}) {
      for (const auto& member : side->get_object()) {
        const std::string key(member.key());
        if (dump(field(old, key)) != dump(field(now, key))) {
          return difference(field(old, key), field(now, key),
                            path.empty() ? key : fmt::format("{}.{}", path, key));
        }
      }
    }
  }
  return fmt::format("{} was {} and is now {}", path, excerpt(dump(old), 80),
                     excerpt(dump(now), 80));
}

json::value harness_versions(const json::value& record) {
  json::object versions;
  for (const json::value& plugin : array_at(record, "plugins")) {
    if (text_at(plugin, "kind") == name_of(Kind::harness)) {
      versions[text_at(plugin, "name")] = field(plugin, "program_version");
    }
  }
  return versions;
}

} // namespace

json::object run_record(const Parts& parts) {
  json::array plugins;
  for (const Part* part : parts.all()) {
    const Manifest& manifest = part->choice.manifest;
    plugins.push_back(json::object{{"kind", name_of(manifest.kind)},
                                   {"name", part->name()},
                                   {"plugin", manifest.name},
                                   {"version", manifest.version},
                                   {"program_version", null_if_empty(part->program_version)},
                                   {"owner", field(part->choice.core, "owner")},
                                   {"settings", part->config.settings},
                                   {"constraints", part->constraints}});
  }
  return {{"schema_version", results_schema_version},
          {"wfcore_version", WFCORE_VERSION},
          {"abi_version", WF_ABI_VERSION},
          {"started", fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)))},
          {"matrix_file", fs::absolute(parts.matrix.file).string()},
          {"matrix", parts.matrix.content},
          {"plugins", std::move(plugins)},
          {"tasks_digest", tasks_digest(parts)}};
}

json::array grid_of(const std::vector<Planned>& plan) {
  json::array cells;
  std::set<std::pair<const Part*, const Part*>> seen;
  for (const Planned& episode : plan) {
    if (seen.emplace(episode.provider, episode.harness).second) {
      cells.push_back(json::object{{"provider", episode.provider->name()},
                                   {"harness", episode.harness->name()}});
    }
  }
  return cells;
}

void require_same_run(const fs::path& folder, const json::value& now) {
  const json::value old = read_run_record(folder);
  const auto refuse = [&](const std::string& what) {
    throw Error(WF_BAD_INPUT, fmt::format("cannot resume {}: {}", folder.string(), what),
                "undo the change, or start a new run in another folder");
  };
  const auto compare = [&](const char* what, const json::value& before, const json::value& after) {
    if (dump(before) != dump(after)) {
      refuse(fmt::format("{} changed: {}", what, difference(before, after, "")));
    }
  };
  if (field(old, "plan_digest").is_null()) {
    refuse("the wfcore that started it did not record its plan");
  }
  if (!field(old, "merged").is_null()) {
    throw Error(WF_BAD_INPUT, fmt::format("cannot resume {}: it merges shards", folder.string()),
                "resume the shards, then merge them again");
  }
  compare("the matrix", field(old, "matrix"), field(now, "matrix"));
  compare("the options", field(old, "selection"), field(now, "selection"));
  compare("--shard", field(old, "shard"), field(now, "shard"));
  compare("a harness's release", harness_versions(old), harness_versions(now));
  if (field(old, "plan_digest") != field(now, "plan_digest")) {
    refuse("the matrix now has other episodes or check items");
  }
  if (field(old, "tasks_digest") != field(now, "tasks_digest")) {
    refuse("a task, a tool or a recording changed");
  }
}

} // namespace wfcore

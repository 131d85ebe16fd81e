#include "run/run_record.hpp"

#include "base/digest.hpp"
#include "base/text.hpp"
#include "domain/result.hpp"

#include <fmt/chrono.h>

#include <set>

namespace wfcore {
namespace {

/// Of the tools, tasks and recordings, which may come from files beside the matrix.
std::string tasks_digest(const ResolvedMatrix& parts) {
  std::string digest;
  const auto add = [&digest](const json::value& value) {
    digest = sha256_hex(digest + dump(value));
  };
  for (const ResolvedPlugin& environment : parts.environments) {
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

} // namespace

json::object run_record(const ResolvedMatrix& parts) {
  json::array plugins;
  for (const ResolvedPlugin* part : parts.all()) {
    const Manifest& manifest = part->spec.manifest;
    plugins.push_back(json::object{{"kind", name_of(manifest.kind)},
                                   {"name", part->name()},
                                   {"plugin", manifest.name},
                                   {"version", manifest.version},
                                   {"program_version", null_if_empty(part->program_version)},
                                   {"owner", field(part->spec.core, "owner")},
                                   {"settings", part->config.settings},
                                   {"constraints", part->stated_constraints}});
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
  std::set<std::pair<const ResolvedPlugin*, const ResolvedPlugin*>> seen;
  for (const Planned& episode : plan) {
    if (seen.emplace(episode.provider, episode.harness).second) {
      cells.push_back(json::object{{"provider", episode.provider->name()},
                                   {"harness", episode.harness->name()}});
    }
  }
  return cells;
}

} // namespace wfcore

#include "run/run_record.hpp"

#include "base/digest.hpp"
#include "base/text.hpp"
#include "domain/result.hpp"
#include "run/storage/stored_secrets.hpp"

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
      if (!recording.answer.empty()) {
        add(json::value(recording.answer));
      }
    }
  }
  return digest;
}

/// With ${NAME} where the matrix has it: not even a digest of a host's variable is stored, so a
/// token may be renewed before --resume.
json::object stored_settings(const ResolvedPlugin& plugin) {
  json::object settings = plugin.config.settings;
  const auto restore = [](json::object& table, const json::key_value_pair& written) {
    if (contains(dump(written.value()), "${")) {
      table[written.key()] = written.value();
    }
  };
  for (const auto& written : plugin.spec.settings) {
    json::object* table = settings[written.key()].if_object();
    if (table == nullptr || !written.value().is_object()) {
      restore(settings, written);
      continue;
    }
    for (const auto& member : written.value().get_object()) {
      restore(*table, member);
    }
  }
  return with_digests(std::move(settings), plugin.spec.manifest.settings);
}

json::value stored_matrix(const Matrix& matrix) {
  json::value content = matrix.content;
  for (const PluginSpec& spec : matrix.plugin_tables) {
    json::value& table = content.at(name_of(spec.manifest.kind)).at(spec.name);
    table = with_digests(table.as_object(), spec.manifest.settings);
  }
  return content;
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
                                   {"owner", or_null(part->spec.options.owner)},
                                   {"settings", stored_settings(*part)},
                                   {"constraints", part->stated_constraints}});
  }
  return record_with_digests(
      {{"schema_version", results_schema_version},
       {"wfcore_version", WFCORE_VERSION},
       {"abi_version", WF_ABI_VERSION},
       {"started", fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)))},
       {"matrix_file", fs::absolute(parts.matrix.file).string()},
       {"matrix", stored_matrix(parts.matrix)},
       {"plugins", std::move(plugins)},
       {"tasks_digest", tasks_digest(parts)}});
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

#include "plan/parts.hpp"

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "install/context_folder.hpp"
#include "matrix/family.hpp"
#include "matrix/rules.hpp"
#include "matrix/schema.hpp"
#include "plan/sandbox_name.hpp"

#include <wfcore/spelling.hpp>

#include <set>

namespace wfcore {
namespace {

void take_constraints(Part& part, const json::object& declared) {
  const Kind kind = part.choice.manifest.kind;
  const json::object& schema = constraint_schema(kind);
  json::object constraints = object_at(part.choice.core, "constraints");
  for (const auto& member : declared) {
    const std::string key(member.key());
    if (!schema.contains(key)) {
      // Not an error: the plugin may be written for a later wfcore.
      part.notes.push_back(fmt::format("{} declares the unknown constraint '{}'{}",
                                       part.choice.label(), key,
                                       wf::did_you_mean(key, keys_of(schema))));
    } else if (member.value().is_null() || constraints.contains(key)) {
      continue;
    } else if (const auto problem = misfit(schema.at(key), member.value())) {
      throw Error::broken(fmt::format("its constraint '{}' {}", key, *problem));
    } else {
      constraints[key] = member.value();
    }
  }
  part.stated_constraints = with_defaults(schema, std::move(constraints));
  part.constraints = decode<Constraints>(part.stated_constraints);
  if (kind == Kind::provider) {
    try {
      const NameMaker checked(part.constraints);
    } catch (const Error& error) {
      const Node* overrides = part.choice.table.find("constraints");
      const Node* pattern = overrides != nullptr ? overrides->find("name_pattern") : nullptr;
      throw pattern != nullptr ? pattern->error(error.what()) : Error::broken(error.what());
    }
  }
}

void take_catalog(Part& part, Catalog catalog) {
  part.toolset = std::move(catalog.toolset);
  std::map<std::string, Task*> by_id;
  for (Task& task : catalog.tasks) {
    part.task_ids.push_back(task.id);
    by_id[task.id] = &task;
  }
  const Node* wanted = part.choice.table.find("tasks");
  if (wanted == nullptr || !wanted->value.is_array()) {
    catalog.tasks.resize(wanted == nullptr ? 1 : catalog.tasks.size());
    part.tasks = std::move(catalog.tasks);
    return;
  }
  for (const Node& item : wanted->children) {
    const std::string id = id_text(item.value);
    const auto found = by_id.find(id);
    if (found == by_id.end()) {
      throw item.error(fmt::format("{} has no task '{}'{}", part.choice.label(), excerpt(id, 60),
                                   wf::did_you_mean(id, part.task_ids)));
    }
    if (found->second == nullptr) {
      throw item.error(fmt::format("the task '{}' is listed twice", id));
    }
    part.tasks.push_back(std::move(*std::exchange(found->second, nullptr)));
  }
}

void describe(Part& part, bool with_catalog) {
  const Choice& choice = part.choice;
  if (const auto missing = missing_key(choice.manifest.settings, choice.settings)) {
    throw Error::broken(
        fmt::format("it needs the setting '{}'", *missing),
        fmt::format("set it in [{}.{}]", name_of(choice.manifest.kind), choice.name));
  }
  if (const std::string context = text_at(choice.core, "context"); !context.empty()) {
    read_context_folder(context);
  }
  Description description =
      describe_plugin(part.config, with_catalog && choice.manifest.kind == Kind::environment);
  part.program_version = description.program_version;
  part.unusable = description.unusable;
  take_constraints(part, object_at(description.described, "constraints"));
  for (const auto& pinned : object_at(description.described, "settings")) {
    part.config.settings[pinned.key()] = pinned.value();
  }
  if (const json::value& package = field(description.described, "package"); package.is_object()) {
    part.package = package_from_json(package);
    part.runtime = find_runtime(*part.package, cache_dir());
    part.program_version = part.runtime ? part.runtime->version : part.package->version;
  }
  part.checks = array_at(description.described, "checks");
  if (!description.catalog.is_null()) {
    take_catalog(part, checked_catalog(description.catalog));
  }
}

} // namespace

bool Part::has_feature(std::string_view feature) const {
  return constraints.has_feature(feature);
}

std::vector<const Part*> Parts::all() const {
  std::vector<const Part*> every;
  for (const auto* kind : {&providers, &harnesses, &environments}) {
    for (const Part& part : *kind) {
      every.push_back(&part);
    }
  }
  return every;
}

std::vector<Part> describe_parts(const std::vector<Choice>& choices, bool with_catalog) {
  std::vector<Part> parts(choices.size());
  // More threads than cores, since a probe mostly waits for a daemon.
  for_each_index(parts.size(), 4 * core_count(), [&](std::size_t index) {
    const Choice& choice = choices[index];
    Part& part = parts[index] = {choice, {choice.manifest.path, choice.settings}};
    try {
      describe(part, with_catalog);
    } catch (const Error& error) {
      part.unusable = error;
    }
  });
  for (const Part& part : parts) {
    if (part.unusable && part.unusable->status == WF_BAD_INPUT) {
      const Error& error = *part.unusable;
      const std::string& place = part.choice.table.place_of(error.setting);
      const bool placed = error.setting.empty() || place.empty();
      throw Error(WF_BAD_INPUT,
                  placed ? error.what()
                         : fmt::format("{}: {}: {}", place, part.choice.label(), error.what()),
                  error.fix);
    }
  }
  return parts;
}

Parts gather_parts(Matrix matrix) {
  StringMap keys = withdraw_keys(matrix.key_variables);
  std::vector<Choice> choices;
  for (const auto* kind : {&matrix.providers, &matrix.harnesses, &matrix.environments}) {
    choices.insert(choices.end(), kind->begin(), kind->end());
  }
  Parts parts{std::move(matrix)};
  const std::array by_kind{&parts.providers, &parts.harnesses, &parts.environments};
  for (Part& part : describe_parts(choices, true)) {
    by_kind.at(static_cast<std::size_t>(part.choice.manifest.kind))->push_back(std::move(part));
  }
  for (const ModelChoice& choice : parts.matrix.models) {
    parts.models.push_back({choice,
                            choice.replay_file ? read_replay(*choice.replay_file) : Replay(),
                            choice.live ? keys[choice.live->key_env] : ""});
  }
  Strings task_ids;
  Strings chosen_ids;
  bool all_known = true;
  for (const Part& environment : parts.environments) {
    task_ids.insert(task_ids.end(), environment.task_ids.begin(), environment.task_ids.end());
    for (const Task& task : environment.tasks) {
      chosen_ids.push_back(task.id);
    }
    all_known = all_known && !environment.unusable;
  }
  if (!all_known) {
    return parts;
  }
  // A family may leave out the environment whose task a rule names.
  const bool whole = parts.matrix.chosen_families.empty();
  if (whole) {
    check_rules_name(parts.matrix, task_axis, task_ids);
  }
  for (const Family& family : whole ? parts.matrix.families : parts.matrix.chosen_families) {
    check_family_names(family, task_axis, chosen_ids);
  }
  return parts;
}

} // namespace wfcore

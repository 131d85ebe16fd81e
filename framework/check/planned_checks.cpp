#include "check/planned_checks.hpp"

#include "matrix/compatibility.hpp"
#include "run/disk_guard.hpp"
#include "support/full_disk.hpp"
#include "support/text.hpp"

#include <wfcore/spelling.hpp>

namespace wfcore {
namespace {

std::string path_of(const Choice& plugin) {
  return name_of(plugin.manifest.kind) + "/" + plugin.name;
}

/// KIND/NAME/ITEM, each a glob. What is left out matches all.
struct Pattern {
  explicit Pattern(const Node& written) : node(&written) {
    std::string_view rest = written.value.get_string();
    for (std::size_t index = 0; index < parts.size() && !rest.empty(); ++index) {
      const std::size_t end =
          index + 1 < parts.size() ? std::min(rest.find('/'), rest.size()) : rest.size();
      parts.at(index) = rest.substr(0, end);
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
  }

  bool names(const Choice& plugin) const {
    return glob_matches(parts[0], name_of(plugin.manifest.kind)) &&
           glob_matches(parts[1], plugin.name);
  }

  const Node* node;
  std::array<std::string, 3> parts{"*", "*", "*"};
  bool used = false;
};

/// The matrix lets this plugin be left out, so that is no error for its items either.
std::optional<Skip> excuse(const Part& part) {
  auto skip = part_skip(part);
  return skip && (skip->code == "not-named" || (part.unusable && part.choice.optional()))
             ? skip
             : std::nullopt;
}

Checklist checklist_of(const Part& part, const fs::path& matrix, const Discovered& plugins) {
  Checklist checklist = checklist_for(part.choice, matrix, plugins);
  if (const auto skip = excuse(part)) {
    checklist.run = [skip = *skip](const Strings& ids) {
      std::vector<ItemResult> results;
      for (const std::string& id : ids) {
        results.push_back(result_of(id, Skipped(skip.code, skip.reason, skip.fix)));
      }
      return results;
    };
  }
  return checklist;
}

} // namespace

std::string PlannedChecks::id_of(const std::string& item) const {
  return path_of(plugin) + "/" + item;
}

Result PlannedChecks::planned_result(const std::string& item) const {
  Result result{.kind = "check", .id = id_of(item), .status = "planned"};
  const Kind kind = plugin.manifest.kind;
  (kind == Kind::provider  ? result.provider
   : kind == Kind::harness ? result.harness
                           : result.environment) = plugin.name;
  return result;
}

std::vector<PlannedChecks> plan_checks(const Parts& parts, const Discovered& plugins) {
  std::vector<Pattern> patterns(parts.matrix.checks.begin(), parts.matrix.checks.end());
  std::vector<PlannedChecks> planned;
  Strings valid;
  for (const Part* part : parts.all()) {
    const Choice& plugin = part->choice;
    valid.push_back(path_of(plugin));
    if (std::ranges::none_of(patterns,
                             [&](const Pattern& pattern) { return pattern.names(plugin); })) {
      continue;
    }
    PlannedChecks checks{plugin, checklist_of(*part, parts.matrix.file, plugins), {}};
    for (const std::string& item : checks.checklist.ids) {
      valid.push_back(checks.id_of(item));
      bool wanted = false;
      for (Pattern& pattern : patterns) {
        if (pattern.names(plugin) && glob_matches(pattern.parts[2], item)) {
          wanted = pattern.used = true;
        }
      }
      if (wanted) {
        checks.items.push_back(item);
      }
    }
    planned.push_back(std::move(checks));
  }
  for (const Pattern& pattern : patterns) {
    if (const std::string text(pattern.node->value.get_string()); !pattern.used || text.empty()) {
      throw pattern.node->error(fmt::format(
          "the check '{}' matches no KIND/NAME/ITEM of the plugins that this matrix lists{}",
          excerpt(text, 80), wf::did_you_mean(text, valid)));
    }
  }
  return planned;
}

void run_checks(const PlannedChecks& checks, const RunFolder& folder,
                const std::function<void(const Result&)>& on_result) {
  run_checklist(checks.checklist, checks.items, [&](const ItemResult& item) {
    Result result = checks.planned_result(item.id);
    result.status = item.status;
    result.code = item.code;
    result.reason = item.reason;
    result.fix = item.fix;
    if (item.status != "pass" && item.status != "skip") {
      stop_if_disk_is_full(result, folder, full_sandbox_folder(json::object()));
    }
    StringMap evidence;
    if (!item.diagnostics.empty()) {
      evidence["diagnostics.log"] = item.diagnostics;
    }
    if (!item.observed.empty()) {
      evidence["observed.json"] = dump_indented(item.observed);
    }
    if (item.status != "pass" && !evidence.empty()) {
      result.evidence = RunFolder::evidence_dir(result, 0);
      folder.write_evidence(result, evidence);
    }
    on_result(result);
  });
}

} // namespace wfcore

#include "run/resumption.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "domain/manifest.hpp"
#include "run/storage/stored_run.hpp"

#include <fmt/core.h>

namespace wfcore {
namespace {

/// "KEY.KEY was A and is now B" for the first place where two values differ.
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

Error refusal(const fs::path& folder, const std::string& why,
              const char* fix = "undo the change, or start a new run in another folder") {
  return {WF_BAD_INPUT, fmt::format("cannot resume {}: {}", folder.string(), why), fix};
}

void require_same_request(const fs::path& folder, const json::value& old, const json::value& now) {
  if (field(old, "plan_digest").is_null()) {
    throw refusal(folder, "the wfcore that started it did not record its plan");
  }
  if (!field(old, "merged").is_null()) {
    throw refusal(folder, "it merges shards", "resume the shards, then merge them again");
  }
  for (const auto& [key, what] :
       {std::pair{"matrix", "the matrix"}, {"selection", "the options"}, {"shard", "--shard"}}) {
    if (dump(field(old, key)) != dump(field(now, key))) {
      throw refusal(folder, fmt::format("{} changed: {}", what,
                                        difference(field(old, key), field(now, key), "")));
    }
  }
}

/// Without those that could not be asked.
StringMap harness_releases(const json::value& record) {
  StringMap releases;
  for (const json::value& plugin : array_at(record, "plugins")) {
    const std::string release = text_at(plugin, "program_version");
    if (text_at(plugin, "kind") == name_of(PluginKind::harness) && !release.empty()) {
      releases[text_at(plugin, "name")] = release;
    }
  }
  return releases;
}

/// Why results of the two could not stand side by side.
std::optional<std::string> changed_work(const json::value& old, const json::value& now) {
  const StringMap before = harness_releases(old);
  for (const auto& [name, release] : harness_releases(now)) {
    if (const auto known = before.find(name); known != before.end() && known->second != release) {
      return "a harness's release changed: " +
             difference(json::string(known->second), json::string(release), name);
    }
  }
  if (field(old, "plan_digest") != field(now, "plan_digest")) {
    return "the matrix now has other episodes or check items";
  }
  if (field(old, "tasks_digest") != field(now, "tasks_digest")) {
    return "a task, a tool or a recording changed";
  }
  return std::nullopt;
}

bool has_results(const fs::path& folder) {
  bool found = false;
  for_each_result(folder, [&found](const Result& line) { found = found || outlasts_resume(line); });
  return found;
}

} // namespace

bool outlasts_resume(const Result& result) {
  const bool planned_skip =
      result.kind == ResultKind::episode && result.status == Status::skip && !result.seconds;
  return !result.is_derived() && !planned_skip;
}

void require_same_run(const fs::path& folder, const json::value& now) {
  const json::value old = read_run_record(folder);
  require_same_request(folder, old, now);
  if (const auto change = changed_work(old, now)) {
    throw refusal(folder, *change);
  }
}

void require_resumable(const fs::path& folder, const json::value& now) {
  const json::value old = read_run_record(folder);
  require_same_request(folder, old, now);
  if (const auto change = changed_work(old, now); change && has_results(folder)) {
    throw refusal(folder, *change);
  }
}

json::object resumed_record(const json::value& old, const json::value& now) {
  json::object record = old.as_object();
  add_releases(record, now);
  for (const char* key : {"planned", "lacks_plugin"}) {
    record[key] = field(now, key);
  }
  return record;
}

} // namespace wfcore

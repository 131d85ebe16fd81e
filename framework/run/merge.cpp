#include "run/merge.hpp"

#include "base/error.hpp"
#include "base/masking.hpp"
#include "base/text.hpp"
#include "run/inputs/inputs.hpp"
#include "run/storage/run_folder.hpp"
#include "run/storage/stored_evidence.hpp"
#include "run/storage/stored_run.hpp"
#include "run/tally.hpp"

#include <set>

namespace wfcore {
namespace {

constexpr std::size_t most_shards = 1'000'000;

struct StoredShard {
  fs::path folder;
  json::value record;
  RunRecord run = decode<RunRecord>(record);
};
using Shards = std::map<std::size_t, StoredShard>; ///< By index.

std::vector<StoredShard> find_shards(const std::vector<fs::path>& folders) {
  std::vector<StoredShard> found;
  for (const fs::path& folder : folders) {
    std::error_code unknown;
    if (!fs::is_directory(folder, unknown) || fs::exists(folder / "run.json", unknown)) {
      found.push_back({folder, read_run_record(folder)});
      continue;
    }
    const std::set<fs::path> inside(fs::directory_iterator(folder), {});
    for (const fs::path& child : inside) {
      if (fs::exists(child / "run.json", unknown)) {
        // An earlier merge may lie beside its shards.
        if (json::value record = read_run_record(child); field(record, "merged").is_null()) {
          found.push_back({child, std::move(record)});
        }
      }
    }
  }
  if (found.empty()) {
    throw Error(WF_BAD_INPUT,
                fmt::format("{} holds no run: it has no run.json, and no folder with one",
                            folders.empty() ? "" : folders.front().string()),
                "name the folders that wfcore run wrote");
  }
  return found;
}

void require_one_run(const StoredShard& first, const StoredShard& other) {
  const auto refuse = [&](std::string_view why) {
    throw Error(WF_BAD_INPUT,
                fmt::format("cannot merge {} and {}: {}", first.folder.string(),
                            other.folder.string(), why),
                "name only the shards of one run");
  };
  const auto differ = [&](const char* key) {
    return dump(field(first.record, key)) != dump(field(other.record, key));
  };
  const std::size_t count = first.run.shard.count;
  const std::size_t other_count = other.run.shard.count;
  if (differ("matrix")) {
    refuse("they ran different matrices");
  }
  if (count == 1 || other_count == 1) {
    refuse(fmt::format("{} is a whole run, not a shard",
                       (count == 1 ? first : other).folder.string()));
  }
  if (count != other_count) {
    refuse(fmt::format("one is a shard of {} and the other of {}", count, other_count));
  }
  if (differ("plan_digest") || differ("selection")) {
    refuse("they have different plans: other episodes, check items or options");
  }
  if (differ("tasks_digest")) {
    refuse("a task, a tool or a recording differs between them");
  }
}

Shards shards_of_one_run(const std::vector<fs::path>& folders) {
  Shards shards;
  for (const StoredShard& shard : find_shards(folders)) {
    const std::size_t index = shard.run.shard.index;
    const std::size_t count = shard.run.shard.count;
    if (index < 1 || index > count || count > most_shards) {
      throw Error::bad_input(fmt::format("{}: there is no shard {} of {}",
                                         (shard.folder / "run.json").string(), index, count));
    }
    if (!shards.empty()) {
      require_one_run(shards.begin()->second, shard);
    }
    if (const auto [known, fresh] = shards.emplace(index, shard); !fresh) {
      throw Error(WF_BAD_INPUT,
                  fmt::format("shard {} of {} is given twice: {} and {}", index, count,
                              known->second.folder.string(), shard.folder.string()),
                  "name each shard once");
    }
  }
  return shards;
}

void require_same_inputs(const Shards& shards) {
  std::map<std::string, std::pair<fs::path, FileDigests>> first_seen;
  for (const auto& [index, shard] : shards) {
    for (const auto& [part, digests] : read_stored_inputs(shard.folder)) {
      const auto& [folder, first] =
          first_seen.try_emplace(part, shard.folder, digests).first->second;
      if (const std::string file = differing_file(first, digests, false); !file.empty()) {
        throw Error(WF_BAD_INPUT,
                    fmt::format("cannot merge {} and {}: {} differs between them", folder.string(),
                                shard.folder.string(), file),
                    "run the shards again, on one version of it");
      }
    }
  }
}

/// Reads every line, so that a bad one is found before anything is written.
json::object merged_record(const Shards& shards) {
  const StoredShard& first = shards.begin()->second;
  json::object merged = first.record.as_object();
  MergedShards state{first.run.shard.count};
  std::optional<ExcusedParts> excused = first.run.excused;
  std::size_t planned = 0;
  for (const auto& [index, shard] : shards) {
    std::size_t lines = 0;
    for_each_result(shard.folder, [&](const Result& line) { lines += line.is_derived() ? 0 : 1; });
    planned += shard.run.planned.value_or(lines);
    if (lines < shard.run.planned.value_or(0)) {
      state.unfinished.push_back(index);
    }
    if (shard.run.lacks_plugin) {
      merged["lacks_plugin"] = true;
    }
    if (excused && shard.run.excused) {
      excused->left_out.insert(shard.run.excused->left_out.begin(),
                               shard.run.excused->left_out.end());
    }
    if (shard.run.started < text_at(merged, "started")) {
      merged["started"] = shard.run.started;
    }
    add_releases(merged, shard.record);
  }
  if (state.shards == 1) {
    return merged;
  }
  for (std::size_t index = 1; index <= state.shards; ++index) {
    if (!shards.contains(index)) {
      state.missing.push_back(index);
    }
  }
  if (excused) {
    excused->in_other_shards.clear();
    merged["excused"] = encode(excused);
  }
  merged["shard"] = encode(Shard());
  merged["planned"] = planned;
  merged["merged"] = encode(state);
  return merged;
}

/// Copies one shard's evidence, and points its lines at the copies.
class EvidenceCopier {
public:
  EvidenceCopier(fs::path shard, std::size_t index, fs::path out)
      : shard_(std::move(shard)), index_(index), out_(std::move(out)) {}

  void take(Result& result) {
    for (Result& attempt : result.attempts) {
      take(attempt);
    }
    if (result.evidence.empty()) {
      return;
    }
    if (const auto from = evidence_folder(shard_, result)) {
      result.evidence = copy(*from, result.evidence);
    } else {
      result.warnings.push_back("its evidence is no folder inside its shard's, and is left out");
      result.evidence.clear();
    }
  }

  /// A service that stayed well has no line that points at its log.
  void take_service_logs() {
    std::error_code none;
    for (const fs::directory_entry& entry : fs::directory_iterator(shard_ / "services", none)) {
      Result log{.evidence = "services/" + entry.path().filename().string()};
      take(log);
    }
  }

private:
  const std::string& copy(const fs::path& from, const std::string& name) {
    const auto [copied, fresh] = copies_.emplace(name, name);
    if (fresh) {
      // Shards can each have evidence of one name, such as a service's log.
      if (fs::exists(out_ / name)) {
        copied->second = fmt::format("{}+shard{}", name, index_);
      }
      const fs::path to = out_ / copied->second;
      fs::create_directories(to);
      for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
        if (fs::is_regular_file(entry.symlink_status())) {
          write_masked_file(to / entry.path().filename(), read_file(entry));
        }
      }
    }
    return copied->second;
  }

  fs::path shard_;
  std::size_t index_;
  fs::path out_;
  StringMap copies_;
};

} // namespace

fs::path merge_runs(const std::vector<fs::path>& folders, const std::optional<fs::path>& out) {
  const Shards shards = shards_of_one_run(folders);
  require_same_inputs(shards);
  const json::object record = merged_record(shards);
  if (out) {
    require_unused_folder(*out, "--out");
  }
  RunFolder merged(out, record);
  Tally tally(decode<RunRecord>(record));
  for (const auto& [index, shard] : shards) {
    EvidenceCopier evidence(shard.folder, index, merged.path());
    for_each_result(shard.folder, [&](Result result) {
      if (!result.is_derived()) {
        evidence.take(result);
        tally.add(result);
        merged.append(result);
      }
    });
    evidence.take_service_logs();
  }
  for (const Result& comparison : tally.derived()) {
    merged.append(comparison);
  }
  return merged.path();
}

} // namespace wfcore

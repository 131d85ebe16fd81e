#include "run/merge.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "run/storage/run_folder.hpp"
#include "run/storage/stored_evidence.hpp"
#include "run/storage/stored_run.hpp"
#include "run/tally.hpp"

#include <set>

namespace wfcore {
namespace {

constexpr std::int64_t most_shards = 1'000'000;

struct StoredShard {
  fs::path folder;
  json::value record;
};
using Shards = std::map<std::int64_t, StoredShard>; ///< By index.

std::int64_t shard_number(const json::value& record, const char* key) {
  return integer_at(field(record, "shard"), key).value_or(1);
}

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
  const std::int64_t count = shard_number(first.record, "count");
  const std::int64_t other_count = shard_number(other.record, "count");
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
    const std::int64_t index = shard_number(shard.record, "index");
    const std::int64_t count = shard_number(shard.record, "count");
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

/// Reads every line, so that a bad one is found before anything is written.
json::object merged_record(const Shards& shards) {
  const json::value& first = shards.begin()->second.record;
  json::object merged = first.as_object();
  const std::int64_t count = shard_number(first, "count");
  std::size_t planned = 0;
  json::array unfinished;
  for (const auto& [index, shard] : shards) {
    std::int64_t lines = 0;
    for_each_result(shard.folder, [&](const Result& line) { lines += line.is_derived() ? 0 : 1; });
    const std::int64_t its_planned = integer_at(shard.record, "planned").value_or(lines);
    planned += static_cast<std::size_t>(its_planned);
    if (lines < its_planned) {
      unfinished.emplace_back(index);
    }
    if (flag_at(shard.record, "lacks_plugin")) {
      merged["lacks_plugin"] = true;
    }
    if (text_at(shard.record, "started") < text_at(merged, "started")) {
      merged["started"] = field(shard.record, "started");
    }
    add_releases(merged, shard.record);
  }
  if (count == 1) {
    return merged;
  }
  json::array missing;
  for (std::int64_t index = 1; index <= count; ++index) {
    if (!shards.contains(index)) {
      missing.emplace_back(index);
    }
  }
  merged["shard"] = {{"index", 1}, {"count", 1}};
  merged["planned"] = planned;
  merged["merged"] = {{"shards", count}, {"missing", missing}, {"unfinished", unfinished}};
  return merged;
}

/// Copies one shard's evidence, and points its lines at the copies.
class EvidenceCopier {
public:
  EvidenceCopier(fs::path shard, std::int64_t index, fs::path out)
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
          fs::copy_file(entry, to / entry.path().filename(), fs::copy_options::skip_existing);
        }
      }
    }
    return copied->second;
  }

  fs::path shard_;
  std::int64_t index_;
  fs::path out_;
  StringMap copies_;
};

} // namespace

fs::path merge_runs(const std::vector<fs::path>& folders, const std::optional<fs::path>& out) {
  const Shards shards = shards_of_one_run(folders);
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

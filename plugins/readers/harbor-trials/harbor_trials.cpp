// What `harbor run` writes: a folder of jobs, a job, a trial, or one ATIF trajectory.

#include "common/text.hpp"
#include "records/atif.hpp"

#include <wfcore/reader.hpp>

#include <set>

namespace {

namespace fs = std::filesystem;
using common::text_of;

bool is_trajectory(const fs::path& file) {
  return records::begins_with_mention(file, "\"ATIF-v");
}

/// A job has a result.json too, without this key at its start.
bool is_trial(const fs::path& folder) {
  return records::begins_with_mention(folder / "result.json", "\"task_checksum\"") &&
         !records::begins_with_mention(folder / "result.json", "\"n_total_trials\"");
}

/// With the files that continue it.
wf::Json read_trajectory(const fs::path& first) {
  wf::Json whole;
  wf::Array steps;
  std::set<fs::path> read;
  for (fs::path file = first; read.insert(file).second;) {
    whole = records::read_json_file(file);
    if (!whole["steps"].is_array()) {
      throw wf::Error::bad_input(file.string() + ": the trajectory has no list of 'steps'");
    }
    steps.insert(steps.end(), whole["steps"].array().begin(), whole["steps"].array().end());
    const fs::path next = text_of(whole["continued_trajectory_ref"]);
    file = next.empty() ? file : file.parent_path() / next.filename();
  }
  whole.set("steps", std::move(steps));
  return records::from_atif(whole);
}

/// The reward that Harbor's own summary shows: `reward`, or else the only one.
wf::Json reward_of(const wf::Json& result) {
  const wf::Json& rewards = result["verifier_result"]["rewards"];
  if (!rewards.is_object() ||
      (result["reward_valid"].is_bool() && !result["reward_valid"].boolean())) {
    return {};
  }
  return rewards.object().size() == 1 ? rewards.object().front().value : rewards["reward"];
}

wf::Json read_trial(const fs::path& folder) {
  const wf::Json result = records::read_json_file(folder / "result.json");
  const fs::path trajectory = folder / "agent/trajectory.json";
  wf::Json record = fs::exists(trajectory) ? read_trajectory(trajectory) : wf::Object();
  const wf::Json& usage = result["agent_result"];
  if (wf::Json tokens = records::token_counts(usage["n_input_tokens"], usage["n_output_tokens"]);
      !tokens.is_null()) {
    record.set("tokens", std::move(tokens));
  }
  const fs::path task_folder = text_of(result["task_id"]["path"]);
  record.set("task", (task_folder.empty() ? fs::path(text_of(result["task_name"])) : task_folder)
                         .filename()
                         .string());
  record.set("reward", reward_of(result));
  if (const wf::Json& exception = result["exception_info"]; exception.is_object()) {
    record.set("failure", text_of(exception["exception_type"]) + ": " +
                              text_of(exception["exception_message"]));
  }
  record.set("place", (folder.filename() / "result.json").string());
  return record;
}

/// Trials and loose trajectories, in the order of their paths.
std::set<fs::path> find_in(const fs::path& folder, int depth) {
  if (is_trial(folder)) {
    return {folder};
  }
  std::set<fs::path> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory() && depth > 0) {
      found.merge(find_in(entry, depth - 1));
    } else if (entry.path().extension() == ".json" && is_trajectory(entry)) {
      found.insert(entry);
    }
  }
  return found;
}

class HarborTrials : public wf::Reader {
public:
  static wf::Manifest manifest() {
    return {"harbor-trials", WFCORE_VERSION, "Harbor's jobs and trials, and ATIF trajectories"};
  }

  wf::Array read(const std::string& path, double since) const override {
    constexpr int jobs_and_trials = 2;
    fs::path given = fs::canonical(path);
    given = given.filename() == "result.json" ? given.parent_path() : given;
    std::set<fs::path> sources;
    if (fs::is_directory(given)) {
      sources = find_in(given, jobs_and_trials);
    } else if (is_trajectory(given)) {
      sources = {given};
      since = 0;
    }
    if (sources.empty()) {
      throw wf::Error::unsupported();
    }
    wf::Array found;
    for (const fs::path& source : sources) {
      const bool is_folder = fs::is_directory(source);
      if (records::modified_at(is_folder ? source / "result.json" : source) < since) {
        continue;
      }
      found.push_back(is_folder ? read_trial(source) : read_trajectory(source));
      if (!is_folder) {
        found.back().set("place", source.filename().string());
      }
    }
    return found;
  }
};

} // namespace

WF_PLUGIN(HarborTrials)

#include "run/replay_recorder.hpp"

#include "base/text.hpp"
#include "support/fd.hpp"

#include <set>

namespace wfcore {
namespace {

json::object replay_line(const Result& episode) {
  json::array calls;
  for (const RecordedCall& call : episode.calls.value_or(RecordedCalls())) {
    // A replay cannot hold other arguments, and no tool took them.
    if (call.arguments.is_object()) {
      calls.push_back(json::object{{"name", call.tool}, {"arguments", call.arguments}});
    }
  }
  return {{"task", episode.task},
          {"calls", std::move(calls)},
          {"answer", null_if_empty(episode.answer)},
          {"reward", or_null(episode.reward)},
          {"recorded_from", episode.id}};
}

} // namespace

ReplayRecorder::ReplayRecorder(fs::path file, const std::vector<Planned>& plan)
    : file_(std::move(file)) {
  const auto refusal = [](const std::string& cause, const char* fix) {
    return Error(WF_BAD_INPUT, "--save-replay: " + cause, fix);
  };
  if (std::error_code unknown; fs::exists(fs::symlink_status(file_, unknown))) {
    throw refusal(file_.string() + " exists", "name a new file");
  }
  if (const fs::path folder = fs::absolute(file_).parent_path() / "";
      ::access(folder.c_str(), W_OK | X_OK) != 0) {
    throw refusal("cannot write in " + folder.string(), "name a file in a folder that exists");
  }
  std::set<std::string> sources;
  for (const Planned& episode : plan) {
    if (!episode.model->spec.live) {
      continue;
    }
    sources.insert(episode.model->spec.name + " on " + episode.environment->name());
    if (episode.exposure == "shell" && !episode.skip) {
      throw refusal("a replay holds calls of tools, and the shell exposure has none",
                    "leave its episodes out with --only");
    }
  }
  if (sources.size() != 1) {
    throw refusal("a replay is of one live model on one environment, and this run has " +
                      (sources.empty() ? "none" : name_some({sources.begin(), sources.end()})),
                  "choose them in the matrix, or with --only");
  }
}

void ReplayRecorder::add(const Result& episode) {
  if (!episode.live || !episode.reward ||
      !is_one_of(episode.status, {Status::pass, Status::flaky})) {
    return;
  }
  const auto rank = [](const Result& result) {
    return std::tuple(-*result.reward, result.id, *result.repeat);
  };
  Result& best = best_.try_emplace(episode.task, episode).first->second;
  if (rank(episode) < rank(best)) {
    best = episode;
  }
}

std::size_t ReplayRecorder::save() const {
  if (best_.empty()) {
    return 0;
  }
  std::string lines;
  for (const auto& [task, episode] : best_) {
    lines += dump(replay_line(episode)) + "\n";
  }
  const Fd file(::open(file_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) {
    throw system_failure("cannot make " + file_.string());
  }
  if (!write_all(file.get(), lines)) {
    const int cause = errno;
    ::unlink(file_.c_str());
    throw system_failure("cannot write " + file_.string(), cause);
  }
  return best_.size();
}

} // namespace wfcore

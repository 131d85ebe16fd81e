#include "run/storage/run_folder.hpp"

#include "base/clock.hpp"
#include "base/digest.hpp"
#include "base/full_disk.hpp"
#include "base/masking.hpp"
#include "run/storage/stored_run.hpp"
#include "run/storage/stored_secrets.hpp"

#include <fmt/chrono.h>

#include <sys/file.h>

#include <set>
#include <thread>

namespace wfcore {
namespace {

fs::path fresh_folder() {
  const std::string stem = fmt::format("out/{:%Y%m%d-%H%M%S}", local_time(std::time(nullptr)));
  fs::create_directories("out");
  fs::path folder = stem;
  for (int number = 2; !fs::create_directory(folder); ++number) {
    folder = fmt::format("{}-{}", stem, number);
  }
  return folder;
}

/// A task id is any text, so all that could mean something to a file system is spelled out.
std::string folder_name(const std::string& name) {
  constexpr std::size_t longest = 100;
  std::string safe;
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = std::isalnum(byte) != 0 || letter == '-' || letter == '_' ||
                       (letter == '.' && !safe.empty());
    safe += plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return safe.size() <= longest ? safe
                                : safe.substr(0, longest) + "=" + sha256_hex(name).substr(0, 16);
}

bool lacks_room(int cause) {
  return cause == ENOSPC || cause == EDQUOT;
}

void remove_partial_files(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename().string().starts_with(".partial-")) {
      fs::remove(entry);
    }
  }
}

/// Removes the evidence of attempts that ended before they had a line, as they may now pass.
void remove_other_evidence(const fs::path& run, const std::set<fs::path>& kept) {
  constexpr int task_depth = 5; // provider/harness/environment/exposure/model/task
  std::vector<fs::path> others;
  std::error_code absent;
  for (fs::recursive_directory_iterator entry(run / "episodes", absent), end; entry != end;
       entry.increment(absent)) {
    if (entry.depth() == task_depth) {
      entry.disable_recursion_pending();
      if (!kept.contains(entry->path().lexically_relative(run))) {
        others.push_back(entry->path());
      }
    }
  }
  for (const fs::path& other : others) {
    fs::remove_all(other, absent);
  }
}

} // namespace

RunFolder::RunFolder(const std::optional<fs::path>& chosen, const json::object& run,
                     bool restarts) {
  try {
    if (chosen) {
      fs::create_directories(*chosen);
    }
    path_ = chosen ? *chosen : fresh_folder();
  } catch (const fs::filesystem_error& error) {
    throw Error(lacks_room(error.code().value()) ? WF_BROKEN : WF_BAD_INPUT,
                fmt::format("cannot make the folder {}: {}", error.path1().string(),
                            error.code().message()),
                "give --out a folder that you can write");
  }
  lock();
  if (restarts) {
    remove_partial_files(path_);
    if (std::error_code absent; fs::file_size(path_ / "results.jsonl", absent) == 0) {
      fs::remove(path_ / "results.jsonl");
    }
  }
  require_unused_folder(path_, "--out");
  open_results(path_ / "results.jsonl");
  write_record(run);
}

RunFolder::RunFolder(Stored /*tag*/, fs::path stored,
                     const std::function<bool(const Result&)>& keep)
    : path_(std::move(stored)) {
  lock();
  const fs::path partial = path_ / ".partial-results";
  remove_partial_files(path_);
  open_results(partial);
  std::set<fs::path> evidence;
  try {
    for_each_result(path_, [&](const Result& result) {
      if (keep(result)) {
        append(result);
        evidence.insert(result.evidence);
        for (const Result& attempt : result.attempts) {
          evidence.insert(attempt.evidence);
        }
      }
    });
    checked(::fsync(results_.get()), "fsync");
  } catch (...) {
    ::unlink(partial.c_str());
    throw;
  }
  fs::rename(partial, path_ / "results.jsonl");
  remove_other_evidence(path_, evidence);
}

void RunFolder::lock() {
  lock_ = Fd(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // A killed run's last child may hold the lock a moment longer. Any other failure is a file system
  // without locks, which must not stop a run.
  const auto patience = Clock::now() + 1s;
  while (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (Clock::now() > patience) {
      throw Error(WF_BAD_INPUT, "another wfcore is writing " + path_.string(),
                  "wait for it, or end it");
    }
    std::this_thread::sleep_for(20ms);
  }
}

void RunFolder::open_results(const fs::path& file) {
  results_ = Fd(::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666));
  if (!results_) {
    throw system_failure("cannot write " + file.string());
  }
}

void RunFolder::write_record(const json::object& run) const {
  write_file(path_ / "run.json", dump_indented(run));
}

void RunFolder::append(const Result& result) {
  const off_t size = ::lseek(results_.get(), 0, SEEK_END);
  if (!write_all(results_.get(), dump(masked_line(to_json(result))) + "\n")) {
    const int cause = errno;
    std::ignore = ::ftruncate(results_.get(), size);
    const Error error = system_failure("cannot write " + (path_ / "results.jsonl").string(), cause);
    throw lacks_room(cause) ? full_disk_error(error.what(), path_) : error;
  }
}

std::string RunFolder::evidence_dir(const Result& episode, std::size_t attempt) {
  if (episode.kind == ResultKind::check) {
    std::string folder = "checks";
    for (const fs::path& part : fs::path(episode.id)) {
      folder += "/" + folder_name(part);
    }
    return folder;
  }
  std::string folder = "episodes";
  for (const std::string* axis : {&episode.provider, &episode.harness, &episode.environment,
                                  &episode.exposure, &episode.model, &episode.task}) {
    folder += "/" + folder_name(*axis);
  }
  if (episode.repeat.value_or(1) > 1) {
    folder += fmt::format("+repeat{}", *episode.repeat);
  }
  return attempt == 0 ? folder : fmt::format("{}+retry{}", folder, attempt);
}

void RunFolder::write_evidence(const Result& result, const StringMap& files) const {
  const fs::path folder = path_ / result.evidence;
  std::error_code failure;
  fs::remove_all(folder, failure); // of an attempt that was killed before it had a line
  if (fs::create_directories(folder, failure); failure) {
    throw system_failure("cannot make " + folder.string(), failure.value());
  }
  for (const auto& [name, content] : files) {
    write_masked_file(folder / name, content);
  }
  write_file(folder / "result.json", dump_indented(masked_line(to_json(result))));
}

} // namespace wfcore

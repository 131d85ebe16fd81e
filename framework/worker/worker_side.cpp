#include "worker/worker_side.hpp"

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/interrupt.hpp"
#include "base/masking.hpp"
#include "support/fd.hpp"
#include "worker/fork_server.hpp"

#include <malloc.h>

#include <mutex>

namespace wfcore {
namespace {

int event_fd = -1;
Fd activity_file;
std::mutex event_mutex;
std::vector<const std::string*> under_way;
Clock::time_point last_sign_of_life;

/// Each write to the parent wakes it, which costs more than most plugin calls do.
constexpr Milliseconds sign_of_life_interval = 100ms;

/// A worker whose parent was killed has nobody to end it if a plugin hangs, and it would keep
/// `sweep` off its sandbox for ever. Longer than any grace that a living parent gives.
constexpr auto orphan_limit = std::chrono::seconds(35);

json::value as_culprit(const Manifest& plugin) {
  return {{"kind", name_of(plugin.kind)}, {"name", plugin.name}};
}

void send_failure(const Error& error) {
  send_event({{"status", error.status},
              {"message", error.what()},
              {"fix", error.fix},
              {"setting", error.setting}});
}

/// The parent reads the file only if the worker crashes or hangs.
void note_activity() {
  const std::string latest = under_way.empty() ? "" : *under_way.back();
  std::ignore = ::pwrite(activity_file.get(), latest.c_str(), latest.size() + 1, 0);
  if (const auto now = Clock::now(); now - last_sign_of_life > sign_of_life_interval) {
    last_sign_of_life = now;
    write_all(event_fd, "\n");
  }
}

/// The line before the job has the secrets that the parent knows.
json::value read_job() {
  const std::string input = read_to_end(STDIN_FILENO);
  const std::size_t end = input.find('\n');
  set_known_secrets(decode<KnownSecrets>(parse_json(input.substr(0, end))));
  return parse_json(std::string_view(input).substr(end + 1));
}

} // namespace

Activity::Activity(const std::string& what, const Manifest* plugin)
    : note_(dump({{"what", what}, {"plugin", plugin != nullptr ? as_culprit(*plugin) : nullptr}})) {
  const std::lock_guard lock(event_mutex);
  under_way.push_back(&note_);
  note_activity();
}

Activity::~Activity() {
  const std::lock_guard lock(event_mutex);
  std::erase(under_way, &note_);
  note_activity();
}

void send_event(const json::object& event) {
  if (event_fd >= 0) {
    const std::string line = dump(event) + "\n";
    const std::lock_guard lock(event_mutex);
    write_all(event_fd, line);
  }
}

void serve_jobs(const std::function<json::value(const json::value& job)>& handler) {
  // A worker's threads are short-lived, and take turns: heaps of their own would only cost pages.
  ::mallopt(M_ARENA_MAX, 1);
  ::mallopt(M_TOP_PAD, 1 << 20);
  activity_file = serve_forks();
  last_sign_of_life = Clock::now();
  catch_interrupts(orphan_limit);
  // What a plugin prints must not be taken for an event.
  event_fd = ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  try {
    send_event({{"reply", handler(read_job())}});
  } catch (const PluginError& error) {
    send_event({{"failed_in", as_culprit(*error.plugin)}});
    send_failure(error);
  } catch (const Error& error) {
    send_failure(error);
  } catch (const std::exception& error) {
    send_failure(Error::broken(error.what()));
  }
  end_fork_server();
  static_cast<void>(std::fflush(nullptr));
  // No destructors: a plugin's thread may still be running.
  ::_exit(0);
}

} // namespace wfcore

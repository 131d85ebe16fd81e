#include "worker/worker.hpp"

#include "base/text.hpp"
#include "plugin/host_services.hpp"
#include "worker/fork_server.hpp"

namespace wfcore {
namespace {

/// Follows a worker's events.
class EventReader {
public:
  EventReader(const WorkerOptions& options, WorkerOutcome& outcome)
      : options_(options), outcome_(outcome) {}

  void feed(std::string_view bytes) {
    for (std::size_t end = bytes.find('\n'); end != std::string::npos; end = bytes.find('\n')) {
      if (auto event = try_parse_json(line_.append(bytes.substr(0, end)))) {
        take(*event);
      }
      line_.clear();
      bytes.remove_prefix(end + 1);
    }
    line_.append(bytes);
  }

private:
  void take(json::value& event) {
    if (!field(event, "reply").is_null()) {
      outcome_.reply = std::move(event.at("reply"));
    } else if (const auto status = integer_at(event, "status")) {
      outcome_.error = error_from_json(static_cast<wf_status>(*status), field(event, "error"));
    } else if (options_.on_event) {
      options_.on_event(event);
    }
  }

  const WorkerOptions& options_;
  WorkerOutcome& outcome_;
  std::string line_;
};

/// The latest call that has not returned, as Activity wrote it.
std::string culprit(const Fd& activity) {
  const std::string text = read_to_end(activity.get());
  const std::string latest = text.substr(0, text.find('\0'));
  return latest.empty() ? "wfcore's worker" : latest;
}

} // namespace

const json::value& WorkerOutcome::value() const {
  if (!reply) {
    throw error.value_or(Error::broken("the worker gave no reply"));
  }
  return *reply;
}

WorkerOutcome run_worker(const json::object& job, const WorkerOptions& options) {
  WorkerOutcome outcome;
  EventReader reader(options, outcome);
  // Not make_memory_file(), in which every write appends.
  const Fd activity(checked(::memfd_create("wfcore", MFD_CLOEXEC), "memfd_create"));
  const Finished finished =
      run_child({.argv = {"wf-worker"},
                 .input = dump(job),
                 .timeout = options.silence_limit,
                 .output_limit = std::size_t{1} << 20},
                {.on_output = [&reader](std::string_view bytes) { reader.feed(bytes); },
                 .interrupt_grace = options.interrupt_grace},
                [&activity](wf_streams streams) { return fork_worker(streams, activity); });
  outcome.log = finished.err.marked();
  if (finished.timed_out) {
    outcome.reply.reset();
    outcome.error = Error::broken(
        fmt::format("{}: no answer for {} s", culprit(activity), options.silence_limit / 1s));
  } else if (!outcome.reply && !outcome.error) {
    const std::string words = last_words(finished.err.tail());
    outcome.error = Error::broken(fmt::format("{}: crashed with {}{}{}", culprit(activity),
                                              finished.ending(), words.empty() ? "" : ": ", words));
  }
  return outcome;
}

} // namespace wfcore

#include "run/runner.hpp"

#include "base/interrupt.hpp"
#include "base/parallel.hpp"
#include "run/attempt.hpp"

#include <condition_variable>
#include <deque>

namespace wfcore {
namespace {

/// Hands out episodes in the plan's order, passing over providers that are at `max_concurrent`.
class Queue {
public:
  explicit Queue(const std::vector<Planned>& plan) {
    for (const Planned& episode : plan) {
      if (!episode.skip) {
        lanes_[episode.provider].waiting.push_back(&episode);
      }
    }
  }

  /// Null when there is no more to do.
  const Planned* take() {
    std::unique_lock lock(mutex_);
    for (bool waiting = true; waiting && interrupted() == 0; freed_.wait(lock)) {
      waiting = false;
      for (auto& [provider, lane] : lanes_) {
        const auto limit = provider->constraints.max_concurrent;
        waiting = waiting || !lane.waiting.empty();
        if (!lane.waiting.empty() && (!limit || lane.running < *limit)) {
          const Planned* episode = lane.waiting.front();
          lane.waiting.pop_front();
          ++lane.running;
          return episode;
        }
      }
      if (!waiting) {
        break;
      }
    }
    return nullptr;
  }

  void release(const Planned& episode) {
    const std::lock_guard lock(mutex_);
    --lanes_[episode.provider].running;
    freed_.notify_all();
  }

private:
  struct Lane {
    std::deque<const Planned*> waiting;
    std::size_t running = 0;
  };

  std::mutex mutex_;
  std::condition_variable freed_;
  std::map<const ResolvedPlugin*, Lane> lanes_;
};

CulpritKind usual_culprit(std::optional<Seam> seam) {
  if (seam == Seam::sandbox || seam == Seam::cleanup) {
    return CulpritKind::provider;
  }
  return seam == Seam::verification ? CulpritKind::environment : CulpritKind::harness;
}

bool fails_as_expected(const Result& attempt, const Rule* expected_failure) {
  return expected_failure != nullptr && attempt.status == Status::fail &&
         attempt.seam == expected_failure->seam;
}

/// None if an interrupt came before the last one, since a resume must not take a failure that had a
/// retry left for the verdict.
std::vector<Result> run_attempts(const Planned& episode, const RunFolder& folder,
                                 const RunnerOptions& options, const RunEvents& events,
                                 Rehearsals& rehearsals) {
  const std::string id = episode.id();
  std::vector<Result> attempts;
  while (attempts.size() <= options.run.retries) {
    if (interrupted() != 0) {
      return {};
    }
    if (Result line = planned_result(episode); options.refuse(line)) {
      attempts.push_back(std::move(line));
      break;
    }
    auto attempt = run_attempt(episode, folder,
                               {options.run, options.keep_failed, attempts.size(),
                                [&](const std::string& stage) { events.on_stage(id, stage); },
                                options.inputs, &rehearsals});
    if (!attempt) {
      return {};
    }
    Result& last = attempts.emplace_back(std::move(*attempt));
    if (options.blame(last) || last.status == Status::pass || last.status == Status::skip ||
        fails_as_expected(last, episode.expected_failure)) {
      break;
    }
  }
  return attempts;
}

} // namespace

Result conclude(std::vector<Result> attempts, const Rule* expected_failure) {
  Result result = attempts.back();
  if (fails_as_expected(result, expected_failure)) {
    result.status = Status::xfail;
  } else if (result.status == Status::pass && expected_failure != nullptr) {
    result.status = Status::xpass;
    result.blame({unexpected_pass_code, usual_culprit(expected_failure->seam),
                  fmt::format("it passed, though the matrix expects it to fail at {}",
                              name_of(expected_failure->seam)),
                  "remove the [[expect_fail]] at " + expected_failure->table.place});
  } else if (result.status == Status::pass && attempts.size() > 1) {
    const Result& first = attempts.front();
    result.status = Status::flaky;
    result.seam = first.seam;
    result.code = first.code;
    result.culprit = first.culprit;
    result.reason =
        fmt::format("it passed on attempt {}; at first: {}", attempts.size(), first.reason);
    result.evidence = first.evidence;
  }
  if (attempts.size() > 1) {
    result.attempts = std::move(attempts);
  }
  return result;
}

void run_plan(const std::vector<Planned>& plan, const RunFolder& folder,
              const RunnerOptions& options, const RunEvents& events) {
  Queue queue(plan);
  Rehearsals rehearsals;
  std::mutex reporting;
  for_each_index(std::min(options.jobs, plan.size()), options.jobs, [&](std::size_t /*slot*/) {
    while (const Planned* episode = queue.take()) {
      try {
        std::vector<Result> attempts = run_attempts(*episode, folder, options, events, rehearsals);
        const std::lock_guard lock(reporting);
        if (attempts.empty()) {
          events.on_abandoned(episode->id());
        } else {
          events.on_result(conclude(std::move(attempts), episode->expected_failure));
        }
      } catch (...) {
        raise_interrupt();
        queue.release(*episode);
        throw;
      }
      queue.release(*episode);
    }
  });
}

} // namespace wfcore

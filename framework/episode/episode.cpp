#include "episode/episode.hpp"

#include "base/full_disk.hpp"
#include "base/interrupt.hpp"
#include "base/text.hpp"
#include "episode/environment_session.hpp"
#include "episode/evidence.hpp"
#include "episode/stage.hpp"
#include "judge/judge.hpp"
#include "worker/worker_side.hpp"

namespace wfcore {
namespace {

/// One episode's steps. It only acts and observes; judge() decides.
class Episode {
public:
  explicit Episode(const EpisodeJob& job)
      : job_(job), environment_(job.environment.config),
        stage_(job,
               [this](const std::string& tool, const json::value& arguments,
                      const ClientChannel& client) {
                 return session_->call(tool, arguments, client);
               }),
        sandbox_(stage_.sandbox()) {}

  EpisodeOutcome run() {
    const bool ran = step("sandbox", &Episode::start_sandbox, &seen_.sandbox) &&
                     step("seed", &Episode::seed, nullptr) &&
                     step("harness", &Episode::run_harness, nullptr);
    close_endpoints();
    if (ran && !seen_.launch && !seen_.error) {
      step("verify", &Episode::verify, &seen_.verification);
    }
    session_.reset();

    const bool failed = judge(seen_).status != Status::pass;
    // Now, since removing the sandbox may make room again.
    full_folder_ = failed ? full_sandbox_folder(job_.provider.config.settings) : "";
    if (failed && interrupted() != 0) {
      // The interrupt may be what broke it, and no part is to blame for that.
      seen_.error = {"the episode's worker was interrupted", ""};
    }
    const std::string diagnostics =
        failed && interrupted() == 0
            ? sandbox_.guest_output() + collect_diagnostics(job_.provider.config, job_.sandbox_name)
            : "";
    const bool keep =
        failed && job_.keep_failed && !sandbox_.workspace().empty() && interrupted() == 0;
    const std::string fate = keep ? "kept" : clean_up();
    sandbox_.disconnect();
    return reply(judge(seen_), fate, diagnostics);
  }

private:
  /// A refusal breaks the step's seam, if it has one; anything else that is thrown is an error.
  bool step(const char* stage, void (Episode::*action)(), std::optional<SeamProblem>* seam) {
    send_event({{"stage", stage}});
    try {
      (this->*action)();
      return true;
    } catch (const Error& error) {
      *(error.status == WF_REFUSED && seam != nullptr ? seam : &seen_.error) = {error.what(),
                                                                                error.fix};
    } catch (const std::exception& error) {
      seen_.error = {error.what(), ""};
    }
    return false;
  }

  void start_sandbox() {
    try {
      stage_.start();
    } catch (const ImageUnavailable&) {
      skip_code_ = "image-unavailable";
      throw;
    }
  }

  void seed() {
    try {
      session_.emplace(environment_, job_.task, sandbox_);
    } catch (const Error& error) {
      throw Error::broken(fmt::format("{} could not seed task {}: {}", job_.environment.name,
                                      job_.task.id, error.what()),
                          error.fix);
    }
  }

  void run_harness() {
    Conversation conversation;
    stage_.take_turn(conversation, {job_.task.prompt, {.steps = job_.steps, .fault = job_.fault}});
  }

  void close_endpoints() {
    stage_.close();
    const Observations before = std::exchange(seen_, stage_.observed());
    seen_.sandbox = before.sandbox;
    seen_.error = before.error ? before.error : seen_.error;
  }

  void verify() {
    const bool shown_names = job_.environment.constraints.shown_names;
    try {
      const Transcript& talk = seen_.transcript;
      seen_.verified = session_->verify(ledger_lines(seen_, shown_names),
                                        talk.finished() ? talk.messages.back().text : "");
    } catch (const Error& error) {
      throw Error(error.status,
                  fmt::format("{}'s verifier failed: {}", seen_.environment, error.what()),
                  error.fix);
    }
  }

  std::string clean_up() {
    send_event({{"stage", "cleanup"}});
    try {
      sandbox_.destroy();
      return "removed";
    } catch (const Error& error) {
      seen_.cleanup = {
          fmt::format("the sandbox {} was not removed: {}", job_.sandbox_name, error.what()),
          error.fix.empty() ? "run wfcore sweep" : error.fix};
      return "left";
    }
  }

  EpisodeOutcome reply(const Verdict& verdict, const std::string& fate,
                       const std::string& diagnostics) const {
    StringMap evidence;
    if (verdict.status != Status::pass || job_.all_evidence) {
      evidence = evidence_files(seen_);
      if (!diagnostics.empty()) {
        evidence["provider.log"] = diagnostics;
      }
    }
    Result result{.provider = job_.provider.name,
                  .harness = job_.harness.name,
                  .environment = job_.environment.name,
                  .model = job_.model,
                  .status = skip_code_.empty() ? verdict.status : Status::skip,
                  .seam = verdict.seam,
                  .code = skip_code_,
                  .reason = verdict.problem.reason,
                  .fix = verdict.problem.fix,
                  .calls = decode<RecordedCalls>(ledger_lines(seen_, true)),
                  .refused_calls = seen_.refused_calls,
                  .warnings = verdict.warnings};
    if (const auto& scored = verdict.scored) {
      result.reward = scored->reward;
      result.state_digest = scored->state_digest;
    }
    if (const auto& live = seen_.transcript.live) {
      result.turns = live->turns;
      result.tokens = live->tokens;
    }
    if (seen_.end) {
      result.seconds = {.harness = seen_.end->seconds};
    }
    if (fate == "kept") {
      result.kept = {sandbox_.enter_command()};
    }
    return {std::move(result), std::move(evidence), fate == "removed", full_folder_};
  }

  const EpisodeJob& job_;
  Observations seen_;
  Instance environment_;
  Stage stage_;
  Sandbox& sandbox_;
  std::optional<EnvironmentSession> session_;
  std::string full_folder_;
  std::string skip_code_; ///< Set if only the run could tell that the episode is impossible.
};

} // namespace

EpisodeOutcome run_episode(const EpisodeJob& job) {
  return Episode(job).run();
}

} // namespace wfcore

#include "episode/episode.hpp"

#include "episode/environment_session.hpp"
#include "episode/evidence.hpp"
#include "episode/harness_driver.hpp"
#include "episode/judge.hpp"
#include "model/live_endpoint.hpp"
#include "plugin/worker_side.hpp"
#include "support/interrupt.hpp"
#include "support/random.hpp"
#include "support/text.hpp"

namespace wfcore {
namespace {

/// One episode's steps. It only acts and observes; judge() decides.
class Episode {
public:
  explicit Episode(const EpisodeJob& job)
      : job_(job), token_("wf-" + random_hex(32)),
        seen_{.harness = job.harness.name,
              .environment = job.environment.name,
              .live_model = job.live ? job.live->name : "",
              .harness_constraints = job.harness.constraints,
              .apps = job.toolset,
              .expected_reward = job.expected_reward,
              .timeout = job.timeout,
              .exit_grace = job.exit_grace},
        harness_(job), environment_(job.environment.config), server_(token_),
        exposure_(
            job.exposure, job.toolset,
            [this](const std::string& tool, const json::value& arguments,
                   const ClientChannel& client) { return session_->call(tool, arguments, client); },
            server_, job.mcp),
        sandbox_(std::make_shared<const Instance>(job.provider.config),
                 {job.sandbox_name, strings_at(job.provider.constraints, "features"),
                  job.task.image, job.runtime, job.timeout, job.limits,
                  field(job.task.given, "setup")}) {
    seen_.toolset = exposure_.mcp_tools();
    const auto is_shell = [](const Step& step) { return step.kind == Step::Kind::shell; };
    seen_.needs_shell = job.exposure != "tools"
                            ? !job.steps.empty()
                            : std::any_of(job.steps.begin(), job.steps.end(), is_shell);
    server_.Get("/health", [](const httplib::Request&, httplib::Response& response) {
      response.status = 204;
    });
  }

  json::object run() {
    const bool ran = step("sandbox", &Episode::start_sandbox, &seen_.sandbox) &&
                     step("seed", &Episode::seed, nullptr) &&
                     step("harness", &Episode::run_harness, &seen_.launch);
    close_endpoints();
    if (ran && !seen_.error) {
      step("verify", &Episode::verify, &seen_.verification);
    }
    session_.reset();

    const bool failed = judge(seen_).status != "pass";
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
  bool step(const char* stage, void (Episode::*action)(), std::optional<Problem>* seam) {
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
      sandbox_.start([this](Fd connection) { server_.serve(std::move(connection)); });
    } catch (const ImageUnavailable& error) {
      skip_code_ = "image-unavailable";
      throw Error::broken(fmt::format("{} has no image for task {}: {}", job_.provider.name,
                                      job_.task.id, error.what()),
                          error.fix);
    } catch (const Error& error) {
      throw Error(error.status,
                  fmt::format("{} could not make the sandbox {}: {}", job_.provider.name,
                              job_.sandbox_name, error.what()),
                  error.fix.empty() && error.status == WF_REFUSED
                      ? "if this is a limit of the provider, declare it in its constraints"
                      : error.fix);
    }
    exposure_.install(sandbox_, token_, naming_from(job_.harness.constraints));
    if (job_.live) {
      model_ = std::make_unique<LiveEndpoint>(server_, harness_.script(exposure_), *job_.live);
    } else {
      model_ = std::make_unique<ScriptedEndpoint>(server_, harness_.script(exposure_));
    }
    const std::string request = fmt::format(
        "GET /health HTTP/1.1\r\nAuthorization: Bearer {}\r\nConnection: close\r\n\r\n", token_);
    try {
      if (const std::string answer = sandbox_.guest().fetch(request);
          !answer.starts_with("HTTP/1.1 204")) {
        throw Error::refused(fmt::format("the answer was \"{}\"", excerpt(answer)));
      }
    } catch (const Error& error) {
      throw Error(error.status,
                  fmt::format("the sandbox cannot reach the episode's endpoints at {}: {}",
                              sandbox_.origin(), error.what()),
                  "bring the sandbox's loopback interface up, and allow connections on it");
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
    command_ = harness_.prepare(sandbox_, exposure_, token_);
    const auto started = Clock::now();
    GuestProcess process = sandbox_.guest().start(*command_);
    try {
      seen_.end = harness_.await_end(process, *model_, started);
    } catch (const Error&) {
      seen_.end = {.finished = process.finished(), .seconds = seconds_since(started)};
      throw;
    }
    if (process.survivors()) {
      seen_.cleanup = {fmt::format("a process that {} started could not be ended", seen_.harness),
                       "mount /proc in the sandbox, and let no program change its user"};
    }
    const Finished& finished = seen_.end->finished;
    // 126 and 127 are how a shell, env or the dynamic loader say that the real program never ran.
    const bool never_ran =
        (finished.code == 126 || finished.code == 127) && model_->transcript().requests == 0;
    if (!finished.started || never_ran) {
      throw Error::refused(fmt::format("{} did not start in {}: {}", seen_.harness,
                                       job_.provider.name, last_words(finished.err.tail())),
                           "give the sandbox the program and the libraries that it needs");
    }
  }

  void close_endpoints() {
    if (model_) {
      model_->close();
    }
    exposure_.close();
    server_.close();
    seen_.transcript = model_ ? model_->transcript() : Transcript();
    seen_.refused_requests = server_.refusals();
    seen_.refused_calls = server_.refused_calls();
    exposure_.report(seen_);
  }

  void verify() {
    const bool shown_names = flag_at(job_.environment.constraints, "shown_names");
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

  json::object reply(const Verdict& verdict, const std::string& fate,
                     const std::string& diagnostics) const {
    StringMap evidence;
    if (verdict.status != "pass" || job_.all_evidence) {
      evidence = evidence_files(seen_);
      if (command_) {
        evidence["launch.json"] = dump_indented({{"argv", to_json(command_->argv)},
                                                 {"env", to_json(command_->env)},
                                                 {"input", command_->input},
                                                 {"files", field(harness_.launch(), "files")}});
      }
      if (!diagnostics.empty()) {
        evidence["provider.log"] = diagnostics;
      }
    }
    const std::optional<Verified>& scored = verdict.scored;
    const std::optional<LiveRecord>& live = seen_.transcript.live;
    return {{"status", skip_code_.empty() ? verdict.status : "skip"},
            {"code", skip_code_},
            {"seam", verdict.seam ? name_of(*verdict.seam) : ""},
            {"reason", verdict.problem.reason},
            {"fix", verdict.problem.fix},
            {"warnings", to_json(verdict.warnings)},
            {"reward", scored ? json::value(scored->reward) : json::value()},
            {"state_digest", scored ? scored->state_digest : ""},
            {"calls", ledger_lines(seen_, true)},
            {"refused_calls", seen_.refused_calls},
            {"turns", live ? json::value(live->turns) : json::value()},
            {"tokens", live && live->tokens ? json::object{{"input", live->tokens->input},
                                                           {"output", live->tokens->output}}
                                            : json::value()},
            {"harness_seconds", seen_.end ? json::value(seen_.end->seconds) : json::value()},
            {"sandbox", fate},
            {"enter", to_json(sandbox_.enter_command())},
            {"evidence", to_json(evidence)}};
  }

  const EpisodeJob& job_;
  std::string token_;
  Observations seen_;
  HarnessDriver harness_;
  Instance environment_;
  HttpServer server_;
  Exposure exposure_;
  std::unique_ptr<ModelEndpoint> model_;
  Sandbox sandbox_;
  std::optional<EnvironmentSession> session_;
  std::optional<Command> command_;
  std::string skip_code_; ///< Set if only the run could tell that the episode is impossible.
};

} // namespace

json::object run_episode(const EpisodeJob& job) {
  return Episode(job).run();
}

} // namespace wfcore

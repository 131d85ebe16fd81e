#include "episode/harness_program.hpp"

#include "base/interrupt.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "endpoints/model/routes.hpp"
#include "worker/worker_side.hpp"

#include <future>

namespace wfcore {
namespace {

constexpr FailureCode process_left{
    "process-left", CulpritKind::provider,
    "mount /proc in the sandbox, and let no program change its user"};

constexpr std::size_t harness_output_limit = std::size_t{1} << 20;

Strings under(const std::string& folder, Strings paths) {
  for (std::string& path : paths) {
    path = (fs::path(folder) / path).lexically_normal();
  }
  return paths;
}

Command command_of(const json::value& launch, const Sandbox& sandbox, const Runtime& runtime) {
  Command command = sandbox.with_defaults({.argv = strings_at(launch, "argv"),
                                           .env = string_map_at(launch, "env"),
                                           .input = text_at(launch, "input"),
                                           .output_limit = harness_output_limit});
  Strings path = under(sandbox.runtime_dir(), runtime.path);
  path.push_back(command.env["PATH"]);
  command.env["PATH"] = join(path, ":");
  for (const auto& [name, relative] : runtime.path_variables) {
    command.env.emplace(name, sandbox.runtime_dir() + "/" + relative);
  }
  return command;
}

} // namespace

void LaunchFiles::write(Guest& guest, std::vector<GuestFile> files) {
  const std::lock_guard lock(mutex_);
  std::erase_if(files, [this](const GuestFile& file) {
    const auto [known, fresh] = written_.emplace(file.path, file.content);
    return !fresh && std::exchange(known->second, file.content) == file.content;
  });
  guest.put({}, files);
}

void HarnessProgram::start(Sandbox& sandbox, const Exposure& exposure, LaunchFiles& files,
                           ModelRoutes& models, json::object turn) {
  const Runtime runtime = job_.runtime.value_or(Runtime());
  turn["program"] = to_json(under(sandbox.runtime_dir(), runtime.program));
  turn["port"] = port_ = can_be_driven() ? sandbox.guest().free_port() : 0;
  const json::value launch = plugin_.call("launch", plugin_.library().harness.launch, turn);
  for (const std::string& name : {text_at(turn, "model"), text_at(launch, "model")}) {
    if (!name.empty()) {
      models.set_model_name(name);
    }
  }
  const std::string driven_by = text_at(launch, "drive");
  if (!driven_by.empty() && !(has({"stdio", "port"}, driven_by) && can_be_driven())) {
    throw PluginError(
        Error::broken(fmt::format(
            R"({}, in launch: drive must be "stdio" or "port", and needs the method of that name)",
            plugin_.label())),
        plugin_.library().manifest);
  }

  std::vector<GuestFile> wanted{{text_at(turn, "prompt_file"), text_at(turn, "prompt")}};
  for (const json::value& file : array_at(launch, "files")) {
    wanted.push_back(
        {fs::path(sandbox.home()) / text_at(file, "path"), text_at(file, "content"), 0600});
  }
  files.write(sandbox.guest(), std::move(wanted));

  Command command = exposure.with_access(command_of(launch, sandbox, runtime));
  command.input_stays_open = driven_by == "stdio";
  launch_ = {{"argv", to_json(command.argv)},
             {"env", to_json(command.env)},
             {"input", command.input},
             {"files", field(launch, "files")}};
  turn_began_ = Clock::now();
  process_.emplace(sandbox.guest().start(command));
  if (!driven_by.empty()) {
    link_.emplace(sandbox.guest(), *process_, command.input_stays_open);
  }
}

std::optional<std::string> HarnessProgram::failure_of(const Finished& finished) const {
  const auto reply = plugin_.call_optional(
      "judge_exit", plugin_.library().harness.judge_exit,
      {{"code", finished.code}, {"out", finished.out.tail()}, {"err", finished.err.tail()}});
  const bool failed = reply ? !field(*reply, "failure").is_null() : finished.code != 0;
  if (!failed) {
    return std::nullopt;
  }
  return reply ? text_at(*reply, "failure") : finished.ending();
}

HarnessEnd::Cause HarnessProgram::await(const Wait& wait, const ModelEndpoint& model,
                                        Clock::time_point deadline) const {
  while (!wait(deadline, model.finished_fd())) {
    const Clock::time_point last_turn = model.finished_at();
    const Clock::time_point grace_end = last_turn == never ? never : last_turn + job_.exit_grace;
    if (last_turn != never && !model.lost() && wait(std::min(deadline, grace_end), -1)) {
      break;
    }
    // A live model's answer without calls is not the last if the harness asks on.
    const bool went_on = last_turn == never || model.finished_at() != last_turn;
    if (!went_on || model.lost() || Clock::now() >= deadline || interrupted() != 0) {
      return !went_on && grace_end < deadline ? HarnessEnd::Cause::grace
                                              : HarnessEnd::Cause::deadline;
    }
  }
  return HarnessEnd::Cause::itself;
}

std::string HarnessProgram::drive(json::object turn, const ModelEndpoint& model, bool keep,
                                  HarnessEnd& end) {
  const Clock::time_point deadline = turn_began_ + job_.timeout;
  turn["port"] = port_;
  turn["timeout_ms"] = job_.timeout.count();
  link_->model_asked = [&model] { return model.prompt_arrived(); };
  Pipe returned = make_pipe();
  auto driving = std::async(std::launch::async, [&] {
    const Fd open_until_return = std::move(returned.write);
    return plugin_.call("drive", plugin_.library().harness.drive, turn, {.agent = link_->handle()});
  });
  const Wait wait = [&](Clock::time_point until, int wake) {
    return link_->carry(returned.read.get(), until, wake);
  };
  try {
    // A protocol item may go on for long after the model's reply, as when it restarts a session.
    end.cause = !turn.contains("check") ? await(wait, model, deadline)
                : wait(deadline, -1)    ? HarnessEnd::Cause::itself
                                        : HarnessEnd::Cause::deadline;
  } catch (...) {
    link_->cut();
    throw;
  }
  if (end.cause != HarnessEnd::Cause::itself) {
    link_->cut();
    process_->stop();
  }

  json::value reply;
  try {
    reply = driving.get();
  } catch (const Error& error) {
    if (error.status != WF_REFUSED) {
      throw;
    }
    end.failure = error.what();
    end.fix = error.fix;
  }
  end.log = text_at(reply, "log");
  end.outlived_turn = !process_->ended();
  if (!keep && end.outlived_turn && link_->by_stdio()) {
    link_->cut();
    process_->close_input();
    if (!process_->wait(Clock::now() + job_.exit_grace) && !end.failure) {
      end.cause = HarnessEnd::Cause::grace;
    }
  }
  if (!keep) {
    process_->stop();
  }
  return text_at(reply, "state");
}

std::string HarnessProgram::await_turn(json::object turn, const ModelEndpoint& model, bool keep,
                                       Observations& seen) {
  seen.launched = launch_;
  HarnessEnd& end = seen.end.emplace();
  const auto note_end = [&] {
    end.seconds = seconds_since(turn_began_);
    end.finished = process_->finished();
    end.orphans = process_->orphans();
    turn_began_ = never;
  };
  turn_began_ = std::min(turn_began_, Clock::now());
  std::string state;
  try {
    if (link_) {
      state = drive(std::move(turn), model, keep, end);
    } else {
      end.cause = await([this](auto until, int wake) { return process_->wait(until, wake); }, model,
                        turn_began_ + job_.timeout);
      process_->stop();
    }
  } catch (const Error&) {
    note_end();
    throw;
  }
  note_end();
  if (interrupted() != 0) {
    throw Error::broken("interrupted");
  }
  if (process_->survivors()) {
    seen.cleanup = problem_of(
        process_left, fmt::format("a process that {} started could not be ended", seen.harness));
  }
  if (link_) {
    return state;
  }
  if (end.cause == HarnessEnd::Cause::itself && end.finished.started) {
    end.failure = failure_of(end.finished);
  }
  return end.finished.out.marked() + "\n" + end.finished.err.marked();
}

void check_deployed(const PluginConfig& harness, const std::string& item, const std::string& prompt,
                    Milliseconds timeout) {
  json::object turn{{"prompt", prompt},
                    {"mcp_servers", json::array()},
                    {"conversation", random_uuid()},
                    {"check", item},
                    {"timeout_ms", timeout.count()}};
  for (const char* key : {"prompt_file", "model_url", "token", "home", "workspace"}) {
    turn[key] = "";
  }
  const Instance plugin(harness);
  plugin.call("drive", plugin.library().harness.drive, turn);
}

} // namespace wfcore

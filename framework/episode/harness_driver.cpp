#include "episode/harness_driver.hpp"

#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace wfcore {
namespace {

constexpr std::size_t harness_output_limit = std::size_t{1} << 20;

Strings under(const std::string& folder, Strings paths) {
  for (std::string& path : paths) {
    path = (fs::path(folder) / path).lexically_normal();
  }
  return paths;
}

} // namespace

std::optional<ModelReply> HarnessDriver::phrase(const json::object& step) const {
  const auto reply =
      plugin_.call_optional("phrase", plugin_.library().harness.phrase, {{"step", step}});
  if (!reply) {
    return std::nullopt;
  }
  ModelReply said{text_at(*reply, "text")};
  for (const json::value& call : array_at(*reply, "calls")) {
    said.calls.push_back({"", {"", text_at(call, "name")}, object_at(call, "arguments")});
  }
  return said;
}

Script HarnessDriver::script(const Exposure& exposure) const {
  Script script{.prompt = job_.task.prompt + exposure.prompt_ending(),
                .toolset = exposure.mcp_tools(),
                .naming = naming_from(job_.harness.constraints),
                .fault = job_.fault};
  for (const auto& [step, intent] : exposure.expose(job_.steps)) {
    if (step.kind == Step::Kind::call) {
      script.moves.push_back({.intent = Intent{step.tool, step.arguments}});
    } else if (auto said = phrase(to_json(step))) {
      script.moves.push_back({std::move(said), intent});
    } else {
      throw Error::broken(plugin_.label() +
                          " declares the feature 'shell', but cannot word a shell step");
    }
  }
  script.ending =
      phrase({{"kind", "finish"}, {"text", script.ending.text}}).value_or(script.ending);
  return script;
}

Command HarnessDriver::prepare(Sandbox& sandbox, const Exposure& exposure,
                               const std::string& token) {
  const Toolset& toolset = exposure.mcp_tools();
  const std::string prompt = job_.task.prompt + exposure.prompt_ending();
  const Runtime runtime = job_.runtime.value_or(Runtime());
  const std::string prompt_file = sandbox.scratch() + "/prompt.txt";
  json::array servers;
  if (!toolset.tools.empty()) {
    servers.push_back(json::object{{"name", toolset.server}, {"url", sandbox.origin() + "/mcp"}});
  }
  launch_ = plugin_.call("launch", plugin_.library().harness.launch,
                         {{"prompt", prompt},
                          {"prompt_file", prompt_file},
                          {"model_url", sandbox.origin() + "/v1"},
                          {"token", token},
                          {"mcp_servers", std::move(servers)},
                          {"program", to_json(under(sandbox.runtime_dir(), runtime.program))},
                          {"package_dir", sandbox.runtime_dir()},
                          {"home", sandbox.home()},
                          {"workspace", sandbox.workspace()}});

  std::vector<GuestFile> files{{prompt_file, prompt}};
  for (const json::value& file : array_at(launch_, "files")) {
    files.push_back(
        {fs::path(sandbox.home()) / text_at(file, "path"), text_at(file, "content"), 0600});
  }
  sandbox.guest().put({}, files);

  Command command = sandbox.with_defaults({.argv = strings_at(launch_, "argv"),
                                           .env = string_map_at(launch_, "env"),
                                           .input = text_at(launch_, "input"),
                                           .output_limit = harness_output_limit});
  Strings path = under(sandbox.runtime_dir(), runtime.path);
  path.push_back(command.env["PATH"]);
  command.env["PATH"] = join(path, ":");
  // conda-forge's Node looks for this file under the host path where it was installed, and will not
  // start if the sandbox's user may not look there, as under /root.
  if (const std::string file = "node/ssl/openssl.cnf";
      job_.runtime && fs::exists(runtime.dir / file)) {
    command.env.emplace("OPENSSL_CONF", sandbox.runtime_dir() + "/" + file);
  }
  return exposure.with_access(std::move(command));
}

std::optional<std::string> HarnessDriver::failure_of(const Finished& finished) const {
  const auto reply = plugin_.call_optional(
      "judge_exit", plugin_.library().harness.judge_exit,
      {{"code", finished.code}, {"out", finished.out.tail()}, {"err", finished.err.tail()}});
  const bool failed = reply ? !field(*reply, "failure").is_null() : finished.code != 0;
  if (!failed) {
    return std::nullopt;
  }
  return reply ? text_at(*reply, "failure") : finished.ending();
}

HarnessEnd HarnessDriver::await_end(GuestProcess& process, const ModelEndpoint& model,
                                    Clock::time_point started) const {
  HarnessEnd end;
  const Clock::time_point deadline = started + job_.timeout;
  while (!process.wait(deadline, model.finished_fd())) {
    const Clock::time_point last_turn = model.finished_at();
    const Clock::time_point grace_end = last_turn == never ? never : last_turn + job_.exit_grace;
    if (last_turn != never && !model.lost() && process.wait(std::min(deadline, grace_end))) {
      break;
    }
    // A live model's answer without calls is not the last if the harness asks on.
    const bool went_on = last_turn == never || model.finished_at() != last_turn;
    if (!went_on || model.lost() || Clock::now() >= deadline || interrupted() != 0) {
      end.cause =
          !went_on && grace_end < deadline ? HarnessEnd::Cause::grace : HarnessEnd::Cause::deadline;
      process.stop();
      break;
    }
  }
  end.seconds = seconds_since(started);
  end.finished = process.finished();
  if (interrupted() != 0) {
    throw Error::broken("interrupted");
  }
  if (end.cause == HarnessEnd::Cause::itself && end.finished.started) {
    end.failure = failure_of(end.finished);
  }
  return end;
}

} // namespace wfcore

#include "bench.hpp"

#include "base/text.hpp"
#include "endpoints/model/routes.hpp"
#include "endpoints/tools/mcp_endpoint.hpp"
#include "episode/environment_session.hpp"
#include "sandbox/guest/tcp.hpp"

#include <poll.h>

namespace wfcore::bench {
namespace {

constexpr const char* token = "wf-bench";

Command bare_command(const Planned& episode, const std::string& origin, const fs::path& scratch) {
  const Runtime& runtime = episode.harness->runtime.value();
  const fs::path home = scratch / "home";
  Strings program;
  for (const std::string& part : runtime.program) {
    program.push_back(runtime.dir / part);
  }
  const Instance harness(episode.harness->config);
  json::array servers;
  servers.push_back(
      json::object{{"name", episode.environment->toolset.server}, {"url", origin + "/mcp"}});
  const json::value launch = harness.call("launch", harness.library().harness.launch,
                                          {{"prompt", episode.task->prompt},
                                           {"prompt_file", (home / "prompt.txt").string()},
                                           {"model_url", origin + "/v1"},
                                           {"token", token},
                                           {"mcp_servers", servers},
                                           {"program", to_json(program)},
                                           {"package_dir", runtime.dir.string()},
                                           {"home", home.string()},
                                           {"workspace", (scratch / "workspace").string()}});
  for (const char* folder : {"home", "workspace", "tmp"}) {
    fs::create_directories(scratch / folder);
  }
  write_file(home / "prompt.txt", episode.task->prompt);
  for (const json::value& file : array_at(launch, "files")) {
    const fs::path path = home / text_at(file, "path");
    fs::create_directories(path.parent_path());
    write_file(path, text_at(file, "content"));
  }
  Command command{.argv = strings_at(launch, "argv"),
                  .env = string_map_at(launch, "env"),
                  .cwd = scratch / "workspace",
                  .input = text_at(launch, "input"),
                  .timeout = 120s,
                  .only_env = true};
  std::string path;
  for (const std::string& folder : runtime.path) {
    path += (runtime.dir / folder).string() + ":";
  }
  for (const auto& [name, relative] : runtime.path_variables) {
    command.env.emplace(name, runtime.dir / relative);
  }
  command.env.insert(
      {{"HOME", home},
       {"TMPDIR", scratch / "tmp"},
       {"LANG", "C.UTF-8"},
       {"PATH", path + "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}});
  return command;
}

} // namespace

double run_bare(const Planned& episode, const fs::path& scratch) {
  const Toolset& toolset = episode.environment->toolset;
  const Instance environment(episode.environment->config);
  Sandbox unstarted(nullptr, {});
  EnvironmentSession session(environment, *episode.task, unstarted);
  Ledger ledger(toolset,
                [&](const std::string& tool, const json::value& arguments,
                    const ClientChannel& client) { return session.call(tool, arguments, client); });
  HttpServer server(token);
  const std::vector<Step>& steps = episode.task->solution;
  Script script{episode.task->prompt, toolset};
  for (const Step& step : steps) {
    script.steps.push_back({.intent = Intent{step.tool, step.arguments}});
  }
  ModelRoutes models(server);
  models.add(episode.task->prompt, std::make_shared<ScriptedEndpoint>(std::move(script)));
  const McpEndpoint mcp(server, ledger, {});
  const Listener listener = listen_on("127.0.0.1");
  const Command command =
      bare_command(episode, fmt::format("http://127.0.0.1:{}", listener.port), scratch);
  std::jthread acceptor([&] {
    pollfd event{listener.socket.get(), POLLIN, 0};
    while (::poll(&event, 1, -1) > 0 && event.revents == POLLIN) {
      server.serve(accept_from(listener));
    }
  });

  const auto started = Clock::now();
  const Finished finished = run_process(command);
  const double seconds = seconds_since(started);

  ::shutdown(listener.socket.get(), SHUT_RDWR);
  acceptor.join();
  server.close();
  if (!finished.ok() || ledger.arrivals().size() != steps.size()) {
    throw Error::broken(fmt::format("{} failed when run bare: {}", episode.harness->name(),
                                    last_words(finished.err.tail())));
  }
  return seconds;
}

} // namespace wfcore::bench

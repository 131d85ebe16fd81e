#include "harbor_bridge/bridge.hpp"

#include "harbor_bridge/terminus.hpp"
#include "records/atif.hpp"

namespace harbor_bridge {
namespace {

constexpr const char* bridge_script =
#include "bridge.py.inc"
    ;

wf::Json request_of(const Job& job, const wf::Turn& turn) {
  wf::Json servers = wf::Array{};
  for (const wf::McpServer& server : turn.mcp_servers) {
    const std::string origin = turn.origin();
    servers.push(server.by_stdio() ? wf::Object{{"name", server.name},
                                                {"transport", "stdio"},
                                                {"command", server.command.front()},
                                                {"args", server.arguments()}}
                                   // Most classes can send no header, so the token is in the URL.
                                   : wf::Object{{"name", server.name},
                                                {"transport", "streamable-http"},
                                                {"url", origin + "/" + turn.token +
                                                            server.url.substr(origin.size())}});
  }
  return wf::Object{{"agent", job.agent},
                    {"model", job.model},
                    {"base_url", job.base_url},
                    {"api_format", job.api_format},
                    {"options", job.options},
                    {"env", job.env},
                    {"folder", job.folder},
                    {"last_keys", job.last_keys},
                    {"mcp_servers", servers},
                    {"prompt", turn.prompt},
                    {"conversation", turn.conversation},
                    {"resumes", turn.previous.has_value()},
                    // The core mounts under /opt/wf only where the root is the sandbox's own.
                    {"own_root", turn.package_dir.starts_with("/opt/wf/")}};
}

/// The trajectory's calls, with the context's tokens, which are those of a trial's result.
wf::Json record_of(const wf::Json& outcome) {
  const wf::Json& trajectory = outcome["trajectory"];
  wf::Json record = wf::Object{};
  try {
    record = trajectory.is_null() ? record : records::from_atif(trajectory);
  } catch (const wf::Error& error) {
    throw wf::Error::refused(std::string("its trajectory.json is not ATIF: ") + error.what());
  }
  const wf::Json tokens = records::token_counts(outcome["input_tokens"], outcome["output_tokens"]);
  if (!tokens.is_null()) {
    record.set("tokens", tokens);
  }
  return record;
}

} // namespace

wf::Launch Harness::launch(const wf::Turn& turn) const {
  const Job wanted = job(turn);
  wf::Launch launch{.argv = turn.program_with({"-I", turn.home + "/harbor_bridge.py"}),
                    .env = wanted.env,
                    .files = {{"harbor_bridge.py", bridge_script}},
                    .drive = "stdio",
                    .model = wanted.model.substr(wanted.model.find('/') + 1)};
  launch.env.insert({{"LITELLM_LOCAL_MODEL_COST_MAP", "True"}, {"HARBOR_TELEMETRY", "0"}});
  if (!wanted.last_keys.empty()) {
    // Terminus 2 sets this limit too late for its own pane, and loses output after 2,000 lines.
    launch.files[".tmux.conf"] = "set -g history-limit 10000000\n";
  }
  return launch;
}

wf::Driven Harness::drive(const wf::DrivenTurn& turn) {
  if (!lines_) {
    socket_ = std::make_unique<protocol::Socket>(turn.agent.stdio());
    lines_ = protocol::open_lines(*socket_);
  }
  const Job wanted = job(turn);
  lines_->send(request_of(wanted, turn).dump());
  const wf::Json outcome = common::json_or_null(lines_->receive());
  if (!outcome.is_object() || outcome["failure"].is_string()) {
    throw wf::Error::refused(outcome["failure"].string_or("it wrote on the bridge's own stream"));
  }
  if (!wanted.last_keys.empty() && !terminus::marked_complete(outcome["trajectory"])) {
    throw wf::Error::refused("Terminus 2 stopped before the model marked the task complete");
  }
  return {.state = turn.conversation, .record = record_of(outcome)};
}

} // namespace harbor_bridge

#include "episode/evidence.hpp"

namespace wfcore {
namespace {

json::value conversation(const Transcript& transcript) {
  constexpr std::array roles{"system", "user", "assistant", "tool"};
  json::array messages;
  for (const Message& message : transcript.messages) {
    json::object line{{"role", roles.at(static_cast<std::size_t>(message.role))},
                      {"text", message.text}};
    for (const ToolCall& call : message.calls) {
      line.emplace("calls", json::array())
          .first->value()
          .get_array()
          .push_back(json::object{
              {"id", call.id}, {"name", call.name.text()}, {"arguments", call.arguments}});
    }
    if (!message.call_id.empty()) {
      line["call_id"] = message.call_id;
    }
    messages.push_back(std::move(line));
  }
  return {{"api", transcript.api},
          {"requests", transcript.requests},
          {"side_requests", transcript.side_requests},
          {"messages", std::move(messages)}};
}

json::value tools(const Observations& seen) {
  json::array offered;
  for (const OfferedTool& tool : seen.toolset.tools) {
    const auto shown = seen.transcript.shown.find(tool.name);
    offered.push_back(json::object{
        {"name", tool.name},
        {"listed", seen.mcp.listed.contains(tool.name)},
        {"shown_as",
         null_if_empty(shown != seen.transcript.shown.end() ? shown->second.text() : "")}});
  }
  json::array shown;
  for (const ShownTool& tool : seen.transcript.opening.value_or(ModelRequest()).tools) {
    shown.emplace_back(tool.name.text());
  }
  return {{"mcp_messages", seen.mcp.messages},
          {"mcp_version", null_if_empty(seen.mcp.protocol_version)},
          {"refused_requests", to_json(seen.refused_requests)},
          {"offered", std::move(offered)},
          {"shown", std::move(shown)}};
}

json::value ledger(const Observations& seen) {
  json::array calls;
  for (const Arrival& arrival : seen.arrivals) {
    calls.push_back(json::object{{"tool", arrival.tool},
                                 {"arguments", arrival.arguments},
                                 {"result", arrival.result},
                                 {"is_error", arrival.is_error}});
  }
  return calls;
}

} // namespace

StringMap evidence_files(const Observations& seen) {
  if (!seen.end) {
    return {};
  }
  StringMap files{{"harness.stdout", seen.end->finished.out.marked()},
                  {"harness.stderr", seen.end->finished.err.marked()},
                  {"conversation.json", dump_indented(conversation(seen.transcript))},
                  {"tools.json", dump_indented(tools(seen))},
                  {"ledger.json", dump_indented(ledger(seen))}};
  files["launch.json"] = dump_indented(seen.launched);
  if (!seen.end->log.empty()) {
    files["protocol.log"] = seen.end->log;
  }
  if (const auto& verified = seen.verified) {
    files["verification.json"] = dump_indented({{"reward", verified->reward},
                                                {"state_digest", verified->state_digest},
                                                {"detail", verified->detail}});
  }
  return files;
}

} // namespace wfcore

#include "episode/wording.hpp"

#include "base/text.hpp"

namespace wfcore {
namespace {

struct Said {
  ModelReply reply;
  std::int64_t times = 1;
};

std::optional<Said> phrase(const Instance& harness, const json::object& step) {
  const auto reply =
      harness.call_optional("phrase", harness.library().harness.phrase, {{"step", step}});
  if (!reply) {
    return std::nullopt;
  }
  Said said{{text_at(*reply, "text")}, integer_at(*reply, "times").value_or(1)};
  for (const json::value& call : array_at(*reply, "calls")) {
    const json::value& arguments = field(call, "arguments"); // Text, for a freeform tool.
    said.reply.calls.push_back({"",
                                {"", text_at(call, "name")},
                                arguments.is_string() ? arguments : object_at(call, "arguments")});
  }
  return said;
}

ModelReply declared_phrase(const Instance& harness, const json::object& step,
                           std::string_view feature) {
  if (auto said = phrase(harness, step)) {
    return std::move(said->reply);
  }
  throw Error::broken(fmt::format("{} declares the feature '{}', but cannot word a {} step",
                                  harness.label(), feature, text_at(step, "kind")));
}

json::object hidden_tool_step(const char* kind, const Script& script, const std::string& tool) {
  const OfferedTool* offered = script.toolset.find(tool); // A replay may call one that is not.
  return {{"kind", kind},
          {"server", script.toolset.server},
          {"tool", tool},
          {"name", script.declared_name(tool).text()},
          {"description", offered != nullptr ? offered->description : ""}};
}

void add_searches(const Instance& harness, Script& script) {
  for (const OfferedTool& tool : script.toolset.tools) {
    const json::object step = hidden_tool_step("search", script, tool.name);
    script.moves.push_back({.worded = declared_phrase(harness, step, "tool_search"),
                            .sought = tool.name,
                            .with_last = !script.moves.empty()});
  }
}

Move tool_move(const Instance& harness, const Script& script, const Step& step, bool hidden) {
  Move move{.intent = Intent{step.tool, step.arguments}};
  if (hidden) {
    json::object call = hidden_tool_step("call", script, step.tool);
    call["arguments"] = step.arguments;
    if (auto said = phrase(harness, call)) {
      move.worded = std::move(said->reply);
      move.intent->seen_as = text_at(call, "name");
    }
  }
  return move;
}

} // namespace

Script word_script(const Instance& harness, const Constraints& constraints,
                   const Exposure& exposure, std::string prompt, const ModelPlan& plan) {
  constexpr std::int64_t most_endings = 10;
  Script script{.prompt = std::move(prompt),
                .toolset = exposure.mcp_tools(),
                .naming = naming_from(constraints),
                .ending = {plan.answer},
                .fault = plan.fault};
  const bool hidden = constraints.has_feature("tool_search");
  if (hidden) {
    add_searches(harness, script);
  }
  bool with_last = false;
  for (const auto& [step, intent] : exposure.expose(plan.steps)) {
    Move move = step.kind == Step::Kind::call
                    ? tool_move(harness, script, step, hidden)
                    : Move{declared_phrase(harness, to_json(step), "shell"), intent};
    move.with_last = std::exchange(with_last, plan.parallel);
    script.moves.push_back(std::move(move));
  }
  if (auto said = phrase(harness, {{"kind", "finish"}, {"text", plan.answer}})) {
    script.ending = std::move(said->reply);
    script.endings =
        static_cast<std::size_t>(std::clamp<std::int64_t>(said->times, 1, most_endings));
  }
  return script;
}

} // namespace wfcore

#include "features/check/harness/harness_item.hpp"

#include "features/check/harness/observed.hpp"
#include "judge/seams.hpp"

namespace wfcore {
namespace {

const std::string dotted_tool = "notes.find-by_day";
/// The 128 characters that MCP allows; with any prefix, more than any model API does.
const std::string long_tool =
    "list_each_crate_that_left_the_northern_depot_between_two_dates_with_its_carrier_and_its_"
    "weight_and_the_name_of_who_signed_for_it";

/// Null if the tool was not shown.
const ToolName* shown_name(const Observations& seen, const std::string& tool) {
  const auto found = seen.transcript.shown.find(tool);
  return found != seen.transcript.shown.end() ? &found->second : nullptr;
}

const ToolName& expect_shown(const Observations& seen, const std::string& tool) {
  expect_conversation(seen);
  const ToolName* shown = shown_name(seen, tool);
  if (shown == nullptr) {
    expect_none(check_delivery(seen));
    throw Error::refused(tool + " was not shown to the model");
  }
  return *shown;
}

/// The declared naming, but with the prefix that the plain tool was seen to get.
Naming corrected_naming(const Observations& seen) {
  Constraints constraints = seen.harness_constraints;
  if (const auto prefix =
          observed_prefix(probe_server, plain_tool, expect_shown(seen, plain_tool))) {
    constraints.tool_separator.reset();
    decode_into(*prefix, constraints, "the naming");
  }
  return naming_from(constraints).value_or(Naming());
}

/// `observed` explains the shown name. Any name passes if no naming is declared.
void compare(const Observations& seen, const std::string& tool,
             const std::optional<json::object>& observed, ItemResult& result) {
  const ToolName& shown = expect_shown(seen, tool);
  const auto declared = naming_from(seen.harness_constraints);
  const bool right = declared && declared->predicts(probe_server, tool, shown);
  if (!right) {
    result.observed = observed.value_or(json::object());
  }
  if (declared && !right) {
    throw Error::refused(fmt::format("{} declares a naming that gives {}, but showed the model {}",
                                     seen.harness, declared->final_name(probe_server, tool).text(),
                                     shown.text()),
                         "declare the naming that was observed, and no other");
  }
}

/// A name that the API refuses is no fault of a harness that declares it: the plan foresees that.
void expect_callable(const Probe& probe, const Observations& seen, const std::string& tool,
                     ItemResult& result) {
  if (seen.transcript.refused_for(RuleBreach::Subject::tools)) {
    result.reason += ", which the model API refuses";
  } else {
    expect_tools_work(probe, seen, {tool});
  }
}

void plain(const Probe& probe, const ProbeRecord& record, ItemResult& result) {
  const ToolName& shown = expect_shown(record.seen, plain_tool);
  compare(record.seen, plain_tool, observed_prefix(probe_server, plain_tool, shown), result);
  result.reason = shown.text() + (naming_from(probe.constraints) ? "" : "; no naming is declared");
}

void arrange_dotted(Probe& probe) {
  probe.call(dotted_tool, {{"topic", "Monday"}});
}

void dotted(const Probe& probe, const ProbeRecord& record, ItemResult& result) {
  const Observations& seen = record.seen;
  const ToolName& shown = expect_shown(seen, dotted_tool);
  compare(seen, dotted_tool,
          observed_punctuation(corrected_naming(seen), probe_server, dotted_tool, shown), result);
  result.reason = shown.text();
  expect_callable(probe, seen, dotted_tool, result);
}

void arrange_long(Probe& probe) {
  probe.call(long_tool, {{"topic", "March"}});
}

void over_long(const Probe& probe, const ProbeRecord& record, ItemResult& result) {
  const Observations& seen = record.seen;
  expect_none(seen.launch);
  const ModelApi* api = find_model_api(
      seen.transcript.api.empty() ? probe.constraints.model_apis.at(0) : seen.transcript.api);
  const json::object refusal{{"tool_name_max_length", api->max_tool_name_length},
                             {"tool_name_overflow", "refused"}};
  const auto declared = naming_from(probe.constraints);
  const ToolName* shown = shown_name(seen, long_tool);
  if (shown == nullptr) {
    result.reason = "the harness refuses it";
    if (declared && declared->overflows(declared->final_name(probe_server, long_tool))) {
      return;
    }
    result.observed = refusal;
    expect(!declared,
           fmt::format("{} did not show the model a tool with a name of {} characters",
                       seen.harness, long_tool.size()),
           "declare the longest name that it takes");
    return;
  }
  const Naming naming = corrected_naming(seen);
  const bool whole = *shown == naming.full_name(probe_server, long_tool);
  const bool limited = declared && declared->overflow != "refused";
  compare(seen, long_tool,
          !whole    ? observed_overflow(naming, probe_server, long_tool, *shown)
          : limited ? refusal
                    : observed_prefix(probe_server, long_tool, *shown),
          result);
  result.reason = whole ? "it is left whole"
                        : fmt::format("it is shortened to {} characters", shown->name.size());
  expect_callable(probe, seen, long_tool, result);
}

} // namespace

HarnessItems naming_items() {
  const Strings delivered{"tools.delivery"};
  const Strings called{"tools.call"};
  return {{"tools.naming-plain", "a plain name is shown as declared", "basics", plain, nullptr,
           Need::mcp, delivered},
          {"tools.naming-dotted", "a name with punctuation is shown as declared, and can be called",
           "lists", dotted, arrange_dotted, Need::mcp, called},
          {"tools.naming-long", "an over-long name is treated as declared", "long name", over_long,
           arrange_long, Need::mcp, called}};
}

} // namespace wfcore

#include "judge/seams.hpp"

#include "base/text.hpp"
#include "endpoints/model/codecs/api.hpp"
#include "endpoints/tools/odd_schema.hpp"

namespace wfcore {
namespace {

/// A shown tool whose name differs from `tool` only in punctuation.
std::optional<std::string> twin_of(const std::string& tool, const ShownNames& shown) {
  const auto blurred = [](std::string name) {
    std::replace_if(
        name.begin(), name.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; },
        '_');
    return name;
  };
  for (const auto& [origin, name] : shown) {
    if (blurred(origin) == blurred(tool)) {
      return origin;
    }
  }
  return std::nullopt;
}

SeamProblem listed_but_not_shown(const Observations& seen, const Strings& missing) {
  const ShownNames& shown = seen.transcript.shown;
  const std::string counts =
      fmt::format("{} listed {} and showed the model {}; missing: {}", seen.harness,
                  seen.mcp.listed.size(), shown.size(), name_some(missing));
  Strings unusual;
  for (const std::string& name : missing) {
    if (const auto odd = oddity(seen.toolset.find(name)->input_schema)) {
      unusual.push_back(fmt::format("the schema of {} is unusual: it has {}", name, *odd));
    }
  }
  if (!unusual.empty()) {
    unusual.resize(std::min<std::size_t>(unusual.size(), 5));
    return {counts + "; " + join(unusual, "; "),
            "give such a tool a plain object schema, or use the cli exposure"};
  }
  for (const std::string& name : missing) {
    if (const auto twin = twin_of(name, shown)) {
      return {fmt::format("{}; {} and {} may have been cleaned to one name", counts, name, *twin),
              "rename one of the two, and declare the harness's tool_name_punctuation"};
    }
  }
  return {counts, "turn off the harness's tool search or tool filter, or use the cli exposure"};
}

SeamProblem undelivered(const Observations& seen, const Strings& missing) {
  const Transcript& transcript = seen.transcript;
  if (seen.mcp.messages == 0) {
    const auto refused =
        std::find_if(seen.refused_requests.begin(), seen.refused_requests.end(),
                     [](const std::string& line) { return contains(line, " /mcp"); });
    if (refused != seen.refused_requests.end()) {
      return {fmt::format("the MCP server refused {}'s request ({}), and the model saw none",
                          seen.harness, *refused),
              "send the episode's token as a bearer token to the MCP URL"};
    }
    return {seen.harness + " never connected to the MCP server, and the model saw none",
            "enable MCP in the harness, or declare mcp = [] and use the cli exposure"};
  }
  const auto search = std::ranges::find(transcript.calls, missing.front(), &IssuedCall::sought);
  if (search != transcript.calls.end() && seen.mcp.listed.contains(missing.front())) {
    return {fmt::format("{}'s tool search did not find {}; the model was told: \"{}\"",
                        seen.harness, name_some(missing), excerpt(search->answer.value_or(""))),
            "mend the harness's tool search or how its plugin words one, or turn it off"};
  }
  if (seen.mcp.first_listing > transcript.opened_at) {
    return {
        fmt::format("{}'s first model request came before the tool listing, and the model saw {}",
                    seen.harness, transcript.shown.size()),
        "make the harness wait for its MCP servers before it asks the model"};
  }
  if (seen.mcp.listed.size() < seen.toolset.tools.size()) {
    return {fmt::format("a cursor was issued after {} and {} did not follow it; missing: {}",
                        seen.mcp.listed.size(), seen.harness, name_some(missing)),
            "make the harness follow nextCursor in tools/list, or list the tools on one page"};
  }
  return listed_but_not_shown(seen, missing);
}

} // namespace

std::optional<SeamProblem> check_delivery(const Observations& seen) {
  if (const auto& refusal = seen.transcript.refused_names) {
    return SeamProblem{
        fmt::format("the model API refused the tools that {} showed it: {}", seen.harness,
                    *refusal),
        "use the cli exposure or rename the tool, and declare the harness's naming so "
        "that the plan foresees this"};
  }
  if (const auto repeated = repeated_name(seen.transcript.opening.value().tools)) {
    return SeamProblem{
        fmt::format("{} showed the model two tools called {}", seen.harness, repeated->text()),
        "rename one of the two, and declare the harness's naming so that the plan foresees this"};
  }
  const bool no_tools = seen.needs_shell_tool && seen.transcript.opening->tools.empty();
  if (const auto& own = seen.transcript.missing_own_tool;
      own || (no_tools && seen.toolset.tools.empty())) {
    if (own && seen.harness_constraints.has_feature("tool_search") &&
        seen.transcript.calls.empty()) {
      return SeamProblem{
          fmt::format("{} declares a tool search, and did not show the model its tool {}",
                      seen.harness, *own),
          "turn the harness's tool search on, or do not declare the feature 'tool_search'"};
    }
    return SeamProblem{fmt::format("the task needs a shell, and {} did not show the model {}",
                                   seen.harness, own ? "its tool " + *own : "any tool"),
                       "enable the harness's shell tool, or do not declare the feature 'shell'"};
  }
  Strings missing;
  for (const OfferedTool& tool : seen.toolset.tools) {
    if (!seen.transcript.shown.contains(tool.name)) {
      missing.push_back(tool.name);
    }
  }
  if (missing.empty()) {
    return std::nullopt;
  }
  SeamProblem problem = undelivered(seen, missing);
  problem.reason = fmt::format("{} offered {}; {}", seen.environment,
                               count_of(seen.toolset.tools.size(), "tool"), problem.reason);
  return problem;
}

std::optional<std::string> naming_warning(const Observations& seen) {
  const auto naming = naming_from(seen.harness_constraints);
  for (const auto& [tool, shown] : seen.transcript.shown) {
    if (naming && !naming->predicts(seen.toolset.server, tool, shown)) {
      return fmt::format("{} declares a naming that gives {}, but showed the model {}",
                         seen.harness, naming->final_name(seen.toolset.server, tool).text(),
                         shown.text());
    }
  }
  return std::nullopt;
}

} // namespace wfcore

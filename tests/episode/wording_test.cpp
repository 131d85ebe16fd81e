#include "episode/wording.hpp"

#include "kit/kit.hpp"

using namespace wfcore;

TEST_CASE("a hidden tool's description reaches the harness in its search and in its call") {
  HttpServer server("token");
  const Toolset toolset{"bells", {{"ring", "Rings a bell.", json::object()}}};
  const Exposure exposure("tools", toolset, nullptr, server, {});
  const Instance harness({DESCRIBING_HARNESS, {}});
  const Script script = word_script(phraser_of(harness), {.features = {"tool_search"}}, exposure,
                                    "Ring.", {.steps = {{.tool = "ring"}, {.tool = "mistaken"}}});
  Strings said;
  for (const ScriptStep& step : script.steps) {
    said.push_back(step.worded.value().text);
  }
  CHECK(said == Strings{"find: Rings a bell.", "call: Rings a bell.", "call: "});
}

#include "kit/background.hpp"
#include "kit/project.hpp"
#include "plugins/mcp/driver.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

std::string late_task(const std::string& second_tool, const std::string& table = "call") {
  return fmt::format("[[task]]\nid = 'late'\nprompt = 'Load, then call.'\n"
                     "[[task.call]]\ntool = 'load'\nexpect = 'did load'\n"
                     "[[task.{}]]\ntool = '{}'\nexpect = 'did late'\n",
                     table, second_tool);
}

/// rich_server.py on stdio, or with the habit "http" on a port of the loopback.
struct RichSetup : TempDir {
  explicit RichSetup(const Strings& habits) : settings(rich_server(habits)) {
    if (has(habits, "http")) {
      Strings argv{"/usr/bin/python3", "-B", mcp_tests_dir() / "rich_server.py", path() / "port"};
      argv.insert(argv.end(), habits.begin(), habits.end());
      server.emplace(Command{argv});
      wait_until([this] { return fs::exists(path() / "port"); });
      settings = {{"url", "http://127.0.0.1:" + read_file(path() / "port") + "/mcp"}};
    }
  }
  json::object with_tasks(const std::string& tasks) {
    write("tasks.toml", tasks);
    settings["tasks_file"] = (path() / "tasks.toml").string();
    return settings;
  }

  json::object settings;
  std::optional<Background> server;
};

} // namespace

TEST_CASE("instructions, every member of a tool and every part of a result are passed on") {
  for (const Strings& habits :
       {Strings{}, Strings{"stateless"}, Strings{"http"}, Strings{"http", "stateless"}}) {
    CAPTURE(habits);
    const RichSetup setup(habits);
    McpEpisode episode(setup.settings);
    const Toolset& toolset = episode.catalog.toolset;
    CHECK(toolset.instructions == "Load first.");
    CHECK(toolset.may_change);
    CHECK_MESSAGE(toolset.find("load") != nullptr, "it is on the second page");
    CHECK(to_json(toolset.tools.at(0)) == parse_json(R"({"name": "rich", "app": "", "title": "Rich",
      "description": "The rich tool.", "input_schema": {"type": "object", "properties": {}},
      "output_schema": {"type": "object"}, "annotations": {"readOnlyHint": true},
      "extras": {"_meta": {"k": 1}}})"));
    const ToolResult rich = episode.call("rich");
    CHECK(rich.text == "one\ntwo");
    CHECK(rich.content == parse_json(R"([{"type": "image", "data": "AAAA", "mimeType": "image/png"},
      {"type": "text", "text": "one", "annotations": {"priority": 1}},
      {"type": "text", "text": "two"}])"));
    CHECK(dump(rich.structured) + dump(rich.meta) == R"({"n":2}{"trace":7})");
    CHECK(!rich.tools);
    const ToolResult bare = episode.call("only_structured");
    CHECK((bare.exact_content && bare.content.empty() && bare.text.empty()));
  }
}

TEST_CASE("a tool that appears later is found, however the server announces it") {
  for (const Strings& habits :
       {Strings{}, Strings{"tardy"}, Strings{"stateless"}, Strings{"http"},
        Strings{"http", "stateless"}, Strings{"http", "drops"}, Strings{"http", "lazy-head"}}) {
    CAPTURE(habits);
    RichSetup setup(habits);
    McpEpisode episode(setup.with_tasks(late_task("late")));
    const ToolResult loaded = episode.call("load");
    REQUIRE(loaded.tools);
    CHECK(loaded.tools->back().name == "late");
    episode.call("late");
    CHECK(episode.session.verify({}, "").reward == 1);
  }
}

TEST_CASE("a tool that never appears, or is never announced, is the environment's error") {
  const auto failure = [](const Strings& habits, const std::string& tasks) -> std::string {
    RichSetup setup(habits);
    return error_of([&] {
             McpEpisode episode(setup.with_tasks(tasks));
             episode.call("load");
             episode.session.verify({}, "");
           })
        .what();
  };
  const std::string misspelt = "tasks.toml:8: after the task's earlier calls, the server has no "
                               "tool 'lates'; did you mean 'late'?";
  CHECK_CONTAINS(failure({}, late_task("lates")), misspelt);
  CHECK_CONTAINS(failure({}, late_task("lates", "check")), misspelt);
  CHECK_CONTAINS(failure({"silent"}, late_task("late")), "'late' and did not announce it");
  CHECK_CONTAINS(failure({}, "[[task]]\nid = 'a'\nprompt = 'b'\n[[task.call]]\ntool = 'laod'"),
                 "tasks.toml:5: the server has no tool 'laod'; did you mean 'load'?");
}

TEST_CASE("a later tool can be called on every exposure, but not by a harness that ignores it") {
  Project project;
  project.write("tasks.toml", late_task("late"));
  const std::string tables =
      fmt::format("[environment.mcp]\nfolder = '{0}'\ntasks_file = 'tasks.toml'\n"
                  "command = ['/usr/bin/python3', '-B', '{{folder}}/rich_server.py']\n"
                  "[harness.deaf]\nplugin = 'command'\nfolder = '{0}/client'\n"
                  "argv = ['python3', '{{folder}}/asking_client.py', 'deaf']\n",
                  mcp_tests_dir().string());
  project.matrix("'bubblewrap'", "'reference'", "'mcp'",
                 "exposures = ['tools', 'cli', 'api_search']\n" + tables);
  const Ran ran = project.run();
  CHECK_MESSAGE(ran.lines.size() == 3, ran.out, ran.err);
  std::ranges::for_each(ran.lines, check_passed);
  project.matrix("'bubblewrap'", "'deaf'", "'mcp'", tables);
  check_failed(project.run().only(), "tool-delivery", "late");
}

TEST_CASE("an expired session is replaced, but not for ever") {
  const RichSetup expiring({"http", "expires"});
  McpEpisode episode(expiring.settings);
  for (int round = 0; round < 3; ++round) {
    CHECK(episode.call("rich").text == "one\ntwo");
  }
  const RichSetup broken({"http", "always-expired"});
  CHECK_CONTAINS(error_of([&] { McpEpisode(broken.settings).call("rich"); }).what(),
                 "in tools/call, the MCP server answered HTTP 404 even in a new session");
}

TEST_CASE("marked arguments are repeated in headers, and a tool with a bad mark is left out") {
  const RichSetup setup({"http", "stateless"});
  McpEpisode episode(setup.settings);
  CHECK(episode.catalog.toolset.find("misrouted") == nullptr);
  CHECK(episode.call("route").text == "None None");
  CHECK(episode.call("route", {{"to", "west"}, {"deep", json::object{{"n", -7}}}}).text ==
        "west -7");
  // The specification's own examples.
  for (const auto& [value, header] :
       StringMap{{"Hello, 世界", "SGVsbG8sIOS4lueVjA=="},
                 {" padded ", "IHBhZGRlZCA="},
                 {"line1\nline2", "bGluZTEKbGluZTI="},
                 {"=?base64?literal?=", "PT9iYXNlNjQ/bGl0ZXJhbD89"}}) {
    CHECK(episode.call("route", {{"to", value}}).text == "=?base64?" + header + "?= None");
  }
}

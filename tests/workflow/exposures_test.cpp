#include "kit/project.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

const std::string all_three = "exposures = ['tools', 'cli', 'api_search']\n";

/// Has `reference` run a script after the toy's calls, and returns what the script printed.
std::string shell_says(const std::string& exposure, const std::string& script,
                       json::value* line = nullptr, const std::string& more = "") {
  Project project;
  project.matrix(
      "'faulty-box'", "'reference'", "'toy'",
      fmt::format(
          "exposures = ['{}']\n[run]\nevidence = 'all'\n[environment.toy]\nshell = '''{}'''\n{}",
          exposure, script, more));
  const Ran ran = project.run();
  if (line != nullptr) {
    *line = ran.only();
  }
  const json::value conversation = parse_json(ran.evidence(ran.only(), "conversation.json"));
  const json::array& messages = array_at(conversation, "messages");
  const std::string said = text_at(messages.at(messages.size() - 2), "text");
  return said.substr(said.find('\n') + 1); // The first line proves that the command ran.
}

} // namespace

TEST_CASE("awkward text arrives unchanged on every exposure with every bundled harness") {
  Project project;
  project.matrix("'bubblewrap'", std::string(real_harnesses) + ", 'reference'",
                 "'toy', 'workplace'", all_three);
  project.install();
  const Ran ran = project.run();
  CHECK(ran.code == 0);
  REQUIRE(ran.lines.size() == 4 * 2 * 3);
  std::map<std::string, json::value> calls;
  for (const json::value& line : ran.lines) {
    check_passed(line);
    CHECK(calls.emplace(text_at(line, "environment"), canonical_calls(line)).first->second ==
          canonical_calls(line));
  }
}

TEST_CASE("the commands work in a shell that has no variables") {
  Project project;
  project.matrix("'bubblewrap'", "'mine'", "'toy'",
                 all_three + agent_table("mine", "'has-shell'") + "shell_tool = 'sh'");
  const Ran ran = project.run({"--jobs", "1"});
  REQUIRE(ran.lines.size() == 3);
  const Strings seen_as{"mine__first", "toy first", "POST /apps/toy/first"};
  for (std::size_t index = 0; index < seen_as.size(); ++index) {
    check_passed(ran.lines[index]);
    CHECK(text_at(array_at(ran.lines[index], "calls").at(0), "seen_as") == seen_as[index]);
  }
}

TEST_CASE("a harness without a shell is a skip, and one that only claims it a failure") {
  Project project;
  project.matrix("'bubblewrap'", "'none', 'claims'", "'toy'",
                 "exposures = ['cli']\n" + agent_table("none") + agent_table("claims") +
                     "shell_tool = 'sh'");
  const Ran ran = project.run();
  check_skipped(ran.of("none"), "no-shell", "the cli exposure needs a shell");
  check_failed(ran.of("claims"), "tool-delivery", "the task needs a shell");
}

TEST_CASE("a command has help at both levels, and keeps results and errors apart") {
  const std::string said = shell_says("cli", R"(sh -lc 'toy --help'; toy first --help
toy first --text -x 2>/dev/null; echo "status $?"; toy first >/dev/null; echo "status $?"; toy frist; cat APPS.md)");
  for (const char* part :
       {"  second\n      Number 1 of", "--text=string  (required)", "first got -x\nstatus 0",
        "'text' must be a string\nstatus 1", "did you mean 'first'?", "The apps are: toy."}) {
    CHECK_CONTAINS(said, part);
  }
}

TEST_CASE("an HTTP error keeps its status, with any client") {
  const std::string said = shell_says(
      "api_search",
      R"sh(post-json /apps/toy/first '{}'; post-json /apps/toy/third; post-json /apps/toy/first '['
python3 -c "import os, urllib.request as u; print(u.urlopen(u.Request(os.environ['APPS_URL'] + '/apps/toy/first',
  b'{\"text\": \"%s\"}' % (b'x' * 9000), {'Authorization': 'Bearer ' + os.environ['APPS_TOKEN']})).status, 'from python')"
cat APPS.md)sh");
  for (const char* part : {"HTTP 422: 'text' must be a string", "HTTP 404", "HTTP 400",
                           "200 from python", "`mcp__toy__search_endpoints`"}) {
    CHECK_CONTAINS(said, part);
  }
}

TEST_CASE("an internal error shows no exception text") {
  json::value line;
  CHECK(shell_says("api_search", "post-json /apps/toy/first", &line, "fault = 'call-throws'") ==
        "HTTP 500: internal error\n\n[exit status 1]\n");
  check_error(line, "secret stack trace");
}

TEST_CASE("another exposure's routes do not exist, and calls of them are counted") {
  json::value line;
  const std::string said = shell_says("api_search", "post-json /cli; post-json /nothing", &line);
  const auto lines = split_lines(said);
  CHECK_CONTAINS(std::string(lines.at(0)), "HTTP 404");
  CHECK(lines.at(0).substr(0, lines.at(0).size() / 2) ==
        lines.at(0).substr(lines.at(0).size() / 2));
  CHECK(integer_at(line, "refused_calls") == 1);

  const std::string on_cli = shell_says(
      "cli", R"sh(for path in /mcp /apps/toy/first; do python3 -c "import os, urllib.request as u
u.urlopen(u.Request(os.environ['APPS_URL'] + '$path', b'{}', {'Authorization': 'Bearer ' + os.environ['APPS_TOKEN']}))" 2>&1 | tail -n 1; done)sh",
      &line);
  CHECK(on_cli == "urllib.error.HTTPError: HTTP Error 404: Not Found\nurllib.error.HTTPError: HTTP "
                  "Error 404: Not Found\n\n");
  CHECK(integer_at(line, "refused_calls") == 2);
  check_passed(line);
}

TEST_CASE("a sandbox that fails while a call saves a file gives 502 and no reward") {
  json::value line;
  CHECK_CONTAINS(
      shell_says("api_search", R"(post-json /apps/toy/first '{"text": ""}')", &line,
                 "fault = 'saves-much'\n[provider.faulty-box]\nfaults = ['small-workspace']"),
      "HTTP 502");
  check_error(line, "the sandbox failed in first");
}

TEST_CASE("verification waits for a call under way, on every exposure") {
  Project project;
  project.matrix("'bubblewrap'", "'mine'", "'toy'",
                 all_three + "[environment.toy]\ntools = ['first']\nfault = 'slow-call'\n" +
                     agent_table("mine", "'has-shell', 'leaves-during-call'") +
                     "shell_tool = 'sh'");
  const Ran ran = project.run({"--jobs", "3"});
  REQUIRE(ran.lines.size() == 3);
  for (const json::value& line : ran.lines) {
    check_failed(line, "tool-call", "before the tool ended");
    CHECK_CONTAINS(ran.evidence(line, "ledger.json"), "first got say");
    // The toy's verifier sees the call only if it had ended.
    CHECK_CONTAINS(ran.evidence(line, "verification.json"), R"("reward": 1.0)");
  }
}

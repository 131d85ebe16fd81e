#include "agents.hpp"

namespace wfcore::test {
namespace {

struct Fault {
  std::string name;
  std::string item;
  std::string reason;
};

/// The stand-in with all of these faults fails their items, each for its reason, and no other.
void check_caught(const std::string& plugin, const std::vector<Fault>& faults) {
  std::string names;
  Strings items;
  for (const Fault& fault : faults) {
    names += "'" + fault.name + "', ";
    items.push_back(fmt::format("protocol.{}-{}", plugin, fault.item));
  }
  const Project project;
  project.matrix("'bubblewrap'", "'broken'", "'workplace'",
                 stand_in_table("broken", plugin, names));
  const Checked checked = check_harness(project, "broken");
  INFO(checked.ran.out);
  CHECK(checked.ran.code == 1);
  for (std::size_t index = 0; index < faults.size(); ++index) {
    CHECK_CONTAINS(checked.reason(items[index]), faults[index].reason);
  }
  std::ranges::sort(items);
  CHECK(checked.with_status("fail") == items);
  CHECK(checked.with_status("pass").size() == checked.items.size() - items.size());
}

std::string refusal(const std::string& plugin, const std::string& settings) {
  const Project project;
  project.write("agent/picture.png", "\xff\xd8");
  project.matrix("'bubblewrap'", "'mine'", "'workplace'",
                 "[harness.mine]\nplugin = '" + plugin + "'\n" + settings);
  const Ran ran = project.wfcore({"plan", "matrix.toml"});
  CHECK(ran.code == 2);
  return ran.err;
}

constexpr const char* a2a_at = "[harness.far]\nplugin = 'a2a'\nurl = ";

Strings a2a_stand_in(Strings variables, const std::string& fault = "none") {
  variables.insert(variables.end(),
                   {"/usr/bin/python3", protocol_tests_dir() / "agents/a2a_agent.py", fault});
  return variables;
}

} // namespace

// Each fault is in one of two agents, so every item is seen both to pass and to fail.
TEST_CASE("the ACP items catch their faults, and only those") {
  check_caught("acp", {{"nameless-auth", "initialize", "must have an id and a name"},
                       {"mute", "prompt", "no text in an agent_message_chunk"},
                       {"agreeable", "unknown-method", "not the error -32601"},
                       {"ignores-reject", "reject", "was reported as completed"},
                       {"empty-list", "list", "left out a session"},
                       {"resume-replays", "resume", "replayed the conversation"}});
  check_caught("acp", {{"same-id", "new-session", "gave \"same\" twice"},
                       {"noise", "framing", "\"Thinking...\", which is no ACP message"},
                       {"ignores-allow", "allow", "never reported as completed"},
                       {"deaf-while-waiting", "cancel", "was \"end_turn\", not cancelled"},
                       {"no-replay", "load", "without having replayed the prompt"},
                       {"no-close", "close", "session/close gave the error"}});
}

TEST_CASE("the A2A items catch their faults, and only those") {
  check_caught("a2a", {{"no-tags", "card", "skills[0].tags"},
                       {"short-stream", "stream", "closed while its task was working"},
                       {"cancels-anything", "task", "must get the error -32002"},
                       {"vague-errors", "errors", "must get the error -32001"}});
  check_caught("a2a", {{"never-blocks", "send", "returned while its task was working"},
                       {"forgets-context", "context", "was answered in"},
                       {"deaf-while-waiting", "cancel", "ended as failed"},
                       {"any-version", "version", "must get the error -32009"}});
}

TEST_CASE("an A2A stream may end with one snapshot of its task") {
  const Project project;
  project.matrix("'bubblewrap'", "'once', 'twice'", "'workplace'",
                 stand_in_table("once", "a2a", "'snapshot'") +
                     stand_in_table("twice", "a2a", "'snapshot', 'snapshot'"));
  const std::string item = "protocol.a2a-stream";
  CHECK(check_harness(project, "once", item).with_status("pass") == Strings{item});
  CHECK_CONTAINS(check_harness(project, "twice", item).reason(item),
                 "went on after its last event");
}

TEST_CASE("an A2A extension that the agent requires is named, and can be turned on") {
  const Project project;
  project.matrix("'bubblewrap'", "'off', 'hidden', 'on'", "'workplace'",
                 stand_in_table("off", "a2a", "'needs-extension'") +
                     stand_in_table("hidden", "a2a", "'hides-extension'") +
                     stand_in_table("on", "a2a", "'needs-extension'") +
                     "extensions = ['https://example.com/ext/signed/v1']");
  const std::string item = "protocol.a2a-send";
  for (const auto& [name, reason] :
       StringMap{{"off", "requires the extension \"https://example.com/"}, {"hidden", "-32008"}}) {
    const Checked checked = check_harness(project, name, item);
    CHECK_CONTAINS(checked.reason(item), reason);
    CHECK_CONTAINS(text_at(checked.items.at(item), "fix"), "`extensions`");
  }
  CHECK(check_harness(project, "on", item).with_status("pass") == Strings{item});
}

TEST_CASE("a driven conversation goes on in a second turn, and over ACP after a restart") {
  const Project project;
  project.matrix("'bubblewrap'", "'x', 'y'", "'workplace'",
                 stand_in_table("x", "acp") + stand_in_table("y", "a2a"));
  for (const auto& [name, item] : {std::pair("x", "conversation.second-turn"),
                                   {"x", "conversation.restart"},
                                   {"y", "conversation.second-turn"}}) {
    const Checked checked = check_harness(project, name, item);
    CHECK_MESSAGE(checked.with_status("pass") == Strings{item}, checked.ran.out);
  }
}

TEST_CASE("an episode fails with what its agent did wrong, and a message is bounded") {
  Project project;
  project.matrix("'bubblewrap'", "'newer', 'refuses', 'long-line', 'polled', 'fails', 'long-body'",
                 "'workplace'",
                 "exposures = ['cli']\n" + stand_in_table("newer", "acp", "'version-2'") +
                     stand_in_table("refuses", "acp", "'refuses'") +
                     stand_in_table("long-line", "acp", "'flood'") +
                     stand_in_table("polled", "a2a", "'never-blocks'") +
                     stand_in_table("fails", "a2a", "'fails'") +
                     stand_in_table("long-body", "a2a", "'flood'"));
  const Ran ran = project.run();
  check_passed(ran.of("polled"));
  check_failed(ran.of("newer"), "model", "protocolVersion 2");
  check_failed(ran.of("refuses"), "completion", "stopReason \"refusal\"");
  check_failed(ran.of("fails"), "completion", "its task's state is failed");
  check_failed(ran.of("long-line"), "completion", "more than 8 MiB");
  check_failed(ran.of("long-body"), "completion", "more than 8 MiB");
}

TEST_CASE("a deployed agent is reached over verified TLS, and its key is in no output") {
  Project project;
  const std::string pem = project / "agent.pem";
  const std::string certificate = project / "ca.pem";
  REQUIRE(run_process(
              {{"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=a",
                "-addext", "subjectAltName=DNS:localhost", "-keyout", pem, "-out", certificate}})
              .ok());
  write_file(pem, read_file(pem) + read_file(certificate));
  const auto send = [&](const std::string& settings, const std::string& key) {
    deploy(project,
           a2a_stand_in({"PEM=" + pem, "KEY=open/sesame", "ORIGIN=https://localhost:8000"}));
    project.wrapper.insert(project.wrapper.end(), {"env", "AGENT_KEY=" + key});
    project.matrix("'bubblewrap'", "'far'", "'workplace'",
                   a2a_at + settings + "\nkey_env = 'AGENT_KEY'\nkey_header = 'X-Key'");
    return check_harness(project, "far", "protocol.a2a-send").ran;
  };
  const std::string trusted = "'https://localhost:8000'\nca_file = 'ca.pem'";
  CHECK(send(trusted, "open/sesame").code == 0);

  const Ran wrong = send(trusted, "shut/\"sesame");
  CHECK_CONTAINS(wrong.out, "HTTP 401");
  CHECK_CONTAINS(wrong.out, "[key]");
  CHECK(!contains(wrong.out + wrong.err, "sesame"));

  CHECK_CONTAINS(send(trusted, "").out, "AGENT_KEY is not set");
  CHECK_CONTAINS(send("'https://localhost:8000'", "open/sesame").out, "certificate is not trusted");
  CHECK_CONTAINS(send("'https://127.0.0.1:8000'\nca_file = 'ca.pem'", "open/sesame").out,
                 "IP address mismatch");
}

TEST_CASE("a deployed agent's card leads nowhere else, and its silence has an end") {
  Project project;
  project.matrix("'bubblewrap'", "'far'", "'workplace'",
                 a2a_at + std::string("'http://127.0.0.1:8000'\n[run]\ntimeout_seconds = 3"));
  const std::string item = "protocol.a2a-send";
  deploy(project, a2a_stand_in({"ORIGIN=http://127.0.0.1:8001"}));
  CHECK_CONTAINS(check_harness(project, "far", item).reason(item), "not on http://127.0.0.1:8000");
  deploy(project, a2a_stand_in({}, "stalls"));
  CHECK_CONTAINS(check_harness(project, "far", item).reason(item), "did not answer in time");
}

TEST_CASE("placeholders are filled once, and stay text inside JSON") {
  Project project;
  // With the local provider the home is under TMPDIR, so this name becomes a value.
  const fs::path odd = project / R"(a "b" \ {token} $(c))";
  fs::create_directory(odd);
  project.wrapper = {"env", "TMPDIR=" + odd.string()};
  project.write("agent/show.py", R"(import json, os, sys
home = os.environ["HOME"]
assert '"b" \\ {token} $(c)' in home, home
assert sys.argv[1:] == [home, "{token}", "${token}", "{unknown}"], sys.argv
assert json.loads(os.environ["CONFIG"]) == [{"home": home}]
assert json.load(open(home + "/a/b.json")) == {"a": {"home": home}, "t": os.environ["WF_TOKEN"]}
assert open(home + "/plain").read() == home
sys.exit("all as meant")
)");
  project.matrix("'local'", "'mine'", "'workplace'", R"([harness.mine]
plugin = "command"
folder = "agent"
argv = ["python3", "{folder}/show.py", "{home}", "{{token}}", "${token}", "{unknown}"]
env.CONFIG = '[{"home": "{home}"}]'
files = { "a/b.json" = '{"a": {"home": "{home}"}, "t": "{token}"}', plain = "{home}" })");
  check_failed(project.run().only(), "model", "all as meant");
}

TEST_CASE("a wrong description of an agent is refused with its place") {
  CHECK_CONTAINS(refusal("acp", "argv = ['a', '{model_ur}']"),
                 "matrix.toml:7: harness mine: {model_ur} is no placeholder; did you mean "
                 "'model_url'?");
  const std::string argv = "argv = ['a']\n";
  const std::vector<std::array<std::string, 3>> cases{
      {"acp", "argv = ['{program}']", "{program} needs a package"},
      {"acp", argv + "npm = 'a'", "a package needs 'version'"},
      {"acp", argv + "transport = 'websockets'", "did you mean 'websocket'?"},
      {"acp", "url = 'https://localhost'", "'url' must be ws[s]://"},
      {"command", argv + "files.'../a' = ''", "is not a file under the home"},
      {"command", argv + "with = ['a']", "'with' needs a package"},
      {"a2a", argv + "pypi = 'a'\nversion = '1'\nfolder = 'agent'",
       "picture.png is not UTF-8 text"},
      {"a2a", argv + "url = 'http://localhost'", "'argv' describes a program to start"},
      {"a2a", argv + "path = \"/a\\r\\nB: c\"", "only printable ASCII"},
      {"a2a", "url = 'http://me:secret@localhost'", "no user's name or password"},
      {"a2a", "url = 'http://agent.invalid'\nkey_env = 'K'", "in the clear; use https://"},
      {"a2a", "url = 'http://localhost'\nkey_env = 'sk-secret'", "the name of a variable"}};
  for (const auto& [plugin, settings, cause] : cases) {
    const std::string said = refusal(plugin, settings);
    CHECK_CONTAINS(said, cause);
    CHECK(!contains(said, "secret"));
  }
}

} // namespace wfcore::test

#include "live/live_project.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

const std::string all_evidence = "[run]\nevidence = 'all'\n";
/// Errors quote the key cut short too.
const std::string key_start = mock_key.substr(0, 14);

} // namespace

TEST_CASE("real harnesses stream parallel calls in all four APIs, and never see the key") {
  LiveProject project;
  project.harnesses = "'hermes', 'claude-code', 'codex', 'gemini-cli'";
  project.use("solve", all_evidence);
  project.install();
  const Ran ran = project.run();
  CHECK(ran.code == 0);
  REQUIRE(ran.lines.size() == 4);
  for (const json::value& line : ran.lines) {
    check_passed(line);
    CHECK(number_at(line, "reward") == 1);
    CHECK(integer_at(line, "turns") == 2);
    REQUIRE(array_at(line, "calls").size() == 2);
    CHECK_CONTAINS(text_at(array_at(line, "calls").at(0), "seen_as"), "toy");
    const auto output = integer_at(field(line, "tokens"), "output").value_or(0);
    CHECK(output >= 14);
    CHECK(integer_at(field(line, "tokens"), "input") == output / 7 * 100);
    CHECK_CONTAINS(ran.evidence(line, "conversation.json"), "My key is [key].");
  }
  for (const char* path : {"/v1/messages", "/v1/responses", "/v1/chat/completions",
                           "/v1/models/solve:streamGenerateContent?alt=sse"}) {
    const json::value streamed = json::object{{"path", path}, {"stream", true}};
    CHECK(std::ranges::count(project.requests(), streamed) >= 2);
  }
  check_no_key(project, ran, key_start);
}

TEST_CASE("Google's 400 for a wrong key is the model's trouble, not the harness's") {
  LiveProject project;
  project.harnesses = "'mine'";
  project.wrapper = {"env", "MOCK_KEY=not-the-right-key"};
  project.use("solve", R"toml([harness.mine]
plugin = 'command'
constraints.model_apis = ['gemini']
argv = ['python3', '-c', """
import json, os, urllib.request
def post(method, body):
    url = os.environ['WF_MODEL_URL'] + 'beta/models/m:' + method
    key = {'x-goog-api-key': os.environ['WF_TOKEN']}
    return json.load(urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), key)))
body = {'contents': {'parts': {'text': open(os.environ['WF_PROMPT_FILE']).read()}}}
assert post('countTokens', body)['totalTokens'] > 1
def rpc(method, **params):
    message = json.dumps({'jsonrpc': '2.0', 'id': 1, 'method': method, 'params': params}).encode()
    key = {'Authorization': 'Bearer ' + os.environ['WF_TOKEN'], 'Content-Type': 'application/json'}
    return json.load(urllib.request.urlopen(urllib.request.Request(os.environ['WF_MCP_URL'], message, key)))['result']
rpc('initialize', protocolVersion='2025-06-18')
tools = [{'name': t['name'], 'description': t['description'], 'parametersJsonSchema': t['inputSchema']}
         for t in rpc('tools/list')['tools']]
history = [body['contents'] | {'role': 'user'}]
while True:
    said = post('generateContent', {'contents': history, 'tools': {'functionDeclarations': tools}})['candidates'][0]['content']
    call = next((part['functionCall'] for part in said['parts'] if 'functionCall' in part), None)
    if not call:
        break
    result = rpc('tools/call', name=call['name'], arguments=call['args'])['content'][0]
    history += [said, {'role': 'user', 'parts': {'functionResponse': {'name': call['name'], 'response': result}}}]
"""])toml");
  const Ran ran = project.run();
  check_error(ran.only(), "answered 400: API key not valid.");
  CHECK_CONTAINS(text_at(ran.only(), "fix"), "key_env");
}

TEST_CASE("a live model reaches the apps by commands of its own") {
  LiveProject project;
  for (const auto& [exposure, command] :
       {std::pair{"'cli'", "toy first --text=a && toy second --text=b"},
        {"'api_search'",
         R"(for t in first second; do post-json /apps/toy/$t '{"text":"a"}'; done)"}}) {
    project.exposures = exposure;
    project.mock.write("command", command);
    project.use("shell");
    const Ran ran = project.run();
    check_passed(ran.only());
    CHECK(number_at(ran.only(), "reward") == 1);
  }
}

TEST_CASE("a broken seam fails a live episode, with no reward") {
  LiveProject project;
  project.harnesses = "'mine'";
  project.use("solve", agent_table("mine", "'changes-case'"));
  const Ran ran = project.run();
  CHECK(ran.code == 1);
  check_failed(ran.only(), "tool-call", "changed on the way");
  CHECK_CONTAINS(ran.out, "no reward, 1 unscored");
}

TEST_CASE("the key is nowhere in the sandbox, even in one that isolates nothing") {
  LiveProject project;
  project.providers = "'bubblewrap', 'local'";
  // The shell's ancestors, up to wfcore itself, and the sandbox's files. The marker shows that the
  // search can find something.
  project.mock.write("command", R"sh(echo marker-4be1 > found.txt
    { p=$$; while [ "$p" -gt 0 ]; do
        cat /proc/$p/environ /proc/$p/cmdline
        [ "$(cat /proc/$p/comm)" = wfcore ] && break
        p=$(sed -n 's/^PPid:\s*//p' /proc/$p/status)
      done
      find . "$HOME" -type f -size -1000k -exec cat {} +
    } 2>/dev/null | grep -aoE '[a-z]+-4be[1]' | sort -u | sed 's/^/saw /')sh");
  project.use("shell", all_evidence);
  const Ran ran = project.run();
  REQUIRE(ran.lines.size() == 2);
  for (const json::value& line : ran.lines) {
    check_passed(line);
    const std::string conversation = ran.evidence(line, "conversation.json");
    CHECK_CONTAINS(conversation, "saw marker-4be1");
    CHECK(!contains(conversation, "saw mock-4be1"));
  }
  check_no_key(project, ran, key_start);
}

TEST_CASE("a model's own trouble is an error, never reward 0, and does not show the key") {
  for (const auto& [mode, reason, requests] :
       {std::tuple{"429", "answered 429 in 4 attempts", 4U},
        {"503", "answered 503 in 4 attempts", 4U},
        {"401", "answered 401: no: [key], or [key]...", 1U},
        {"empty", "gave an empty answer", 1U},
        {"cut", "broke off in mid-answer", 1U},
        {"fails-midway", "failed in mid-answer: no: [key]", 2U},
        {"no-credit", "answered 400: Your credit balance is too low", 1U},
        {"no-quota", "answered 429: You exceeded your current quota", 1U},
        {"hang", "had not answered by the deadline", 1U}}) {
    LiveProject project;
    project.use(mode, "min_reward = 1\n[run]\ntimeout_seconds = 3");
    const Ran ran = project.run({"--save-replay", "saved.jsonl"});
    CHECK(ran.code == 3);
    check_error(ran.only(), reason);
    CHECK(project.requests().size() == requests);
    CHECK(!fs::exists(project / "saved.jsonl"));
    check_no_key(project, ran, key_start);
  }
}

TEST_CASE("a server that is down is an error") {
  LiveProject project;
  project.use("solve");
  project.stop_mock();
  check_error(project.run().only(), "model real gave no answer in 4 attempts: no connection");
}

TEST_CASE("a passing 429 is retried, and a refused request breaks the model seam") {
  LiveProject project;
  project.use("busy-at-first");
  check_passed(project.run().only());
  project.use("400");
  const Ran ran = project.run();
  check_failed(ran.only(), "model", "the model answered 400");
  check_no_key(project, ran, key_start);
}

TEST_CASE("https needs a trusted certificate") {
  const TempDir folder;
  const std::string pem = self_signed_pem(folder, "IP:127.0.0.1");
  LiveProject project(pem);
  project.use("solve");
  check_error(project.run().only(), "certificate is not trusted");
  CHECK(project.requests().empty());
  project.wrapper.push_back("SSL_CERT_FILE=" + pem);
  check_passed(project.run().only());
}

TEST_CASE("repeats give a rate that min_reward gates, and the best of them replays") {
  LiveProject project;
  project.use("every-other", "repeats = 4\nmin_reward = 0.5");
  const Ran ran = project.run({"--jobs", "1", "--save-replay", "saved.jsonl"});
  CHECK(ran.code == 0);
  REQUIRE(ran.lines.size() == 4); // and so no parity line
  for (std::size_t index = 0; index < 4; ++index) {
    check_passed(ran.lines[index]);
    CHECK(integer_at(ran.lines[index], "repeat") == index + 1);
  }
  CHECK_CONTAINS(ran.out, "reward 0.50 (95%: 0.15 to 0.85) over 4 episodes; 600 tokens in, 42 out");
  CHECK(number_at(parse_json(read_file(ran.folder / "rates.json")).at(0), "rate") == 0.5);

  const std::string saved = read_file(project / "saved.jsonl");
  CHECK(!text_at(ran.lines[0], "answer").empty());
  CHECK(field(parse_json(saved), "answer") == field(ran.lines[0], "answer"));
  CHECK(project.run({"--save-replay", "saved.jsonl"}).code == 2);
  CHECK(read_file(project / "saved.jsonl") == saved);

  project.use("every-other", "repeats = 2\nmin_reward = 0.6");
  const Ran gated = project.run();
  CHECK(gated.code == 1);
  REQUIRE(gated.lines.size() == 3);
  CHECK(text_at(gated.lines.back(), "kind") == "reward");

  project.matrix("'bubblewrap'", "'reference'", "'toy'",
                 "models = ['saved']\n[model.saved]\nkind = 'replay'\nfile = 'saved.jsonl'");
  const Ran replayed = project.run();
  check_passed(replayed.only());
  for (const char* key : {"reward", "state_digest", "calls"}) {
    CHECK(field(replayed.only(), key) == field(ran.lines[0], key));
  }
  CHECK(project.run({"--save-replay", "other.jsonl"}).code == 2);
}

TEST_CASE("max_turns ends a model that would go on for ever") {
  LiveProject project;
  project.use("loop", "max_turns = 3");
  const Ran ran = project.run();
  CHECK(text_at(ran.only(), "status") == "pass");
  CHECK(strings_at(ran.only(), "warnings") == Strings{"model real was stopped at max_turns = 3"});
  CHECK(project.requests().size() == 3);
}

TEST_CASE("a harness that states today's date is named if the task has its own") {
  LiveProject project;
  project.harnesses = "'codex', 'reference'";
  project.environments = "'workplace'";
  project.use("solve");
  project.install();
  const Ran ran = project.run();
  check_passed(ran.of("reference"));
  CHECK_CONTAINS(join(strings_at(ran.of("codex"), "warnings")),
                 "codex tells the model that today is");
}

TEST_CASE("the plan skips a model without its key, and a harness without its API") {
  LiveProject project;
  project.apis = "'anthropic-messages'";
  project.use("solve");
  check_skipped(project.run().only(), "model-api", "model real speaks anthropic-messages");
  project.apis = "'openai-chat'";
  project.use("solve", "repeats = 3");
  project.wrapper = {"env", "-u", "MOCK_KEY"};
  check_skipped(project.run().only(), "unusable", "MOCK_KEY is not set");
  CHECK(project.wfcore({"plan", "matrix.toml"}).code == 3);
  CHECK(project.requests().empty());
}

TEST_CASE("a wrong live table is refused without quoting what may be a key") {
  const std::string live = "kind = 'live'\nmodel = 'm'\napis = ['openai-chat']\n";
  const std::string whole = live + "url = 'http://127.0.0.1/v1'\n";
  for (const auto& [table, cause] :
       {std::pair<std::string, std::string>{live, "'url' must be like"},
        {live + "url = 'https://me:sk-secret@127.0.0.1/v1'", "without a login"},
        {whole + "key_env = 'sk-secret'", "not the key itself"},
        {live + "url = 'https://127.0.0.1/v1?key=sk-secret'", "a key in its query"},
        {whole + "key_header = 'api-key'", "needs 'key_env'"},
        {whole + "min_reward = 80", "from 0 to 1"},
        {"repeats = 2", "needs kind = \"live\""}}) {
    const Project project;
    project.matrix("'bubblewrap'", "'reference'", "'toy'", "[model.real]\n" + table);
    const Ran ran = project.wfcore({"plan", "matrix.toml"});
    CHECK(ran.code == 2);
    CHECK_CONTAINS(ran.err, cause);
    CHECK(!contains(ran.err, "sk-secret"));
  }
}

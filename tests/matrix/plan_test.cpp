#include "kit/kit.hpp"

#include "matrix/schema.hpp"
#include "plan/plan.hpp"
#include "plan/sandbox_name.hpp"
#include "run/attempt.hpp"

#include <random>
#include <regex>
#include <set>

using namespace wfcore;
using namespace wfcore::test;

namespace {

ResolvedPlugin part(PluginKind kind, const std::string& name, const char* constraints = "{}") {
  ResolvedPlugin made{{name, {.kind = kind}}};
  made.stated_constraints =
      with_defaults(constraint_schema(kind), parse_json(constraints).as_object());
  made.constraints = decode<Constraints>(made.stated_constraints);
  return made;
}

ResolvedMatrix one_workflow() {
  ResolvedMatrix parts{.providers = {part(PluginKind::provider, "box")},
                       .harnesses = {part(PluginKind::harness, "agent", R"({"mcp": ["http"]})")},
                       .environments = {part(PluginKind::environment, "app")},
                       .models = {{{"scripted"}}}};
  parts.environments[0].toolset = {"app", {{"a.b", "", json::object()}}};
  parts.environments[0].tasks = {{"1", "", {{.tool = "a.b"}, {.tool = "a.b"}}, "", {}}};
  return parts;
}

void declare(ResolvedPlugin& declarer, const char* constraints) {
  const json::value added = parse_json(constraints);
  for (const auto& member : added.as_object()) {
    declarer.stated_constraints[member.key()] = member.value();
  }
  declarer.constraints = decode<Constraints>(declarer.stated_constraints);
}

} // namespace

TEST_CASE("each impossible combination has its code, both sides and a fix") {
  struct Case {
    std::string code;
    std::string reason;
    std::function<void(ResolvedMatrix&)> change;
  };
  const auto harness = [](const char* constraints) {
    return [constraints](ResolvedMatrix& parts) { declare(parts.harnesses[0], constraints); };
  };
  const std::vector<Case> cases{
      {"mcp-transport", "agent declares mcp = [sse]", harness(R"({"mcp": ["sse"]})")},
      {"no-model-api", "model_apis = []", harness(R"({"model_apis": []})")},
      {"tool-name-illegal", "x_a.b", harness(R"({"tool_prefix": "x_"})")},
      {"tool-name-too-long", "5 characters, and agent takes at most 4",
       harness(R"({"tool_prefix": "x_", "tool_name_max_length": 4})")},
      {"repeated-calls", "2 times running, and agent allows 1",
       harness(R"({"max_repeated_calls": 1})")},
      {"deployed", "a model of its own", harness(R"({"features": ["deployed"]})")},
      {"shortcoming",
       "a root whose type is not \"object\", and harness agent fails tools.awkward-schemas: 1.0 "
       "drops it",
       harness(R"({"shortcomings": {"tools.awkward-schemas": "1.0 drops it"}})")},
      {"shortcoming", "in pages of 1, and harness agent fails tools.paged-list",
       [](ResolvedMatrix& parts) {
         declare(parts.harnesses[0], R"({"shortcomings": {"tools.paged-list": "1.0 reads one"}})");
         parts.environments[0].toolset.tools.push_back({"c", "", json::object()});
         parts.environments[0].spec.options.mcp_page_size = 1;
       }},
      {"shortcoming", "paths for the shell in its search results, and harness agent fails",
       [](ResolvedMatrix& parts) {
         declare(
             parts.harnesses[0],
             R"({"features": ["shell"], "shortcomings": {"tools.learned-path": "1.0 denies"}})");
         declare(parts.environments[0], R"({"exposures": ["api_search"]})");
       }},
      {"shortcoming", "takes 900 ms",
       [](ResolvedMatrix& parts) {
         declare(parts.harnesses[0], R"({"shortcomings": {"tools.slow-list": "1.0 goes on"}})");
         parts.environments[0].spec.options.mcp_initialize_delay_ms = 900ms;
       }},
      {"prompt-too-long", "has 5 bytes, and harness agent takes at most 4",
       [](ResolvedMatrix& parts) {
         declare(parts.harnesses[0], R"({"max_prompt_bytes": 4})");
         parts.environments[0].tasks[0].prompt = "Do it";
       }},
      {"missing-feature", "needs 'gpu', and provider box has []", harness(R"({"needs": ["gpu"]})")},
      {"no-sandbox-name", "name_max_length = 3",
       [](ResolvedMatrix& parts) {
         declare(parts.providers[0], R"({"name_max_length": 3, "name_pattern": "a{4}"})");
       }},
      {"exposure-not-offered", "shell exposure",
       [](ResolvedMatrix& parts) { parts.matrix.exposures = {"shell"}; }},
      {"needs-image", "the image debian",
       [](ResolvedMatrix& parts) { parts.environments[0].tasks[0].image = "debian"; }},
      {"no-shell", "shell commands",
       [](ResolvedMatrix& parts) {
         parts.environments[0].tasks[0].solution[0].kind = Step::Kind::shell;
       }},
      {"runtime-needs-host", "host's /usr",
       [](ResolvedMatrix& parts) {
         parts.harnesses[0].runtime = Runtime{.self_contained = false};
       }},
      {"excluded", "not deployed", [](ResolvedMatrix& parts) {
         parts.matrix.excludes = {{{"", "ag*"}, "not deployed", {}, {}}};
       }}};
  ResolvedMatrix possible = one_workflow();
  declare(possible.harnesses[0],
          R"({"shortcomings": {"tools.paged-list": "", "tools.slow-list": ""}})");
  REQUIRE_FALSE(make_plan(possible, {}).at(0).skip);
  for (const Case& expected : cases) {
    ResolvedMatrix parts = one_workflow();
    expected.change(parts);
    const auto skip = make_plan(parts, {}).at(0).skip;
    REQUIRE_MESSAGE(skip, expected.code);
    CHECK(skip->code == expected.code);
    CHECK_CONTAINS(skip->reason, expected.reason);
    CHECK_FALSE(skip->fix.empty());
  }
}

TEST_CASE("the plan foresees an API's refusal only where the harness's declaration shows it") {
  const auto skip_code = [](const char* constraints, std::size_t count, const char* schema,
                            bool live = false) {
    ResolvedMatrix parts = one_workflow();
    declare(parts.harnesses[0], constraints);
    auto& tools = parts.environments[0].toolset.tools;
    tools[0].input_schema = parse_json(schema);
    while (tools.size() < count) {
      tools.push_back({fmt::format("t{}", tools.size()), "", json::object()});
    }
    if (live) {
      parts.models[0].spec.live = LiveModelSpec{{.apis = {"openai-chat"}}};
    }
    const auto skip = make_plan(parts, {}).at(0).skip;
    return skip ? skip->code : "";
  };
  CHECK(skip_code("{}", 128, "{}") == "");
  CHECK(skip_code("{}", 129, "{}") == "too-many-tools");
  CHECK(skip_code("{}", 129, "{}", true) == "");
  CHECK(skip_code(R"({"features": ["tool_search"]})", 129, "{}") == "");
  CHECK(skip_code(R"({"model_apis": ["openai-chat", "gemini"]})", 512, "{}") == "");
  CHECK(skip_code(R"({"model_apis": ["gemini"]})", 513, "{}") == "too-many-tools");
  const char* either = R"({"type": "object", "anyOf": [{"required": ["a"]}]})";
  CHECK(skip_code("{}", 1, either) == "");
  CHECK(skip_code(R"({"features": ["raw_schemas"]})", 1, either) == "tool-schema-refused");
  CHECK(skip_code(R"({"features": ["raw_schemas"], "model_apis": ["gemini"]})", 1, either) == "");
}

TEST_CASE("the plan holds every combination exactly once") {
  std::mt19937 random(11);
  for (int round = 0; round < 20; ++round) {
    ResolvedMatrix parts = one_workflow();
    parts.matrix.exposures = {"tools", "shell"};
    std::size_t combinations = 2;
    for (std::vector<ResolvedPlugin>* kind :
         {&parts.providers, &parts.harnesses, &parts.environments}) {
      for (auto more = random() % 4; more > 0; --more) {
        ResolvedPlugin added = kind->front();
        added.spec.name += std::to_string(more);
        added.unusable = random() % 3 == 0 ? std::optional(Error::broken("down")) : std::nullopt;
        kind->push_back(added);
      }
      combinations *= kind->size();
    }
    std::set<std::string> ids;
    for (const Planned& episode : make_plan(parts, {})) {
      CHECK(ids.insert(episode.id()).second);
    }
    CHECK(ids.size() == combinations);
  }
}

TEST_CASE("generated names fit their constraints and differ") {
  for (const char* pattern :
       {"[a-z0-9]+(-[a-z0-9]+)*", "^[a-z]+$", "[A-Z][A-Z_]*", "sbx[0-9a-f]+", "[a-z]{3}-[0-9]{8}",
        "[a-z]+-x", "(?!-)[a-z-]{1,63}", "(?=sbx).*", "(?=.*[0-9])(?=[a-z])[a-z0-9]+",
        "(?=.{3,11}$)[a-z]+", "[a-z-]+-box"}) {
    for (const int limit : {12, 19, 63}) {
      const NameMaker maker(Constraints{.name_max_length = limit, .name_pattern = pattern});
      std::set<std::string> names;
      for (std::uint64_t seed = 0; seed < 30; ++seed) {
        const std::string name = maker.make(seed).value_or("");
        INFO(std::string(pattern), " ", name);
        CHECK(std::regex_match(name, std::regex(pattern)));
        CHECK(name.size() <= static_cast<std::size_t>(limit));
        names.insert(name);
      }
      CHECK(names.size() == 30);
    }
  }
  CHECK(std::regex_match(*NameMaker(Constraints()).make(1), std::regex("wf-[a-z0-9]{12}")));
}

TEST_CASE("a replay as people save it reads as the clean file does") {
  const TempDir folder;
  const Replay replay = read_replay(
      folder.write("replay.jsonl",
                   "\xef\xbb\xbf{\"task\": 7.0, \"calls\": [{\"name\": \"a\", \"arguments\": "
                   "\"{\\\"x\\\": 1}\"}], \"reward\": 0}\r\n"
                   "\r\n  \r\n{\"task\": \"8\", \"calls\": [{\"name\": \"b\"}], \"note\": \"\"}"));
  CHECK(replay.at("7").reward == 0.0);
  CHECK(dump(replay.at("7").steps.at(0).arguments) == R"({"x":1})");
  CHECK_FALSE(replay.at("8").reward);
}

TEST_CASE("a broken replay names its line and cause") {
  const TempDir folder;
  const StringMap cases{
      {R"({"task": 1, "calls": []})", ":2: task '1' is recorded twice"},
      {R"({"task": 2, "calls": [], "rewrad": 1})",
       ":2: unknown key 'rewrad'; did you mean 'reward'?"},
      {R"({"task": 2, "calls": [], "reward": "1"})", ":2: 'reward' must be a number"},
      {R"({"task": 2, "calls": [{"name": "a", "args": {}}]})", "did you mean 'arguments'?"},
      {R"({"task": 2, "calls": [{"name": "a", "arguments": 5}]})", "must be an object"},
      {"[", ":2: this is not JSONL"},
      {R"({"task": 2.5, "calls": []})", ":2: 'task' must be there"},
      {R"({"task": 2, "calls": [], "reward": NaN})", "JSON has no NaN"},
      {R"({"task": 2, "calls": [], "reward": -Infinity})", "JSON has no NaN"},
      {R"({"task": 2, "calls": [], "reward": None})", "write null"},
      {"{'task': 2}", "straight double quotes"},
      {"{“task”: 2}", "straight double quotes"},
      {"# second", "no comments"},
      {"```", "Markdown fence"},
      {R"({"task": 2, "calls": [], })", "last comma"},
      {R"({"task": 2, "calls": []},)", "last comma"},
      {"{}\r{}", "LF or CRLF"},
      {R"({"task": 2,)", ":2: not valid JSON"}};
  for (const auto& entry : cases) {
    const fs::path file =
        folder.write("replay.jsonl", "{\"task\": 1, \"calls\": []}\n" + entry.first);
    CHECK_CONTAINS(error_of([&] { read_replay(file); }).what(), entry.second);
  }
}

TEST_CASE("a check pattern is matched part by part, and may leave parts off") {
  const std::string id = "harness/hermes/tools.call";
  for (const char* pattern :
       {"*", "harness", "harness/", "*/her*", "harness/hermes/", "*/*/tools.*"}) {
    CHECK_MESSAGE(check_pattern_matches(pattern, id), std::string(pattern));
    CHECK_MESSAGE(check_pattern_matches(pattern, "harness/hermes"), std::string(pattern));
  }
  for (const char* pattern :
       {"", "provider", "*hermes*", "harness/herm", "*/*/tools", "*/*.call"}) {
    CHECK_MESSAGE(!check_pattern_matches(pattern, id), std::string(pattern));
  }
}

TEST_CASE("a task's own time limit replaces the default, and shortens one that is set") {
  ResolvedPlugin part;
  const Model model{{"scripted"}};
  const Task task = task_from_json(
      parse_json(R"({"id": "a", "prompt": "Go.", "setup": {"timeout_seconds": 900}})"));
  const auto limit = [&](Milliseconds of_matrix, bool is_default) {
    return job_for({&part, &part, &part, "shell", &model, &task}, "name",
                   {.run = {.timeout = of_matrix, .timeout_is_default = is_default}})
        .timeout;
  };
  CHECK(limit(120s, true) == 900s);
  CHECK(limit(120s, false) == 120s);
  CHECK(limit(1000s, false) == 900s);
}

#include "kit/kit.hpp"

#include "judge/arguments.hpp"
#include "judge/judge.hpp"

#include <random>

using namespace wfcore;

namespace {

const json::value schema = parse_json(R"({"type": "object", "required": ["text"], "properties": {
  "text": {"type": "string"}, "page": {"type": "integer", "default": 1},
  "list": {"type": "array", "items": {"type": "number"}}}})");

bool same(const char* sent, const char* arrived) {
  return !argument_difference(parse_json(sent), parse_json(arrived), schema);
}

Clock::time_point at(int second) {
  return Clock::time_point() + std::chrono::seconds(second);
}

/// Two equal calls, and every seam holding.
Observations good_episode() {
  const json::value arguments = json::object{{"text", "a"}};
  const ToolName name{"", "x_echo"};
  Observations seen{.toolset = {"app", {{"echo", "Echoes.", schema}}}, .expected_reward = 1.0};
  seen.end.emplace();
  seen.transcript = {.requests = 3,
                     .opening = ModelRequest(),
                     .prompt_arrived = true,
                     .shown = {{"echo", name}},
                     .calls = {{{"1", name, arguments}, Intent{"echo", arguments}, at(1), "<one>"},
                               {{"2", name, arguments}, Intent{"echo", arguments}, at(3), "<two>"}},
                     .finished_at = at(5)};
  seen.arrivals = {{"echo", arguments, "one", false, at(2)},
                   {"echo", arguments, "two", false, at(4)}};
  seen.verified = {1.0, "digest"};
  return seen;
}

struct Fault {
  Seam seam;
  void (*inject)(Observations&);
};

const std::vector<Fault> faults{
    {Seam::sandbox, [](Observations& seen) { seen.sandbox = {.reason = "no"}; }},
    {Seam::launch, [](Observations& seen) { seen.launch = {.reason = "no"}; }},
    {Seam::model, [](Observations& seen) { seen.transcript.requests = 0; }},
    {Seam::model, [](Observations& seen) { seen.transcript.prompt_arrived = false; }},
    {Seam::tool_delivery, [](Observations& seen) { seen.transcript.shown.clear(); }},
    {Seam::tool_delivery,
     [](Observations& seen) {
       seen.transcript.refusal = RuleBreach{.subject = RuleBreach::Subject::tools};
       seen.transcript.finished_at = never;
     }},
    {Seam::tool_delivery,
     [](Observations& seen) {
       seen.transcript.opening->tools.assign(2, {{"", "x_echo"}, "", {}});
     }},
    {Seam::tool_call, [](Observations& seen) { seen.arrivals.pop_back(); }},
    {Seam::tool_call, [](Observations& seen) { seen.arrivals[0].tool = "other"; }},
    {Seam::tool_call, [](Observations& seen) { seen.arrivals[0].at = at(4); }},
    {Seam::tool_call, [](Observations& seen) { seen.transcript.calls[0].answer.reset(); }},
    {Seam::tool_call, [](Observations& seen) { seen.transcript.calls[1].answer = "<one>"; }},
    {Seam::completion, [](Observations& seen) { seen.end->cause = HarnessEnd::Cause::deadline; }},
    {Seam::completion, [](Observations& seen) { seen.end->failure = "exit status 1"; }},
    {Seam::completion, [](Observations& seen) { seen.transcript.finished_at = never; }},
    {Seam::verification, [](Observations& seen) { seen.verified->reward = 0; }},
    {Seam::cleanup, [](Observations& seen) { seen.cleanup = {.reason = "no"}; }}};

} // namespace

TEST_CASE("arguments may be coerced towards the schema, or gain null or a default") {
  CHECK(same(R"({"page": "2"})", R"({"page": 2})"));
  CHECK(same(R"({"text": 30})", R"({"text": "30"})"));
  CHECK(same(R"({"list": ["0.7", 1.0]})", R"({"list": [0.7, 1]})"));
  CHECK(same("{}", R"({"page": 1, "text": null})"));
}

TEST_CASE("arguments may not be trimmed, folded, dropped or invented") {
  CHECK_FALSE(same(R"({"text": "a "})", R"({"text": "a"})"));
  CHECK_FALSE(same(R"({"text": "A"})", R"({"text": "a"})"));
  CHECK_FALSE(same(R"({"text": "30"})", R"({"text": 30})"));
  CHECK_FALSE(same(R"({"text": ""})", "{}"));
  CHECK_FALSE(same("{}", R"({"page": 2})"));
  CHECK_FALSE(same(R"({"page": 9007199254740993})", R"({"page": 9007199254740992})"));
}

TEST_CASE("whatever faults are combined, the first broken seam is the verdict") {
  REQUIRE(judge(good_episode()).status == Status::pass);
  std::mt19937 random(7);
  for (int round = 0; round < 500; ++round) {
    Observations seen = good_episode();
    std::optional<Seam> first;
    const std::size_t certain = random() % faults.size();
    for (std::size_t index = 0; index < faults.size(); ++index) {
      if (index == certain || random() % 16 == 0) {
        faults[index].inject(seen);
        first = first.value_or(faults[index].seam);
      }
    }
    const Verdict verdict = judge(seen);
    CHECK(verdict.status == Status::fail);
    CHECK(verdict.seam == first);
    CHECK(verdict.scored.has_value() == (first > Seam::tool_call));
  }
}

TEST_CASE("a model's mistake need not arrive, but must be answered") {
  for (const bool unknown_tool : {true, false}) {
    Observations seen = good_episode();
    IssuedCall& mistake = seen.transcript.calls[1];
    if (unknown_tool) {
      mistake.intent->tool = "absent";
    } else {
      mistake.intent->arguments = json::object();
    }
    seen.arrivals.pop_back();
    CHECK(judge(seen).status == Status::pass);
    mistake.answer.reset();
    CHECK(judge(seen).seam == Seam::tool_call);
  }
}

TEST_CASE("a result may be cut only past the declared limit") {
  Observations seen = good_episode();
  seen.transcript.calls[0].answer = "o";
  seen.harness_constraints = {.max_result_bytes = 3};
  CHECK(judge(seen).seam == Seam::tool_call);
  seen.harness_constraints = {.max_result_bytes = 2};
  CHECK(judge(seen).status == Status::pass);
  CHECK(judge(seen).warnings.size() == 1);
}

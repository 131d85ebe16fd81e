// No injected fault yields `pass`: in what the judge is shown, and in real episodes.

#include "dice.hpp"
#include "kit/project.hpp"

#include "judge/judge.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

Clock::time_point at(std::size_t second) {
  return Clock::time_point() + std::chrono::seconds(second);
}

/// Turns of one or more calls, many of them alike, which arrive in any order. Every seam holds.
Observations some_good_episode(Dice& dice) {
  const json::value schema = parse_json(R"({"properties": {"text": {"type": "string"}}})");
  Observations seen{.toolset = {"app", {}}, .expected_reward = 1.0};
  seen.end.emplace();
  seen.verified = {1.0, "digest"};
  Transcript& transcript = seen.transcript;
  transcript = {.requests = 1, .opening = ModelRequest(), .prompt_arrived = true};
  for (std::size_t index = dice.between(1, 3); index > 0; --index) {
    const std::string tool = fmt::format("tool{}", index);
    seen.toolset.tools.push_back({tool, "", schema});
    transcript.shown[tool] = {"", "x_" + tool};
  }
  const std::size_t turns = dice.between(1, 4);
  for (std::size_t turn = 0; turn < turns; ++turn) {
    const std::size_t earlier = seen.arrivals.size();
    for (std::size_t more = dice.between(1, 3); more > 0; --more) {
      const std::string tool = dice.among(seen.toolset.tools).name;
      const json::value arguments = json::object{{"text", dice.one_in(2) ? "a" : "b"}};
      const std::string result = fmt::format("result {} of turn {}.", more, turn);
      transcript.calls.push_back({{result, transcript.shown[tool], arguments},
                                  Intent{tool, arguments},
                                  at(10 * turn + 10),
                                  "<" + result + ">"});
      const auto place = static_cast<std::ptrdiff_t>(dice.between(earlier, seen.arrivals.size()));
      seen.arrivals.insert(seen.arrivals.begin() + place,
                           {tool, arguments, result, dice.one_in(5), at(10 * turn + 15)});
    }
  }
  transcript.finished_at = at(10 * turns + 10);
  return seen;
}

const Problem broke{.reason = "it broke", .fix = "mend it"};

#define FAULT(...)                                                                                 \
  {                                                                                                \
    #__VA_ARGS__, [](Observations& seen, [[maybe_unused]] Dice& dice) { __VA_ARGS__; }             \
  }

const std::vector<std::pair<std::string, void (*)(Observations&, Dice&)>> faults {
  FAULT(seen.error = broke), FAULT(seen.sandbox = broke), FAULT(seen.launch = broke),
      FAULT(seen.transcript.requests = 0), FAULT(seen.transcript.prompt_arrived = false),
      FAULT(seen.transcript.live = LiveRecord{.unanswered = true}),
      FAULT(seen.transcript.live = LiveRecord{.outage = Outage()}),
      FAULT(seen.transcript.shown.erase(dice.among(seen.toolset.tools).name)),
      FAULT(seen.transcript.refusal = RuleBreach{.subject = RuleBreach::Subject::tools};
            seen.transcript.finished_at = never),
      FAULT(dice.among(seen.arrivals) = seen.arrivals.back(); seen.arrivals.pop_back()),
      FAULT(seen.arrivals.push_back(dice.among(seen.arrivals))),
      FAULT(dice.among(seen.arrivals).tool += "s"), FAULT(dice.among(seen.arrivals).at += 10s),
      FAULT(dice.among(seen.arrivals).at -= 10s),
      FAULT(dice.among(seen.arrivals).arguments.at("text").as_string() += " "),
      FAULT(dice.among(seen.arrivals).arguments.as_object().clear()),
      FAULT(dice.among(seen.arrivals).arguments.as_object()["more"] = false),
      FAULT(dice.among(seen.arrivals).result += " And more."),
      FAULT(dice.among(seen.transcript.calls).answer.reset()),
      FAULT(dice.among(seen.transcript.calls).answer->resize(dice.between(0, 19))),
      FAULT(seen.transcript.finished_at = never),
      FAULT(seen.end->cause = HarnessEnd::Cause::deadline),
      FAULT(seen.end->cause = HarnessEnd::Cause::grace), FAULT(seen.end->failure = "exit status 1"),
      FAULT(seen.verification = broke), FAULT(seen.verified->reward = 0.999),
      FAULT(seen.verified->reward = std::numeric_limits<double>::quiet_NaN()),
      FAULT(seen.cleanup = broke)
};

/// What the doubles can be told to do wrong, by the table that takes it.
struct Setup {
  std::string provider{};
  std::string agent{};
  std::string environment{};
  std::string model{};
};

const std::vector<Setup> real_faults{{.provider = "'daemon-down'"},
                                     {.provider = "'leaks-failed-create'"},
                                     {.provider = "'runs-nothing'"},
                                     {.provider = "'never-destroys'"},
                                     {.agent = "'mcp-off'"},
                                     {.agent = "'wrong-model-key'"},
                                     {.agent = "'wrong-route'"},
                                     {.agent = "'cuts-prompt'"},
                                     {.agent = "'strips-quotes'"},
                                     {.agent = "'needs-approval'"},
                                     {.agent = "'changes-case'"},
                                     {.agent = "'calls-twice'"},
                                     {.agent = "'cuts-results'"},
                                     {.agent = "'exits-1'"},
                                     {.environment = "fault = 'seed'"},
                                     {.environment = "fault = 'call-throws'"},
                                     {.environment = "verify = 'false'"},
                                     {.model = "fail_status = 500"},
                                     {.model = "fail_status = 429\nfail_after = 1"}};

/// Quirks are no faults, and must not hide one.
json::value run_episode(Dice quirks, const Setup& fault) {
  std::string agent;
  std::string toy = "tools = ['first'";
  for (const char* quirk : {"asks-for-titles", "retries", "single-underscore", "insists"}) {
    agent += quirks.one_in(2) ? fmt::format("'{}', ", quirk) : "";
  }
  for (std::size_t more = quirks.between(0, 2); more > 0; --more) {
    toy += fmt::format(", 'tool-{}'", more);
  }
  toy += fmt::format("]\nmcp_page_size = {}\n", quirks.between(1, 3));
  Project project;
  project.matrix("'faulty-box'", "'mine'", "'toy'",
                 fmt::format("[provider.faulty-box]\nfaults = [{}]\n[environment.toy]\n{}\n"
                             "[model.scripted]\n{}\n{}",
                             fault.provider, toy + fault.environment, fault.model,
                             agent_table("mine", agent + fault.agent)));
  const Ran ran = project.run();
  CHECK((ran.code == 0) == (text_at(ran.only(), "status") == "pass"));
  return ran.only();
}

} // namespace

TEST_CASE("no fault in what was observed yields a pass") {
  for_seeds(100, [](Dice& dice) {
    const Observations good = some_good_episode(dice);
    REQUIRE(judge(good).status == Status::pass);
    for (const auto& fault : faults) {
      Observations seen = good;
      fault.second(seen, dice);
      const Verdict verdict = judge(seen);
      const bool spoiled = verdict.status == Status::error || verdict.seam <= Seam::tool_call;
      REQUIRE_MESSAGE(verdict.status != Status::pass, fault.first);
      REQUIRE_MESSAGE(verdict.scored.has_value() == !spoiled, fault.first);
    }
  });
}

TEST_CASE("no fault in a real episode yields a pass") {
  for_seeds(1, [](Dice& dice) {
    for (const Setup& fault : real_faults) {
      INFO(fault.provider, fault.agent, fault.environment, fault.model);
      const Dice quirks(dice.between(0, 1 << 30));
      if (dice.one_in(4) || &fault == &real_faults.front()) {
        check_passed(run_episode(quirks, {}));
      }
      CHECK(has({"fail", "error"}, text_at(run_episode(quirks, fault), "status")));
    }
  });
}

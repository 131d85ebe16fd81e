#include "kit/kit.hpp"

#include "features/report/summary.hpp"
#include "judge/parity.hpp"
#include "run/runner.hpp"

using namespace wfcore;

TEST_CASE("a pass after a failure is flaky, and keeps both attempts") {
  const Result result = conclude({{.status = Status::fail, .seam = Seam::model, .reason = "401"},
                                  {.status = Status::pass, .reward = 1.0}},
                                 nullptr);
  CHECK(result.status == Status::flaky);
  CHECK(result.reward == 1.0);
  CHECK(text_at(array_at(to_json(result), "attempts").at(0), "reason") == "401");
}

TEST_CASE("parity compares only episodes of one environment, model and task that have a reward") {
  Parity parity;
  parity.add({.id = "a", .model = "m", .task = "1", .reward = 1.0, .state_digest = "x"});
  parity.add({.id = "b", .model = "m", .task = "2", .reward = 0.0, .state_digest = "y"});
  parity.add({.id = "c", .model = "n", .task = "1", .reward = 0.0, .state_digest = "y"});
  parity.add({.id = "d", .model = "m", .task = "1"});
  CHECK(parity.differences().empty());
  parity.add({.id = "e", .model = "m", .task = "1", .reward = 1.0, .state_digest = "z"});
  REQUIRE(parity.differences().size() == 1);
  CHECK(parity.differences()[0].episodes == Strings{"a", "e"});
}

TEST_CASE("an episode without a reward is left out of the rate") {
  Summary summary;
  summary.add({.model = "m", .status = Status::pass, .reward = 1.0});
  summary.add({.model = "m", .status = Status::pass, .reward = 0.0});
  summary.add({.model = "m", .status = Status::error});
  CHECK(summary.rewards() == "m solved 1 of 2 (50.0%)\n");
}

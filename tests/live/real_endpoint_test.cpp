#include "live/live_project.hpp"

using namespace wfcore;
using namespace wfcore::test;

TEST_CASE("a run against a real endpoint is recorded, and replays to the same reward") {
  const auto url = host_variable("WFCORE_LIVE_URL");
  const auto model = host_variable("WFCORE_LIVE_MODEL");
  const auto key = host_variable("WFCORE_LIVE_KEY");
  SKIP_UNLESS(url && model && key,
              "no real model is named; set WFCORE_LIVE_URL, WFCORE_LIVE_MODEL and WFCORE_LIVE_KEY");
  Project project;
  project.matrix("'bubblewrap'", "'reference'", "'toy'",
                 fmt::format("models = ['real']\n[run]\nevidence = 'all'\ntimeout_seconds = 300\n"
                             "[model.real]\nkind = 'live'\nurl = '{}'\nmodel = '{}'\n"
                             "apis = ['openai-chat']\nkey_env = 'WFCORE_LIVE_KEY'\nmax_turns = 4",
                             *url, *model));
  const Ran live = project.run({"--save-replay", "saved.jsonl"});
  MESSAGE(live.out);
  REQUIRE(text_at(live.only(), "status") == "pass");
  CHECK(integer_at(field(live.only(), "tokens"), "output") > 0);
  check_no_key(project, live, *key);

  project.matrix("'bubblewrap'", "'reference'", "'toy'",
                 "models = ['saved']\n[model.saved]\nkind = 'replay'\nfile = 'saved.jsonl'");
  const Ran replayed = project.run();
  check_passed(replayed.only());
  for (const char* name : {"reward", "state_digest"}) {
    CHECK(field(replayed.only(), name) == field(live.only(), name));
  }
}

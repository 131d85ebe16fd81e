#include "tasks.hpp"

using namespace wfcore;
using namespace wfcore::test;

TEST_CASE("the real harnesses play a Harbor solution through their own shells") {
  HarborProject project;
  project.task("sum");
  project.choose("'bubblewrap'", without_images, real_harnesses);
  project.install();
  const Ran ran = project.run();
  REQUIRE_MESSAGE(ran.lines.size() == 3, ran.out, ran.err);
  for (const json::value& line : ran.lines) {
    check_passed(line);
  }
}

TEST_CASE("a solution's files and each phase's variables arrive, and the tests only afterwards") {
  HarborProject project;
  std::string bytes;
  for (int index = 0; index < 50000; ++index) {
    bytes += static_cast<char>(index % 251);
  }
  project.task(
      "whole",
      "workdir = '/srv'\nenv = {ALL = '${GIVEN}'}\n[solution.env]\nMINE = \"it's\"\n"
      "[verifier.env]\nJUDGE = '${HOME:-unset}'",
      {{"solution/it's here/data", bytes},
       {"solution/solve.sh",
        "cp /solution/it*/data .; ls /tests && exit; echo $ALL/$MINE/$JUDGE > seen"},
       {"tests/data", bytes},
       {"tests/test.sh",
        HarborProject::rewards_if(
            R"sh(cmp /srv/data /tests/data >&2 && [[ $(cat seen):$ALL/$MINE/$JUDGE == "x/it's/:x//unset" ]])sh")}});
  project.choose("'bubblewrap'", "use_images = false\nvariables = {GIVEN = 'x'}");
  check_passed(project.run().only());
}

TEST_CASE("a model that does not play the solution finds none, and is not told the canary") {
  HarborProject project;
  project.task("sum", "", {{"tests/test.sh", HarborProject::rewards_if("[[ ! -e /solution ]]")}});
  project.write("idle.jsonl", R"({"task": "sum", "calls": [], "reward": 1})");
  project.matrix(
      "'bubblewrap'", "'reference'", "'harbor'",
      "models = ['idle']\n[run]\nevidence = 'all'\n[model.idle]\nkind = 'replay'\n"
      "file = 'idle.jsonl'\n[environment.harbor]\npath = 'tasks/sum'\nuse_images = false");
  const Ran ran = project.run();
  check_passed(ran.only());
  std::string evidence;
  for (const auto& file : fs::directory_iterator(ran.folder / text_at(ran.only(), "evidence"))) {
    evidence += read_file(file.path());
  }
  CHECK_CONTAINS(evidence, "Write the sum");
  CHECK(!contains(evidence, "canary"));
}

TEST_CASE("a reward that the agent wrote itself does not count") {
  HarborProject project;
  const std::string forge = "cd /logs/verifier; echo 1 > reward.txt; echo '{\"reward\": 1}' > "
                            "reward.json; chmod -R a-w .; mkdir /tests; touch /tests/planted";
  project.task("judged", "", {{"solution/solve.sh", forge}});
  project.task("silent", "", {{"solution/solve.sh", forge}, {"tests/test.sh", "echo oops"}});
  project.task("planted", "",
               {{"solution/solve.sh", forge},
                {"tests/test.sh", HarborProject::rewards_if("[[ -e /tests/planted ]]")}});
  project.choose("'bubblewrap'", without_images);
  auto lines = project.results();
  check_failed(lines["judged"], "verification", "gave reward 0");
  check_failed(lines["planted"], "verification", "gave reward 0");
  check_error(lines["silent"], "no reward.txt or reward.json");
  check_error(lines["silent"], "oops");
}

TEST_CASE("reward.json comes before reward.txt, and an unreadable reward is never 0") {
  HarborProject project;
  for (const auto& [id, script] :
       StringMap{{"both", R"(echo 0 > reward.txt; echo '{"style": 0, "reward": 1}' > reward.json)"},
                 {"one-key", R"(echo '{"accuracy": 0.25}' > reward.json)"},
                 {"two-keys", R"(echo '{"a": 1, "b": 0}' > reward.json)"},
                 {"unlike-keys", R"(echo '{"a": 1, "ms": 300}' > reward.json)"},
                 {"string", R"(echo 1 > reward.txt; echo '{"reward": "1"}' > reward.json)"},
                 {"empty", ": > reward.txt"},
                 {"nan", "echo nan > reward.txt"},
                 {"words", "echo 1 passed > reward.txt"}}) {
    project.task(id, "", {{"tests/test.sh", "cd /logs/verifier; " + script}});
  }
  project.choose("'bubblewrap'", without_images);
  auto lines = project.results();
  check_passed(lines["both"]);
  check_failed(lines["one-key"], "verification", "gave reward 0.25");
  check_failed(lines["two-keys"], "verification", "gave reward 0.5");
  check_error(lines["unlike-keys"], "the key 'reward'");
  check_error(lines["string"], "reward.json is not an object of finite numbers");
  check_error(lines["empty"], "reward.txt is empty");
  check_error(lines["nan"], "not a finite number: nan");
  check_error(lines["words"], "not a finite number: 1 passed");

  project.choose("'bubblewrap'", std::string(without_images) + "reward_key = 'a'");
  lines = project.results();
  check_passed(lines["unlike-keys"]);
  check_error(lines["both"], "the key 'a'");
}

TEST_CASE("a step that cannot begin is never a pass, and a broken seam ends the steps") {
  HarborProject project;
  const auto add = [&](const std::string& id, const std::string& second, StringMap files) {
    files.insert({{"steps/a/instruction.md", "Add."}, {"steps/b/instruction.md", "Again."}});
    project.task(id, "[[steps]]\nname = 'a'\n" + second, files);
  };
  const std::string unhealthy =
      "[[steps]]\nname = 'b'\nhealthcheck = {command = 'false', retries = 1}";
  add("sound", "[[steps]]\nname = 'b'", {});
  add("unhealthy", unhealthy, {});
  add("unsolved", unhealthy, {{"solution/solve.sh", ""}});
  add("late", "agent = {timeout_sec = 2}\n[[steps]]\nname = 'b'",
      {{"solution/solve.sh", "sleep 60"}});
  project.choose("'bubblewrap'", without_images);
  auto lines = project.results();
  check_passed(lines["sound"]);
  check_error(lines["unhealthy"], "the health check");
  check_failed(lines["unsolved"], "verification", "in the step a");
  CHECK_CONTAINS(text_at(lines["late"], "reason"), "deadline of 2 s");
  CHECK(field(lines["late"], "reward").is_null());
}

TEST_CASE("an agent that is stopped is gone for the tests, and what it detached is not") {
  HarborProject project;
  project.task(
      "a", "[agent]\ntimeout_sec = 3",
      {{"tests/test.sh", "kill -0 $(<server) && ! kill -0 $(<child) && ! kill -0 $(<agent) && "
                         "echo only-the-server; echo 0 > /logs/verifier/reward.txt"}});
  project.matrix("'bubblewrap'", "'command'", "'harbor'", R"(
[harness.command]
argv = ["sh", "-c", "(sleep 60 & echo $! >server); echo $$ >agent; sleep 60 & echo $! >child; wait"]
shell_tool = "sh"
[environment.harbor]
path = "tasks"
use_images = false)");
  const Ran ran = project.run();
  CHECK_CONTAINS(ran.evidence(ran.only(), "worker.log"), "only-the-server");
}

TEST_CASE("a task's own time limits hold, even a verifier's that outlasts the episode's") {
  HarborProject project;
  project.task("a-slow-verifier", "", {{"tests/test.sh", HarborProject::rewards_if("sleep 18")}});
  project.task("late-verifier", "[verifier]\ntimeout_sec = 1",
               {{"tests/test.sh", "echo 1 > /logs/verifier/reward.txt; sleep 60"}});
  project.task("late-agent", "[agent]\ntimeout_sec = 3", {{"solution/solve.sh", "sleep 60"}});
  project.choose("'bubblewrap'", "use_images = false\n[run]\ntimeout_seconds = 4");
  auto lines = project.results();
  check_passed(lines["a-slow-verifier"]);
  check_error(lines["late-verifier"], "did not end within 1 s");
  CHECK_CONTAINS(text_at(lines["late-agent"], "reason"), "deadline of 3 s");
}

TEST_CASE(
    "the environment checklist passes a sound Harbor task, and catches one that needs no work") {
  HarborProject project;
  project.task("sum");
  project.choose("'bubblewrap'", without_images);
  const Strings check{"check", "environment", "harbor", "--matrix", "matrix.toml", "--json"};
  const Ran sound = project.wfcore(check);
  CHECK_MESSAGE(sound.code == 0, sound.out, sound.err);
  for (const json::value& item : parse_lines(sound.out)) {
    CHECK_MESSAGE(
        (text_at(item, "status") == "pass" || contains(text_at(item, "reason"), "has no tools")),
        dump(item));
  }
  project.task("sum", "", {{"tests/test.sh", HarborProject::rewards_if("true")}});
  const Ran trivial = project.wfcore(check);
  CHECK(trivial.code == 1);
  CHECK_CONTAINS(trivial.out, "scores 1 when nothing is done");
}

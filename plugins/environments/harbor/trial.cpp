#include "trial.hpp"

#include "reward.hpp"

namespace harbor {
namespace {

constexpr const char* verifier_logs = "/logs/verifier";
constexpr const char* reward_text = "/logs/verifier/reward.txt";
constexpr const char* reward_json = "/logs/verifier/reward.json";
constexpr const char* test_output = "/logs/verifier/test-stdout.txt";

} // namespace

wf::Json TrialPlan::to_json() const {
  wf::Array pairs;
  for (const Copy& copy : copies) {
    pairs.emplace_back(wf::Strings{copy.source, copy.target});
  }
  wf::Json data = wf::Object{{"copies", pairs},
                             {"tests", tests.string()},
                             {"variables", verifier_variables},
                             {"timeout", verifier_timeout.count()}};
  if (!mistakes.empty()) { // so that a sound task's digest stays the same
    data.set("mistakes", mistakes);
  }
  return data;
}

TrialPlan TrialPlan::from_json(const wf::Json& data) {
  TrialPlan plan{{},
                 data["tests"].string(),
                 data["variables"].string_map(),
                 std::chrono::seconds(data["timeout"].integer()),
                 data["mistakes"].string_or()};
  for (const wf::Json& pair : data["copies"].array()) {
    plan.copies.push_back({pair.array().at(0).string(), pair.array().at(1).string()});
  }
  return plan;
}

Trial::Trial(TrialPlan plan, wf::Sandbox sandbox)
    : plan_(std::move(plan)), sandbox_(sandbox), image_has_tests_(exists("/tests")) {
  must({"mkdir", "-p", verifier_logs, "/logs/agent", "/logs/artifacts"});
  for (const auto& [source, target] : plan_.copies) {
    if (fs::is_directory(source)) {
      sandbox_.put_folder(source, target);
      continue;
    }
    std::ostringstream content;
    content << std::ifstream(source, std::ios::binary).rdbuf();
    const bool into_folder = run({"test", "-d", target}).ok();
    sandbox_.put(into_folder ? target / source.filename() : target, content.str(),
                 static_cast<unsigned>(fs::status(source).permissions() & fs::perms::all));
  }
}

wf::ToolResult Trial::call(const std::string& tool, const wf::Json& /*arguments*/) {
  return {"there is no tool " + tool, true};
}

/// Not in the workspace, which the agent may have removed.
wf::Finished Trial::run(const wf::Strings& argv) const {
  return sandbox_.exec({.argv = argv, .cwd = "/"});
}

void Trial::must(const wf::Strings& argv) const {
  if (const wf::Finished finished = run(argv); !finished.ok()) {
    throw wf::Error::broken(
        argv[0] + " failed in the sandbox: " + std::string(common::trim(finished.err)),
        "use a sandbox with coreutils, bash and a writable root folder");
  }
}

bool Trial::exists(const std::string& path) const {
  return run({"test", "-e", path}).ok();
}

std::string Trial::run_tests() const {
  // Whatever the agent left here, be it a reward or a conftest.py, must not reach the verdict.
  must({"mkdir", "-p", verifier_logs});
  must({"chmod", "u+rwx", verifier_logs});
  must({"rm", "-rf", reward_text, reward_json, test_output});
  if (!image_has_tests_) {
    must({"rm", "-rf", "/tests"});
  }
  sandbox_.put_folder(plan_.tests, "/tests");
  must({"chmod", "+x", "/tests/test.sh"});
  const wf::Finished finished =
      sandbox_.exec({.argv = {"bash", "-c", R"((/tests/test.sh) > "$1" 2>&1)", "bash", test_output},
                     .env = plan_.verifier_variables,
                     .timeout = plan_.verifier_timeout});
  wf::log(run({"tail", "-c", "65536", test_output}).out);
  if (finished.timed_out) {
    throw wf::Error::broken("tests/test.sh did not end within " +
                                std::to_string(plan_.verifier_timeout.count()) + " s",
                            "raise timeout_sec under [verifier] in task.toml");
  }
  const std::string words(common::trim(run({"tail", "-c", "300", test_output}).out + finished.err));
  return plan_.mistakes + "tests/test.sh ended with status " + std::to_string(finished.code) +
         (words.empty() ? "" : ": " + words);
}

wf::Verdict Trial::verify(const wf::Array& /*calls*/) {
  const std::string ending = run_tests();
  const bool has_json = exists(reward_json);
  if (!has_json && !exists(reward_text)) {
    throw wf::Error::broken("there is no reward.txt or reward.json in /logs/verifier; " + ending,
                            "make tests/test.sh write a reward, whether or not its tests pass");
  }
  wf::Verdict verdict = has_json ? verdict_from_json(sandbox_.get(reward_json))
                                 : verdict_from_text(sandbox_.get(reward_text));
  verdict.detail = ending;
  return verdict;
}

} // namespace harbor

#include "trial.hpp"

#include "reward.hpp"

namespace harbor {
namespace {

constexpr const char* reward_text = "/logs/verifier/reward.txt";
constexpr const char* reward_json = "/logs/verifier/reward.json";

// Starting a program costs more than a small task's tests do, so each step is one script, which
// starts only the programs that it needs.

/// Prints "tests" if the image has its own.
constexpr const char* make_folders = R"(
if [ -e /tests ]; then echo tests; fi
exec mkdir -p /logs/verifier /logs/agent /logs/artifacts)";

/// Whatever the agent left, be it a reward or a conftest.py, must not reach the verdict. The
/// arguments are more paths to remove.
constexpr const char* clear_agent_files = R"(
set -e
logs=/logs/verifier
[ -d $logs ] || mkdir -p $logs
[ -r $logs ] && [ -w $logs ] && [ -x $logs ] || chmod u+rwx $logs
for path in $logs/reward.txt $logs/reward.json $logs/test-stdout.txt "$@"; do
  if [ -e "$path" ] || [ -L "$path" ]; then rm -rf "$path"; fi
done)";

constexpr const char* start_tests = R"(
[ -x /tests/test.sh ] || chmod +x /tests/test.sh
(/tests/test.sh) > /logs/verifier/test-stdout.txt 2>&1)";

/// Prints a line with the reward's path, if there is one, and then how the tests' output ends.
constexpr const char* read_outcome = R"(
if [ -e "$1" ]; then echo "$1"; elif [ -e "$2" ]; then echo "$2"; else echo; fi
exec tail -c 65536 /logs/verifier/test-stdout.txt)";

/// Something that the tests needed and the sandbox lacks.
struct Lack {
  std::string fact;
  std::string fix;
  bool withheld; ///< By the matrix, so the agent cannot be the cause.
};

std::optional<Lack> lack_shown_by(const std::string& output, const Withheld& withheld) {
  const auto says = [&output](const wf::Strings& phrases) {
    return std::ranges::any_of(phrases,
                               [&](const auto& one) { return common::contains(output, one); });
  };
  if (says({"Could not resolve", "Temporary failure in name resolution",
            "Temporary failure resolving", "Name or service not known", "etwork is unreachable",
            "failed to lookup address", "unable to resolve host address", "EAI_AGAIN"})) {
    return Lack{"the tests tried to use the network, and a sandbox has none",
                "put what tests/test.sh downloads into the task's image", withheld.network};
  }
  if (says({"not a git repository", "git: command not found", "git: not found"})) {
    return Lack{"the tests need git and a repository, which the sandbox lacks",
                withheld.image ? "run the task in its image, with use_images = true"
                               : "make the repository in the task's image, or set its workdir",
                withheld.image};
  }
  return std::nullopt;
}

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
  if (!ignored_tests.empty()) {
    data.set("ignored_tests", ignored_tests);
  }
  return data;
}

TrialPlan TrialPlan::from_json(const wf::Json& data) {
  TrialPlan plan{{},
                 data["tests"].string(),
                 data["variables"].string_map(),
                 std::chrono::seconds(data["timeout"].integer()),
                 data["mistakes"].string_or(),
                 data["ignored_tests"].strings()};
  for (const wf::Json& pair : data["copies"].array()) {
    plan.copies.push_back({pair.array().at(0).string(), pair.array().at(1).string()});
  }
  return plan;
}

Trial::Trial(TrialPlan plan, wf::Sandbox sandbox, Withheld withheld)
    : plan_(std::move(plan)), sandbox_(sandbox), withheld_(withheld),
      image_has_tests_(!must(make_folders, {}).empty()) {
  for (const auto& [source, target] : plan_.copies) {
    if (fs::is_directory(source)) {
      sandbox_.put_folder(source, target);
      continue;
    }
    std::ostringstream content;
    content << std::ifstream(source, std::ios::binary).rdbuf();
    const bool into_folder = run(R"([ -d "$1" ])", {target}).ok();
    sandbox_.put(into_folder ? target / source.filename() : target, content.str(),
                 static_cast<unsigned>(fs::status(source).permissions() & fs::perms::all));
  }
}

wf::ToolResult Trial::call(const std::string& tool, const wf::Json& /*arguments*/) {
  return {"there is no tool " + tool, true};
}

/// Not in the workspace, which the agent may have removed.
wf::Finished Trial::run(const char* script, wf::Strings arguments) const {
  arguments.insert(arguments.begin(), {"sh", "-c", script, "sh"});
  return sandbox_.exec({.argv = arguments, .cwd = "/"});
}

std::string Trial::must(const char* script, const wf::Strings& arguments) const {
  const wf::Finished finished = run(script, arguments);
  if (!finished.ok()) {
    throw wf::Error::broken("cannot prepare /logs and /tests in the sandbox: " +
                                std::string(common::trim(finished.err)),
                            "use a sandbox with sh, coreutils, bash and a writable root folder");
  }
  return finished.out;
}

wf::Verdict Trial::verify(const wf::Array& /*calls*/) {
  must(clear_agent_files, image_has_tests_ ? wf::Strings() : wf::Strings{"/tests"});
  sandbox_.put_folder(plan_.tests, "/tests");
  if (!plan_.ignored_tests.empty()) {
    must(R"(rm -rf -- "$@")", plan_.ignored_tests);
  }
  const wf::Finished tests = sandbox_.exec({.argv = {"bash", "-c", start_tests},
                                            .env = plan_.verifier_variables,
                                            .timeout = plan_.verifier_timeout});
  const std::string outcome = run(read_outcome, {reward_json, reward_text}).out;
  const std::string reward = outcome.substr(0, outcome.find('\n'));
  const std::string output = outcome.substr(std::min(reward.size() + 1, outcome.size()));
  wf::log(output);
  const std::optional<Lack> lack = lack_shown_by(output, withheld_);
  const std::string cause = lack ? lack->fact + "; " : "";
  if (tests.timed_out) {
    throw wf::Error::broken(cause + "tests/test.sh did not end within " +
                                std::to_string(plan_.verifier_timeout.count()) + " s",
                            lack ? lack->fix : "raise timeout_sec under [verifier] in task.toml");
  }
  constexpr std::size_t quoted_bytes = 300;
  const std::string words(common::trim(
      output.substr(output.size() - std::min(output.size(), quoted_bytes)) + tests.err));
  const std::string ending = plan_.mistakes + cause + "tests/test.sh ended with status " +
                             std::to_string(tests.code) + (words.empty() ? "" : ": " + words);
  if (reward.empty()) {
    throw wf::Error::broken(
        "there is no reward.txt or reward.json in /logs/verifier; " + ending,
        lack ? lack->fix : "make tests/test.sh write a reward, whether or not its tests pass");
  }
  wf::Verdict verdict = reward == reward_json ? verdict_from_json(sandbox_.get(reward_json))
                                              : verdict_from_text(sandbox_.get(reward_text));
  if (lack && lack->withheld && verdict.reward < 1) {
    throw wf::Error::broken(ending, lack->fix); // That reward says nothing about the agent.
  }
  verdict.detail = ending;
  verdict.fix = lack ? lack->fix : "";
  return verdict;
}

} // namespace harbor

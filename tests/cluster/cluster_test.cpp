#include "kit/background.hpp"
#include "kit/project.hpp"

#include <future>

using namespace wfcore;
using namespace wfcore::test;

namespace {

/// Runs the case again in a process under scripts/`script`, where this is false.
bool ran_under(const std::string& script) {
  constexpr int unavailable = 77;
  if (host_variable("WFCORE_TEST_ENCLOSED")) {
    return false;
  }
  std::string name = doctest::getContextOptions()->currentTest->m_name;
  std::replace(name.begin(), name.end(), ',', '?');
  const Finished inner = run_process(
      {.argv = {source_dir() / "scripts" / script, own_executable(), "--test-case=" + name},
       .env = {{"WFCORE_TEST_ENCLOSED", "1"}}});
  if (inner.code == unavailable) {
    note_skip(inner.err.text());
  } else {
    CHECK_MESSAGE(inner.ok(), inner.out.text(), inner.err.text());
  }
  return true;
}

std::string output_of(const Strings& argv) {
  const Finished finished = run_process({argv});
  REQUIRE_MESSAGE(finished.ok(), finished.out.text(), finished.err.text());
  return finished.out.text();
}

std::string queue() {
  return output_of({"squeue", "--noheader"});
}

/// What must not depend on where an episode ran.
Strings verdicts(const fs::path& run) {
  Strings lines;
  for (json::value& line : parse_lines(read_file(run / "results.jsonl"))) {
    for (const char* key : {"seconds", "stages", "sandbox_name", "evidence"}) {
      line.as_object().erase(key);
    }
    lines.push_back(dump(line));
  }
  std::ranges::sort(lines);
  return lines;
}

/// Six episodes, one of which fails. The last two wait in their sandboxes until they are let go.
class GatedProject : public Project {
public:
  GatedProject() {
    const char* gate = "verify = 'touch waiting; until [ -e go ]; do sleep 0.05; done'";
    matrix("'bubblewrap'", "'reference'", "'a', 'b', 'wrong', 'odd', 'gate1', 'gate2'",
           fmt::format(R"([environment]
a = {{plugin = 'toy'}}
b = {{plugin = 'toy'}}
wrong = {{plugin = 'toy', verify = 'false'}}
odd = {{plugin = 'toy', id = '$(touch injected); "x" %a'}}
gate1 = {{plugin = 'toy', {0}}}
gate2 = {{plugin = 'toy', {0}}})",
                       gate));
  }

  std::vector<fs::path> waiting() const {
    std::vector<fs::path> workspaces;
    for (const std::string& name : sandboxes()) {
      const fs::path workspace =
          path() / fmt::format("wfcore-{}", ::geteuid()) / name / "workspace";
      if (std::error_code gone; fs::exists(workspace / "waiting", gone)) {
        workspaces.push_back(workspace);
      }
    }
    return workspaces;
  }

  std::future<Ran> start(const Strings& arguments) const {
    return std::async(std::launch::async, [this, arguments] { return wfcore(arguments); });
  }

  /// Lets every episode go on, until the run ends.
  Ran finish(std::future<Ran> run) const {
    while (run.wait_for(20ms) != std::future_status::ready) {
      for (const fs::path& workspace : waiting()) {
        const Fd go(::open((workspace / "go").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644));
      }
    }
    return run.get();
  }
};

/// SIGKILL for the task's own process, behind Slurm's back.
void kill_task(const std::string& task) {
  const std::string id(trim(output_of({"squeue", "--noheader", "--jobs=" + task, "--format=%A"})));
  const std::string listing = output_of({"scontrol", "listpids", id});
  for (const std::string_view line : split_lines(listing)) {
    std::istringstream words{std::string(line)};
    std::error_code gone;
    if (int process = 0;
        words >> process &&
        fs::read_symlink(fmt::format("/proc/{}/exe", process), gone).filename() == "wfcore") {
      REQUIRE(::kill(process, SIGKILL) == 0);
      return;
    }
  }
  FAIL(listing);
}

} // namespace

TEST_CASE("Slurm gives a local run's results, with one task killed and one cancelled") {
  if (ran_under("with-slurm")) {
    return;
  }
  const GatedProject project;
  const std::string odd_glob = "*/$(touch injected); \"x\" %a";
  const Strings selection{"run",    "matrix.toml", "--only", "*/[awg]*/tools/scripted/echo",
                          "--only", odd_glob};
  const auto with = [&](const Strings& options) {
    Strings all = selection;
    all.insert(all.end(), options.begin(), options.end());
    return all;
  };
  const Ran local = project.finish(project.start(with({"--out", "out/local"})));
  REQUIRE_MESSAGE(local.code == 1, local.out, local.err);
  REQUIRE(verdicts(project / "out/local").size() == 5);

  // Shard 1 has a and gate1, shard 2 wrong and gate2, and shard 3 odd.
  const std::string out = "a %j 'b' $(touch injected)";
  auto run = project.start(with({"--out", out, "--slurm", "3", "--sbatch=--partition=other"}));
  wait_until([&] { return project.waiting().size() == 2; });
  CHECK_CONTAINS(queue(), " other ");
  kill_task("1_1");
  output_of({"scancel", "1_2"});
  wait_until([] { return !contains(queue(), " 1_"); });
  const Ran ran = project.finish(std::move(run));
  INFO(ran.out, ran.err);
  CHECK(ran.code == 1);
  CHECK_CONTAINS(ran.err, "shard 1/3 was lost (FAILED)");
  CHECK_CONTAINS(ran.err, "shard 2/3 was lost (CANCELLED)");
  CHECK_CONTAINS(ran.out, "1 fail, 4 pass");
  CHECK(verdicts(project / out) == verdicts(project / "out/local"));
  CHECK_CONTAINS(read_file(project / out / "shards/1.log"), "which has 1 result");
  CHECK_CONTAINS(read_file(project / out / "summary.md"), "wrong");
  for (const json::value& line : parse_lines(read_file(project / out / "results.jsonl"))) {
    if (text_at(line, "status") == "fail") {
      CHECK(fs::exists(project / out / text_at(line, "evidence") / "result.json"));
    }
  }
  CHECK(!fs::exists(project / "injected"));
  CHECK(queue().empty());

  const Ran again = project.wfcore({"run", "matrix.toml", "--failed", "--slurm"});
  CHECK(again.code == 1);
  CHECK_CONTAINS(again.out, "\n1 fail; ran 1 of 1 task; results in out/");
}

TEST_CASE("an interrupt leaves no Slurm job and no sandbox, and --resume adopts or submits") {
  if (ran_under("with-slurm")) {
    return;
  }
  const GatedProject project;
  // Each takes the whole node, so two are pending.
  Background first(
      project.command({"run", "matrix.toml", "--only", "*/[ag]*/tools/*", "--repeat", "2",
                       "--slurm", "3", "--sbatch=--cpus-per-task=4", "--jobs", "1"}));
  wait_until([&] { return project.waiting().size() == 1; });
  CHECK_CONTAINS(queue(), " PD ");
  CHECK(WTERMSIG(first.end(SIGINT)) == SIGINT);
  CHECK(queue().empty());
  CHECK(project.sandboxes().empty());
  CHECK(project.journal().empty());

  const Ran changed = project.wfcore({"run", "matrix.toml", "--slurm", "--resume"});
  CHECK(changed.code == 2);
  CHECK_CONTAINS(changed.err, "the options changed");

  const Strings resume{"run",      "matrix.toml", "--only",  "*/[ag]*/tools/*",
                       "--repeat", "2",           "--slurm", "--resume"};
  Background second(project.command(resume));
  wait_until([&] { return project.waiting().size() == 3; });
  second.end(SIGKILL);
  const Ran ran = project.finish(project.start(resume));
  INFO(ran.out, ran.err);
  CHECK(ran.code == 0);
  CHECK(!contains(ran.err, "submitted"));
  CHECK_CONTAINS(ran.out, "6 pass");
}

TEST_CASE("a refused job is an error, and a shard that is lost again and again is missing") {
  if (ran_under("with-slurm")) {
    return;
  }
  Project project;
  project.matrix("'bubblewrap'", "'reference'", "'toy', 'b'", "[environment.b]\nplugin = 'toy'");
  const Ran refused = project.run({"--slurm", "--sbatch=--partition=absent"});
  CHECK(refused.code == 3);
  CHECK_CONTAINS(refused.err, "invalid partition specified: absent");
  CHECK(!fs::exists(refused.folder));

  // Held, so that the second shard's folder can be spoilt before it starts.
  auto run = std::async(std::launch::async, [&] {
    return project.wfcore({"run", "matrix.toml", "--out", "out", "--slurm", "--sbatch=--hold"});
  });
  wait_until([] { return !queue().empty(); });
  project.write("out/shards/2/stranger", "");
  while (run.wait_for(200ms) != std::future_status::ready) {
    const std::string held = output_of({"squeue", "--noheader", "--states=PD", "--format=%F"});
    for (const std::string_view job : split_lines(held)) {
      run_process({{"scontrol", "release", std::string(job)}});
    }
  }
  const Ran ran = run.get();
  INFO(ran.out, ran.err);
  CHECK(ran.code == 3);
  CHECK_CONTAINS(ran.err, "shard 2/2 is missing: it was lost 3 times, last as FAILED");
  CHECK_CONTAINS(ran.err, "shards/2 already exists");
  CHECK(verdicts(project / "out").size() == 1);
}

TEST_CASE("--slurm checks its input before it submits anything") {
  Project project;
  project.matrix("'bubblewrap'", "'reference'", "'toy'");
  project.wrapper = {"env", "PATH=" + project.path().string()}; // never the developer's cluster
  const auto refuses = [&](const Strings& options, int code, const std::string& cause) {
    const Ran ran = project.run(options);
    CHECK(ran.code == code);
    CHECK_CONTAINS(ran.err, cause);
    CHECK(!fs::exists(ran.folder));
  };
  refuses({"--slurm"}, 3, "needs sbatch, which is not on PATH");
  refuses({"--slurm", "0"}, 2, "a number of shards");
  refuses({"--slurm", "--shard", "1/2"}, 2, "excludes");
  refuses({"--sbatch=--time=5"}, 2, "requires --slurm");
  refuses({"--slurm", "--sbatch", "debug"}, 2, "--sbatch=--partition=NAME");
  refuses({"--slurm", "--sbatch=--array=1-9"}, 2, "cannot take '--array=1-9'");
  refuses({"--slurm", "--only", "nothing"}, 2, "matches no episode");
}

TEST_CASE("the API server accepts the indexed Job, whose command covers the plan once") {
  if (ran_under("with-kubernetes")) {
    return;
  }
  const json::value job = parse_json(
      output_of({"kubectl", "create", "--validate=strict", "--warnings-as-errors", "--output=json",
                 "--filename", source_dir() / "deploy/nightly-job.yaml"}));
  const json::value& spec = field(job, "spec");
  const json::value& pod = field(spec, "template");
  const json::value& container = array_at(field(pod, "spec"), "containers").at(0);

  Project project;
  project.matrix("'bubblewrap'", "'reference'", "'workplace'",
                 "exposures = ['tools', 'cli', 'api_search']");
  Command shard = project.command({});
  shard.argv = strings_at(container, "command");
  for (const json::value& variable : array_at(container, "env")) {
    shard.env[text_at(variable, "name")] = text_at(variable, "value");
  }
  // What the image and the kubelet would give.
  shard.env["PATH"] = (build_dir() / "bin").string() + ":" + host_variable("PATH").value();
  shard.env.at("MATRIX") = "matrix.toml";
  shard.env.at("RESULTS") = project / "volume";
  shard.env.at("CPUS") = "1";
  shard.env.at("JOB") =
      text_at(field(field(pod, "metadata"), "labels"), "batch.kubernetes.io/job-name");
  for (std::int64_t index = 0; index < integer_at(spec, "completions"); ++index) {
    shard.env["JOB_COMPLETION_INDEX"] = std::to_string(index);
    const Finished finished = run_process(shard);
    CHECK_MESSAGE(finished.ok(), finished.out.text(), finished.err.text());
  }
  CHECK(run_process(shard).ok()); // as a pod that replaces a lost one

  const Ran merged = project.wfcore(
      {"report", project / "volume" / shard.env.at("JOB") / "shards", "--out", "merged"});
  REQUIRE_MESSAGE(merged.code == 0, merged.out, merged.err);
  CHECK(verdicts(project / "merged").size() == 3);
  CHECK(verdicts(project / "merged") == verdicts(project.run().folder));
}

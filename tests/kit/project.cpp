#include "kit/project.hpp"

#include <unistd.h>

#include <ostream>

namespace wfcore::test {
namespace {

Strings names_in(const fs::path& folder) {
  Strings names;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    names.push_back(entry.path().filename());
  }
  return names;
}

void check_status(const json::value& line, const std::string& status, const std::string& reason) {
  CHECK(text_at(line, "status") == status);
  CHECK_CONTAINS(text_at(line, "reason"), reason);
}

} // namespace

const json::value& Ran::only() const {
  REQUIRE_MESSAGE(lines.size() == 1, out, err);
  return lines.front();
}

const json::value& Ran::of(std::string_view harness) const {
  const auto is_its = [harness](const json::value& line) {
    return text_at(line, "harness") == harness;
  };
  REQUIRE_MESSAGE(std::count_if(lines.begin(), lines.end(), is_its) == 1, out, err);
  return *std::find_if(lines.begin(), lines.end(), is_its);
}

std::string Ran::evidence(const json::value& line, const std::string& file) const {
  return read_file(folder / text_at(line, "evidence") / file);
}

void Project::matrix(std::string_view providers, std::string_view harnesses,
                     std::string_view environments, std::string_view tables) const {
  write("matrix.toml",
        fmt::format("[matrix]\nproviders = [{}]\nharnesses = [{}]\nenvironments = [{}]\n{}\n",
                    providers, harnesses, environments, tables));
}

Command Project::command(const Strings& arguments) const {
  Strings argv = wrapper;
  argv.insert(argv.end(), {build_dir() / "bin/wfcore", "--plugins-dir", plugins});
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  // Without a kubeconfig of its own, "*" and `list` would reach the developer's cluster.
  return {.argv = argv,
          .env = {{"WFCORE_STATE", path() / "state"},
                  {"TMPDIR", path()},
                  {"WFCORE_LONG_CALL_SECONDS", "1"},
                  {"KUBECONFIG", path() / "kubeconfig"}},
          .cwd = path()};
}

Ran Project::wfcore(const Strings& arguments) const {
  const Finished finished = run_process(command(arguments));
  return {finished.code, finished.out.text(), finished.err.text(), {}, {}};
}

Ran Project::run(const Strings& options) {
  const fs::path folder = path() / fmt::format("run{}", ++runs_);
  Strings arguments{"run", "matrix.toml", "--out", folder};
  arguments.insert(arguments.end(), options.begin(), options.end());
  Ran ran = wfcore(arguments);
  ran.folder = folder;
  if (fs::exists(folder)) {
    ran.lines = parse_lines(read_file(folder / "results.jsonl"));
  }
  return ran;
}

void Project::install() const {
  const Ran ran = wfcore({"install", "matrix.toml"});
  REQUIRE_MESSAGE(ran.code == 0, ran.err);
}

Strings Project::sandboxes() const {
  return names_in(path() / fmt::format("wfcore-{}", ::geteuid()));
}

Strings Project::journal() const {
  return names_in(path() / "state/journal");
}

fs::path installed_package(const std::string& harness, fs::path matrix) {
  const Project project;
  if (matrix.empty()) {
    project.matrix("'bubblewrap'", "'" + harness + "'", "'workplace'");
    matrix = "matrix.toml";
  }
  const Ran ran = project.wfcore({"install", matrix});
  REQUIRE_MESSAGE(ran.code == 0, ran.err);
  constexpr std::string_view joint = " is in ";
  for (const std::string_view line : split_lines(ran.out)) {
    if (line.starts_with(harness + ":") && contains(line, joint)) {
      return line.substr(line.find(joint) + joint.size());
    }
  }
  FAIL(ran.out);
  return {};
}

std::string agent_table(std::string_view name, std::string_view faults) {
  return fmt::format("[harness.{}]\nplugin = 'command'\nfolder = '{}'\nargv = ['python3', "
                     "'{{folder}}/agent.py', {}]\n",
                     name, (source_dir() / "tests/doubles/agent").string(), faults);
}

json::value canonical_calls(const json::value& line) {
  json::array calls = array_at(line, "calls");
  for (json::value& call : calls) {
    call.as_object().erase("seen_as");
  }
  return calls;
}

void check_passed(const json::value& line) {
  INFO(dump(line));
  CHECK(text_at(line, "status") == "pass");
  CHECK(number_at(line, "reward").has_value());
  CHECK(strings_at(line, "warnings").empty());
}

void check_failed(const json::value& line, const std::string& seam, const std::string& reason) {
  INFO(dump(line));
  check_status(line, "fail", reason);
  CHECK(text_at(line, "seam") == seam);
  CHECK(field(line, "reward").is_null() == !has({"completion", "verification", "cleanup"}, seam));
  CHECK(!text_at(line, "fix").empty());
}

void check_error(const json::value& line, const std::string& reason) {
  INFO(dump(line));
  check_status(line, "error", reason);
  CHECK(field(line, "reward").is_null());
}

void check_skipped(const json::value& line, const std::string& code, const std::string& reason) {
  INFO(dump(line));
  check_status(line, "skip", reason);
  CHECK(text_at(line, "code") == code);
  CHECK(!text_at(line, "fix").empty());
}

} // namespace wfcore::test

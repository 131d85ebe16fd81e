#include "client.hpp"

#include "conventions.hpp"

namespace container {
namespace {

using namespace std::chrono_literals;

constexpr auto answer_limit = 60s;
constexpr std::chrono::seconds pull_limit = 30min;

} // namespace

Client::Client(const Dialect& dialect, wf::StringMap variables)
    : program_(dialect.program), local_option_(dialect.local_option),
      fix_when_down_(dialect.fix_when_down), variables_(std::move(variables)) {
  for (const std::string& name : dialect.variables) {
    variables_.emplace(name, host_variable(name));
  }
  for (const std::string& name : dialect.path_variables) {
    std::string& path = variables_.emplace(name, host_variable(name)).first->second;
    path = path.empty() ? "" : std::filesystem::absolute(path).string();
  }
}

wf::Strings Client::argv(const wf::Strings& arguments) const {
  wf::Strings line = aimed({program_});
  add(line, arguments);
  return line;
}

wf::Strings Client::aimed(const wf::Strings& command) const {
  // Podman's monitor drops a file named "oom" in its working folder, if it can write there.
  wf::Strings line{"env", "-C", "/proc"};
  wf::Strings assignments;
  for (const auto& [name, value] : variables_) {
    if (value.empty()) {
      add(line, {"-u", name});
    } else {
      assignments.emplace_back(name).append("=").append(value);
    }
  }
  add(line, assignments);
  add(line, command);
  return line;
}

wf::Finished Client::run(const wf::Strings& arguments, std::chrono::seconds limit) const {
  const std::string& verb = arguments.front();
  if (!local_option_.empty() && (verb == "run" || verb == "start" || verb == "build")) {
    wf::Strings local{local_option_};
    add(local, arguments);
    wf::Finished finished = wf::run({.argv = argv(local), .timeout = limit});
    if (finished.ok() || !finished.err.starts_with("Error: unknown flag: --")) {
      return finished;
    }
  }
  return wf::run({.argv = argv(arguments), .timeout = limit});
}

wf::Finished Client::attempt(const wf::Strings& arguments) const {
  wf::Finished finished = run(arguments, arguments.front() == "run" ? pull_limit : answer_limit);
  if (finished.timed_out) {
    throw wf::Error::broken(program_ + " " + arguments.front() + " did not answer in time",
                            fix_when_down_);
  }
  return finished;
}

std::string Client::must(const wf::Strings& arguments) const {
  const wf::Finished finished = attempt(arguments);
  if (!finished.ok()) {
    fail(finished);
  }
  return finished.out;
}

/// The exit codes do not tell a refusal from a daemon that is down, so a second question does.
void Client::fail(const wf::Finished& failed, const std::string& fix) const {
  require_up();
  throw wf::Error::refused(trimmed(failed.err), fix);
}

void Client::require_up() const {
  const wf::Finished answer = attempt({"ps", "--quiet"});
  if (answer.code == 127) {
    throw wf::Error::broken(program_ + " is not on PATH", "install " + program_);
  }
  if (!answer.ok()) {
    throw wf::Error::broken(trimmed(answer.err), fix_when_down_);
  }
}

} // namespace container

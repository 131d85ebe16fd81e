#include "base/process.hpp"

#include "base/child.hpp"
#include "base/files.hpp"
#include "base/spawn.hpp"

#include <fmt/format.h>

#include <cstring>
#include <sstream>

namespace wfcore {
namespace {

std::vector<std::string> variables_of(const Command& command) {
  const auto& added = command.env;
  std::vector<std::string> variables = own_variables();
  std::erase_if(variables, [&](const std::string& variable) {
    return command.only_env || added.contains(variable.substr(0, variable.find('=')));
  });
  for (const auto& [name, value] : added) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  return variables;
}

int start(const Command& command, wf_streams streams) {
  const auto program = command.argv.empty() ? std::nullopt : find_program(command.argv.front());
  if (!program) {
    throw std::system_error(ENOENT, std::generic_category());
  }
  return spawn(*program, {command.argv.begin() + 1, command.argv.end()}, variables_of(command),
               command.cwd, streams);
}

} // namespace

std::string Finished::ending() const {
  if (timed_out) {
    return "timed out";
  }
  if (signal == 0) {
    return fmt::format("exit status {}", code);
  }
  const char* name = ::sigabbrev_np(signal);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

Finished run_process(const Command& command, const ProcessOptions& options) {
  return run_child(command, options, [&command](wf_streams streams) {
    return std::make_unique<Child>(start(command, streams), wait_for_child);
  });
}

std::optional<fs::path> find_program(const std::string& name) {
  const auto runnable = [](const fs::path& path) {
    std::error_code ignored;
    return ::access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path, ignored);
  };
  if (name.find('/') != std::string::npos) {
    return runnable(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  }
  std::istringstream folders(host_variable("PATH").value_or("/usr/local/bin:/usr/bin:/bin"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (const fs::path path = fs::path(folder) / name; !folder.empty() && runnable(path)) {
      return fs::absolute(path);
    }
  }
  return std::nullopt;
}

} // namespace wfcore

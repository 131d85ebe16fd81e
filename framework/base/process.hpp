#pragma once

#include "base/clock.hpp"
#include "base/output.hpp"

#include <wfcore/abi.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wfcore {

/// A program to run, on the host or in a sandbox.
struct Command {
  std::vector<std::string> argv;
  std::map<std::string, std::string> env{}; ///< Added to the default variables.
  std::string cwd{};
  std::string input{};     ///< Standard input, closed after the last byte.
  Milliseconds timeout{0}; ///< Zero for none.
  std::size_t output_limit = default_output_limit;
  bool only_env = false;         ///< On the host: pass none of the host's variables.
  bool input_stays_open = false; ///< In a sandbox: more input follows; see GuestProcess.
};

/// How a program ended. A non-zero exit is a result, not an error.
struct Finished {
  int code = 0;   ///< 128 + `signal` if one ended it; 127 if it could not start.
  int signal = 0; ///< Zero if it exited.
  bool timed_out = false;
  bool started = true; ///< If not, `err` says why.
  Output out{};
  Output err{};

  bool ok() const { return code == 0 && !timed_out; }
  /// "exit status 1", "SIGSEGV" or "timed out".
  std::string ending() const;
};

struct ProcessOptions {
  /// Replaces the command's input and the captured output.
  std::optional<wf_streams> streams{};
  /// Gets standard output as it comes, in place of Finished::out. Each call restarts the timeout.
  std::function<void(std::string_view)> on_output{};
  /// If set, an interrupt of this process sends the program SIGTERM, and SIGKILL after this long.
  std::optional<Milliseconds> interrupt_grace{};
};

/// Runs a program on the host, with the host's variables, in a process group of its own. The group
/// is killed if the program had to be stopped, and the program gets SIGTERM if wfcore dies.
Finished run_process(const Command& command, const ProcessOptions& options = {});

/// Where `name` is on PATH. A name with a slash is only tested.
std::optional<std::filesystem::path> find_program(const std::string& name);

} // namespace wfcore

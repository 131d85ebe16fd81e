#include "server_sandbox.hpp"

#include "bwrap/arguments.hpp"
#include "bwrap/hidden_folders.hpp"

#include <wfcore/links.hpp>

#include <fstream>
#include <set>
#include <sstream>

namespace mcp {
namespace {

namespace fs = std::filesystem;

constexpr const char* on_host_fix = ", or set `on_host = true` to run it on the host";

fs::path home_folder() {
  const std::string home = host_value("HOME");
  std::error_code absent;
  return fs::weakly_canonical(home.empty() ? "/" : home, absent);
}

bool holds_home(const fs::path& folder) {
  std::error_code absent;
  return wf::lies_in(home_folder(), fs::canonical(folder, absent));
}

/// The host's paths that a server needs in order to start.
class NeededPaths {
public:
  explicit NeededPaths(const StringMap& variables) : variables_(variables) {}

  void add(const fs::path& path) {
    if (std::error_code absent; fs::exists(path, absent) && !holds_home(path)) {
      paths_.insert(path.lexically_normal());
    }
  }

  /// A Node script also needs the packages beside it.
  void add_file(const fs::path& file) {
    fs::path outer;
    for (const fs::path& part : file) {
      if (outer /= part; part == "node_modules") {
        break;
      }
    }
    add(outer);
  }

  /// With its installation, whatever it links to, and its interpreter.
  void add_program(const fs::path& program) {
    std::error_code absent;
    if (!fs::is_regular_file(program, absent) || !programs_.insert(program).second) {
      return;
    }
    add_file(program);
    const fs::path folder = program.parent_path();
    if (folder.filename() == "shims") { // of a version manager, such as pyenv
      add(folder.parent_path());
    } else if (folder.filename() == "bin" && !holds_home(folder.parent_path())) {
      // Not the whole prefix, since one such as ~/.local or ~/.cargo holds the user's data.
      for (const char* part : {"bin", "lib", "lib64", "libexec", "pyvenv.cfg"}) {
        add(folder.parent_path() / part);
      }
      // Where its path is too long for a first line, a script starts its Python through sh.
      if (fs::exists(folder.parent_path() / "pyvenv.cfg", absent)) {
        add_program(folder / "python");
      }
    }
    if (fs::is_symlink(program)) {
      add_program((folder / fs::read_symlink(program)).lexically_normal());
    }
    add_interpreter_of(program);
  }

  const std::set<fs::path>& paths() const { return paths_; }

private:
  void add_interpreter_of(const fs::path& script) {
    std::array<char, 256> line{};
    std::ifstream(script).get(line.data(), line.size());
    if (!std::string_view(line.data()).starts_with("#!")) {
      return;
    }
    std::string interpreter;
    std::string argument;
    std::istringstream(line.data() + 2) >> interpreter >> argument;
    add_program(interpreter);
    if (interpreter.ends_with("/env") && variables_.contains("PATH")) {
      add_program(program_on_path(argument, variables_.at("PATH")).value_or(""));
    }
  }

  const StringMap& variables_;
  std::set<fs::path> paths_;
  std::set<fs::path> programs_;
};

/// Without those that lie in another, or in a part of the system that `hiding` does not cover.
std::vector<fs::path> paths_to_show(const SandboxedCommand& command, const Settings& settings,
                                    const Strings& hiding) {
  NeededPaths needed(command.variables);
  needed.add(settings.folder);
  needed.add_program(command.argv.front());
  for (const std::string& word : command.argv) {
    const fs::path named = (fs::path(command.cwd) / word).lexically_normal();
    if (std::error_code absent; fs::is_regular_file(named, absent)) {
      needed.add_file(named);
    }
  }
  std::vector<fs::path> shown;
  for (const fs::path& path : needed.paths()) {
    const auto holds_path = [&path](const fs::path& outer) { return wf::lies_in(path, outer); };
    const bool in_system = bwrap::lies_in_system(path) && std::ranges::none_of(hiding, holds_path);
    if (!in_system && std::ranges::none_of(command.writable, holds_path) &&
        std::ranges::none_of(command.readable, holds_path) &&
        std::ranges::none_of(shown, holds_path)) {
      shown.push_back(path);
    }
  }
  return shown;
}

/// Covers each private path wherever one of the `shown` paths makes it visible.
void cover_private_paths(Strings& options, const std::vector<fs::path>& shown,
                         const Strings& private_paths) {
  std::set<fs::path> covers;
  for (const fs::path& outer : shown) {
    for (const std::string& path : private_paths) {
      std::error_code absent;
      const fs::path real = fs::canonical(path, absent);
      const fs::path real_outer = fs::canonical(outer);
      if (!absent && wf::lies_in(real, real_outer) &&
          (real != real_outer || !fs::is_directory(real))) {
        covers.insert(real == real_outer ? outer : outer / real.lexically_relative(real_outer));
      }
    }
  }
  bwrap::add(options, bwrap::covering_arguments(covers));
}

} // namespace

Strings in_sandbox(const SandboxedCommand& inside, const Settings& settings) {
  const Strings& argv = inside.argv;
  const std::string refusal =
      std::string(settings.sandboxed ? "with a live model the MCP server" : "a task's setup") +
      " runs in a sandbox, ";
  if (!settings.folder.empty() && holds_home(settings.folder)) {
    throw Error::broken(refusal + "which must not see the home folder in `folder`",
                        std::string("give the server a folder of its own") + on_host_fix);
  }
  try {
    bwrap::checked_version();
  } catch (const Error& error) {
    throw Error::broken(refusal + "which this machine cannot make: " + error.what(),
                        error.fix + on_host_fix);
  }
  Strings command{find_program("bwrap")};
  bwrap::add(command, bwrap::isolation_arguments());
  Strings private_paths = settings.private_paths;
  private_paths.push_back(home_folder());
  const Strings hiding = bwrap::hiding_arguments(private_paths);
  bwrap::add(command, hiding);
  bwrap::add(command, {"--tmpfs", "/tmp"});
  // Browsers and clocks need these, and they hold nothing of the user's.
  for (const char* path : {"/etc/fonts", "/etc/chromium.d", "/etc/localtime"}) {
    bwrap::add(command, {"--ro-bind-try", path, path});
  }
  const std::vector<fs::path> shown = paths_to_show(inside, settings, hiding);
  for (const fs::path& path : shown) {
    // A program finds its libraries from its real place, so a link to it must stay a link.
    const bool keeps_link = fs::is_symlink(path) && !fs::is_directory(path) && path == argv.front();
    bwrap::add(command, keeps_link ? Strings{"--symlink", fs::read_symlink(path), path}
                                   : Strings{"--ro-bind", path, path});
  }
  cover_private_paths(command, shown, private_paths);
  for (const std::string& path : inside.readable) {
    bwrap::add(command, {"--ro-bind", path, path});
  }
  for (const std::string& path : inside.writable) {
    bwrap::add(command, {"--bind", path, path});
  }
  bwrap::add(command, {"--dir", inside.cwd, "--chdir", inside.cwd, "--"});
  bwrap::add(command, argv);
  return command;
}

} // namespace mcp

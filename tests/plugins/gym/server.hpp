#pragma once

#include "kit/background.hpp"
#include "kit/project.hpp"

namespace wfcore::test {

inline fs::path gym_test_file(const std::string& name) {
  return source_dir() / "tests/plugins/gym" / name;
}

/// A script of this folder, which writes its URL to the file that is its first argument.
class Server {
public:
  Server(const fs::path& python, const std::string& script, const Strings& arguments)
      : process_({.argv = command_line(python, script, arguments), .cwd = home_.path()}) {
    wait_until([this] { return fs::exists(home_ / "url") && fs::file_size(home_ / "url") > 0; });
  }

  std::string url() const { return read_file(home_ / "url"); }
  const TempDir& home() const { return home_; }
  void stop() { process_.end(SIGTERM); }

  /// [environment.NAME] for this server.
  std::string table(const std::string& name, const fs::path& rows,
                    const std::string& more = "") const {
    return fmt::format("[environment.{}]\nplugin = 'gym'\nurl = '{}'\ntasks_file = '{}'\n{}\n",
                       name, url(), rows.string(), more);
  }

private:
  /// With none of the developer's variables, which could switch on an exporter.
  Strings command_line(const fs::path& python, const std::string& script,
                       const Strings& arguments) const {
    Strings argv{"env",        "-i", "HOME=" + home_.path().string(),
                 python,       "-I", gym_test_file(script),
                 home_ / "url"};
    argv.insert(argv.end(), arguments.begin(), arguments.end());
    return argv;
  }

  TempDir home_;
  Background process_;
};

} // namespace wfcore::test

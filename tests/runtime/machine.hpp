#pragma once

// A machine to install on: an empty cache, and a PATH that has micromamba only on request.

#include "install/runtime.hpp"
#include "kit/kit.hpp"

#include <sstream>

namespace wfcore::test {

/// Tiny real packages.
inline Package semver(const std::string& version = "7.6.3") {
  return {"npm", "semver", version, "semver", "16"};
}
inline Package pyflakes(const std::string& version = "3.2.0") {
  return {"pypi", "pyflakes", version, "pyflakes", "3.9"};
}

inline Strings names_in(const fs::path& folder) {
  Strings names;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

/// Sets a variable of this process for a scope.
class Variable {
public:
  Variable(const char* name, const std::string& value) : name_(name), before_(host_variable(name)) {
    ::setenv(name, value.c_str(), 1);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { before_ ? ::setenv(name_, before_->c_str(), 1) : ::unsetenv(name_); }

private:
  const char* name_;
  std::optional<std::string> before_;
};

class Machine {
public:
  Machine() : micromamba_(find_program("micromamba")), path_("PATH", path_without_micromamba()) {}

  const TempDir& dir() const { return dir_; }
  fs::path cache() const { return dir_ / "cache"; }
  Strings cached() const { return names_in(cache() / "runtimes"); }

  Runtime install(const Package& package) const { return install_runtime(package, cache(), {}); }
  Error failure(const Package& package) const {
    return error_of([&] { install(package); });
  }

  /// False if the real machine has none.
  bool add_micromamba() const {
    if (micromamba_) {
      fs::create_symlink(*micromamba_, dir_ / "bin/micromamba");
    }
    return micromamba_.has_value();
  }
  void remove_micromamba() const { fs::remove(dir_ / "bin/micromamba"); }
  /// Puts a shell script at the front of PATH.
  void add_script(const std::string& name, const std::string& body) const {
    fs::permissions(dir_.write("bin/" + name, "#!/bin/sh\n" + body), fs::perms::owner_all);
  }

private:
  /// A folder that holds micromamba is replaced by links to its other programs.
  std::string path_without_micromamba() const {
    fs::create_directory(dir_ / "bin");
    Strings path{dir_ / "bin"};
    std::istringstream folders(host_variable("PATH").value_or("/usr/bin"));
    for (std::string folder; std::getline(folders, folder, ':');) {
      const Strings names = names_in(folder);
      if (!has(names, "micromamba")) {
        path.push_back(folder);
        continue;
      }
      const fs::path links = dir_ / fmt::format("links{}", path.size());
      fs::create_directory(links);
      for (const std::string& name : names) {
        fs::create_symlink(fs::path(folder) / name, links / name);
      }
      fs::remove(links / "micromamba");
      path.push_back(links);
    }
    return join(path, ":");
  }

  TempDir dir_;
  std::optional<fs::path> micromamba_;
  Variable path_;
};

inline constexpr const char* no_npm = "needs npm and its registry";
inline bool npm_works() {
  return run_process({.argv = {"npm", "view", "semver@7.6.3", "version", "--fetch-retries=0"},
                      .timeout = 30s})
      .ok();
}

inline constexpr const char* no_pip = "needs Python with ensurepip, and pip's registry";
inline bool pip_works() {
  return run_process({.argv = {"python3", "-c", "import ensurepip"}}).ok() &&
         run_process(
             {.argv = {"python3", "-m", "pip", "index", "versions", "pyflakes", "--retries=0"},
              .timeout = 30s})
             .ok();
}

} // namespace wfcore::test

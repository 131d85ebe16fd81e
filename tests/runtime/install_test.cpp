// Installs of real packages from the user's registries.

#include "base/parallel.hpp"
#include "runtime/machine.hpp"

#include <sys/stat.h>

using namespace wfcore;
using namespace wfcore::test;

namespace {

/// Moves the runtime out of the cache and runs it there, with no variables but its own.
std::string output_elsewhere(const Machine& machine, const Runtime& runtime, const Strings& words) {
  const fs::path moved = machine.dir() / "else where";
  fs::rename(runtime.dir, moved);
  Strings path;
  for (const std::string& folder : runtime.path) {
    path.push_back(moved / folder);
  }
  Strings argv{"env", "-i", "PATH=" + join(path, ":")};
  for (const auto& [name, file] : runtime.path_variables) {
    argv.push_back(name + "=" + (moved / file).string());
  }
  for (const std::string& part : runtime.program) {
    argv.push_back(moved / part);
  }
  argv.insert(argv.end(), words.begin(), words.end());
  const Finished finished = run_process({.argv = argv, .timeout = 30s});
  fs::rename(moved, runtime.dir);
  CHECK_MESSAGE(finished.ok(), finished.err.text());
  return finished.out.text();
}

/// What another user could not read, or run as its owner can.
Strings closed_files(const fs::path& folder) {
  Strings closed;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const auto mode = static_cast<unsigned>(entry.symlink_status().permissions());
    if ((mode & 05U) != ((mode >> 6U) & 05U)) {
      closed.push_back(entry.path());
    }
  }
  return closed;
}

Runtime install_with_private_umask(const Machine& machine, const Package& package) {
  const mode_t before = ::umask(077);
  Runtime runtime = machine.install(package);
  ::umask(before);
  CHECK(closed_files(runtime.dir) == Strings{});
  CHECK(fs::status(runtime.dir).permissions() == static_cast<fs::perms>(0755));
  return runtime;
}

} // namespace

TEST_CASE("an npm package runs from another path with the host's Node") {
  SKIP_UNLESS(npm_works(), no_npm);
  const Machine machine;
  CHECK_FALSE(find_runtime(semver(), machine.cache()));
  const Runtime runtime = install_with_private_umask(machine, semver());
  CHECK_FALSE(runtime.self_contained);
  CHECK(encode(find_runtime(semver(), machine.cache()).value()) == encode(runtime));
  CHECK(output_elsewhere(machine, runtime, {"-i", "minor", "1.2.3"}) == "1.3.0\n");
  CHECK_FALSE(find_runtime(semver("7.6.2"), machine.cache()));

  fs::remove(runtime.dir / "bin/node");
  fs::create_symlink(machine.dir() / "uninstalled/node", runtime.dir / "bin/node");
  CHECK_FALSE(find_runtime(semver(), machine.cache()));
  CHECK(output_elsewhere(machine, machine.install(semver()), {"1.2.3"}) == "1.2.3\n");
}

TEST_CASE("a PyPI package runs from another path with bytecode that a copy cannot spoil") {
  SKIP_UNLESS(pip_works(), no_pip);
  const Machine machine;
  const Runtime runtime = install_with_private_umask(machine, pyflakes("latest"));
  CHECK(runtime.program == Strings{"bin/python", "bin/pyflakes"});
  CHECK(find_runtime(pyflakes("latest"), machine.cache()).value().key == runtime.key);
  const Finished threshold =
      run_process({{runtime.dir / "bin/python", "-c", "import gc; print(gc.get_threshold()[0])"}});
  CHECK(threshold.out.text() == "100000\n");
  CHECK_CONTAINS(output_elsewhere(machine, runtime, {"--version"}), runtime.version + " Python");
  Strings flags; // PEP 552: 1 is "by hash, unchecked".
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(runtime.dir / "lib")) {
    if (contains(entry.path().string(), "/pyflakes/__pycache__/api.")) {
      flags.push_back(read_file(entry.path()).substr(4, 1));
    }
  }
  CHECK(flags == Strings{"\1"});
}

TEST_CASE("micromamba adds a self-contained runtime that is then preferred") {
  SKIP_UNLESS(npm_works(), no_npm);
  const Machine machine;
  const Runtime host = machine.install(semver());
  SKIP_UNLESS(machine.add_micromamba(), "needs micromamba");
  CHECK(find_runtime(semver(), machine.cache()).value().key == host.key);
  const Runtime own = install_with_private_umask(machine, semver());
  CHECK(own.self_contained);
  CHECK(own.key != host.key);
  CHECK(host.path_variables.empty());
  CHECK(find_runtime(semver(), machine.cache()).value().path_variables ==
        StringMap{{"OPENSSL_CONF", "node/ssl/openssl.cnf"}});
  CHECK(fs::canonical(own.dir / "bin/node") == fs::canonical(own.dir) / "node/bin/node");
  CHECK(output_elsewhere(machine, own, {"1.2.3"}) == "1.2.3\n");
  machine.remove_micromamba();
  CHECK(find_runtime(semver(), machine.cache()).value().key == own.key);
  CHECK(machine.install(semver()).key == own.key);
}

TEST_CASE("micromamba gives a PyPI package its own Python and further packages and programs") {
  SKIP_UNLESS(pip_works(), no_pip);
  const Machine machine;
  SKIP_UNLESS(machine.add_micromamba(), "needs micromamba");
  Package package = pyflakes();
  package.program = "python";
  package.with = {"six<1.16"};
  package.programs = {"tmux"};
  const Runtime runtime = machine.install(package);
  CHECK(runtime.self_contained);
  CHECK(fs::canonical(runtime.dir / runtime.path.at(0) / "tmux") ==
        fs::canonical(runtime.dir) / "programs/bin/tmux");
  CHECK_CONTAINS(output_elsewhere(machine, runtime,
                                  {"-uc", "import os, pyflakes, six, sys; print(six.__version__, "
                                          "sys.version[:4]); os.execlp('tmux', 'tmux', '-V')"}),
                 "1.15.0 3.12\ntmux ");
}

TEST_CASE("a driver on Node finds the packages and the host's programs") {
  SKIP_UNLESS(npm_works(), no_npm);
  const Machine machine;
  Package package = semver();
  package.program = "node";
  package.with = {"ms@<2.1"};
  package.programs = {"wf-greeter"};
  const Error error = machine.failure(package);
  CHECK_CONTAINS(error.what(), "it needs wf-greeter");
  CHECK_CONTAINS(error.fix, "micromamba");

  machine.add_script("wf-greeter", "echo hello");
  const Runtime runtime = machine.install(package);
  CHECK(has(runtime.host_dirs, fs::canonical(machine.dir() / "bin").string()));
  CHECK(output_elsewhere(machine, runtime,
                         {"-p", "require('semver').clean(require('ms/package.json').version) + ' ' "
                                "+ child_process.execFileSync('wf-greeter')"}) ==
        "2.0.0 hello\n\n");
  fs::remove(machine.dir() / "bin/wf-greeter");
  CHECK_FALSE(find_runtime(package, machine.cache()));
}

TEST_CASE("a real package's install script runs in the sandbox") {
  SKIP_UNLESS(npm_works(), no_npm);
  const Machine machine;
  // Like Claude Code's, this script replaces a launcher with the native program.
  const Runtime runtime = machine.install({"npm", "esbuild", "0.24.0", "esbuild", "18"});
  CHECK(read_file(runtime.dir / runtime.program.at(0)).substr(1, 3) == "ELF");
}

TEST_CASE("latest is resolved by an install and remembered") {
  SKIP_UNLESS(npm_works(), no_npm);
  const Machine machine;
  CHECK_FALSE(find_runtime(semver("latest"), machine.cache()));
  const Runtime runtime = machine.install(semver("latest"));
  CHECK(runtime.version != "latest");
  CHECK(find_runtime(semver("latest"), machine.cache()).value().key == runtime.key);
  CHECK(find_runtime(semver(runtime.version), machine.cache()).value().key == runtime.key);
  write_file(runtime.dir / "mark", "");
  CHECK(fs::exists(machine.install(semver("latest")).dir / "mark"));
}

TEST_CASE("concurrent installs of one package install it once") {
  SKIP_UNLESS(npm_works(), no_npm);
  const Machine machine;
  std::atomic<int> installs = 0;
  Strings keys(4);
  for_each_index(keys.size(), keys.size(), [&](std::size_t index) {
    keys[index] = install_runtime(semver(), machine.cache(), [&](std::string_view step) {
                    installs += step.starts_with("installing") ? 1 : 0;
                  }).key;
  });
  CHECK(installs == 1);
  CHECK(keys == Strings(4, keys[0]));
  CHECK(machine.cached() == Strings{".lock", keys[0]});
}

TEST_CASE("npm: a missing version and a missing program are named") {
  SKIP_UNLESS(npm_works(), no_npm);
  const Machine machine;
  const Error error = machine.failure(semver("0.0.999"));
  CHECK_CONTAINS(error.what(), "version 0.0.999 does not exist");
  CHECK_CONTAINS(error.fix, "`version`");
  Package misnamed = semver();
  misnamed.program = "other";
  CHECK_CONTAINS(machine.failure(misnamed).what(), "no program \"other\" (found: semver)");
  CHECK(machine.cached() == Strings{".lock"});
}

TEST_CASE("PyPI: a missing version and a missing extra are named") {
  SKIP_UNLESS(pip_works(), no_pip);
  const Machine machine;
  CHECK_CONTAINS(machine.failure(pyflakes("0.0.999")).what(), "version 0.0.999 does not exist");
  Package with_extra = pyflakes("3.2"); // which pip prints as 3.2.0
  with_extra.extras = {"mcp"};
  CHECK_CONTAINS(machine.failure(with_extra).what(), "does not provide the extra 'mcp'");
  CHECK(machine.cached() == Strings{".lock"});
}

// A PyPI runtime: a conda environment, or a virtual environment over the host's Python. Either
// finds its packages from where bin/python lies. The scripts' first lines name the folder in which
// they were made, so a script is always run as an argument of bin/python.

#include "install/interpreter.hpp"

#include "base/text.hpp"
#include "install/build_sandbox.hpp"

#include <fstream>
#include <regex>
#include <sstream>

namespace wfcore {
namespace {

constexpr const char* python_probe = R"py(
import importlib.util, platform, sys
print(platform.python_version())
print(getattr(sys, "_base_executable", sys.executable))
if not importlib.util.find_spec("ensurepip"):
    print("ensurepip (on Debian, the package python3-venv)")
)py";

/// Runs pip. pip builds a source distribution, even to learn its version, by starting Python again:
/// that child is moved into the sandbox, or refused if there is none. The pip that fetches a
/// build's tools needs the user's registry settings, so it stays on the host, under this same
/// guard.
constexpr const char* pip_guard = R"py(
import json, os, runpy, subprocess, sys
SANDBOX, BUILDS = json.loads(os.environ["WFCORE_BUILD_SANDBOX"]), os.environ["TMPDIR"]
start = subprocess.Popen.__init__

def confined(argv, env, cwd):
    if not SANDBOX:
        sys.exit(os.environ["WFCORE_REFUSAL"] + "the build of a source distribution")
    if "pip" in os.path.basename(argv[1]) and argv[2:3] == ["install"]:
        return [argv[0], "-I", __file__, *argv[2:]], env
    kept = {name: env[name] for name in env if name.startswith(("PEP517_", "_PYPROJECT_HOOKS_"))}
    for name, usual in ("PYTHONPATH", []), ("PATH", [sys.prefix + "/bin", "/usr/local/bin", os.defpath]):
        own = [path for path in env.get(name, "").split(":") if path.startswith(BUILDS)]
        kept[name] = ":".join(own + usual)
    options = [word for pair in kept.items() for word in ("--setenv", *pair)]
    writable = [BUILDS]
    if argv[2:3] == ["build_wheel"]:  # into an empty folder, which may be in pip's cache
        with open(os.path.join(argv[3], "input.json")) as request:
            writable.append(json.load(request)["kwargs"]["wheel_directory"])
    options += [word for folder in writable for word in ("--bind", folder, folder)]
    return [*SANDBOX, *options, "--chdir", cwd or BUILDS, "--", *argv], {}

def guarded(self, argv, *more, env=None, cwd=None, **options):
    if argv[0] == sys.executable:
        argv, env = confined(list(argv), env or os.environ, cwd)
    start(self, argv, *more, env=env, cwd=cwd, **options)

subprocess.Popen.__init__ = guarded
runpy.run_module("pip", run_name="__main__", alter_sys=True)
)py";

Language python() {
  // Packages are slow to allow the newest Python, so a settled one comes first.
  return {.title = "Python",
          .conda_name = "python",
          .usual_series = "3.12",
          .conda_companions = {"pip"},
          .programs = {"python3.12", "python3.13", "python3.11", "python3", "python3.14"},
          .probe = {"-I", "-c", python_probe}};
}

void add_own_python(const InstallJob& job, const fs::path& micromamba) {
  create_conda_prefix(job, conda_packages(python(), job.package), micromamba, job.root);
}

Strings link_host_python(const InstallJob& job) {
  const fs::path program = find_host_interpreter(job, python());
  const Finished finished = run_installer(job, {{program, "-I", "-m", "venv", job.root}});
  if (!finished.ok()) {
    throw installer_failure(job.package, "venv", finished);
  }
  return host_dirs_of(program);
}

/// pip words three causes alike: no such version, no such package, and the wrong Python.
Error pip_failure(const Package& package, const Finished& finished) {
  const std::string& said = finished.err.text();
  const bool unreachable = contains(said, "Retrying (") || contains(said, "Could not fetch URL");
  for (const std::string_view line : split_lines(said)) {
    if (contains(line, "require a different python") &&
        contains(line, " " + package.version + " Requires-Python")) {
      const std::string_view rest = line.substr(line.find(" " + package.version + " ") + 1);
      return install_failure(
          package, "it does not support this Python: " + excerpt(rest.substr(0, rest.find(';'))),
          "choose another version, or put micromamba on PATH and declare an `interpreter` that "
          "the package supports");
    }
    // A dependency's line has "(from PARENT)" before its versions.
    if (!unreachable && contains(line, "==" + package.version + " (from versions: ")) {
      return contains(line, "versions: none") ? missing_package(package, line)
                                              : missing_version(package, line);
    }
  }
  return installer_failure(package, "pip", finished);
}

BuildSandbox python_sandbox(const InstallJob& job) {
  return {job, {job.root / "bin/python"}};
}

/// pip's own error would only say that it finds no version.
void explain_only_binary(const InstallJob& job, const Finished& failed) {
  const Finished settings =
      run_installer(job, {{job.root / "bin/python", "-I", "-m", "pip", "config", "list"}});
  if (contains(failed.err.text(), "No matching distribution") &&
      contains(settings.out.text(), ".only-binary=")) {
    throw install_failure(
        job.package,
        "your pip settings say only-binary, and there is no wheel for all that it needs: " +
            last_words(failed.err.tail()),
        "check its version; run `PIP_ONLY_BINARY=:none: wfcore install`, which builds in a "
        "sandbox; "
        "or leave this harness out");
  }
}

/// Runs pip on the host, with the user's registry settings. Only before the package is installed,
/// since after that the runtime's Python runs the package's .pth files.
Finished run_pip(const InstallJob& job, Strings argv) {
  const BuildSandbox sandbox = python_sandbox(job);
  const fs::path guard = job.scratch / "guard.py";
  write_file(guard, pip_guard);
  fs::create_directories(job.scratch / "builds");
  // Without -I, pip would count the user's own packages as installed and leave them out.
  argv.insert(argv.begin(),
              {job.root / "bin/python", "-I", guard, "--no-input", "--disable-pip-version-check"});
  StringMap variables{{"TMPDIR", fs::canonical(job.scratch / "builds")},
                      {"WFCORE_REFUSAL", std::string(guard_refusal)},
                      {"PIP_REQUIRE_VIRTUALENV", "0"},
                      {"PIP_USER", "0"},
                      {"PIP_QUIET", "0"},
                      {"PIP_TARGET", ""},
                      {"PIP_PREFIX", ""},
                      {"PIP_ROOT_USER_ACTION", "ignore"}};
  variables.merge(sandbox.variable());
  Finished finished = run_installer(job, {argv, variables});
  if (finished.ok()) {
    return finished;
  }
  if (const auto code = refused_code(finished.err.text()); code && !sandbox.works()) {
    throw sandbox.refusal(*code);
  }
  explain_only_binary(job, finished);
  throw pip_failure(job.package, finished);
}

std::string latest_pypi_version(const InstallJob& job) {
  run_pip(job, {"install", "--dry-run", "--no-deps", "--ignore-installed", "--report",
                job.scratch / "report.json", job.package.name});
  const json::value report = parse_json(read_file(job.scratch / "report.json"));
  const json::array& chosen = array_at(report, "install");
  return chosen.empty() ? "" : text_at(field(chosen.front(), "metadata"), "version");
}

/// pip leaves out yanked releases, and those with no file for this machine.
Strings pypi_releases(const InstallJob& job) {
  constexpr std::string_view label = "Available versions: ";
  const Finished finished =
      run_pip(job, {"index", "versions", "--pre", "--ignore-requires-python", job.package.name});
  for (const std::string_view line : split_lines(finished.out.text())) {
    if (line.starts_with(label)) {
      Strings releases;
      std::istringstream list{std::string(line.substr(label.size()))};
      for (std::string version; std::getline(list, version, ',');) {
        releases.emplace_back(trim(version));
      }
      return releases;
    }
  }
  throw missing_package(job.package, finished.out.text());
}

/// pip only warns, and the harness would then run without the feature. Its line has the package's
/// own spelling of the name and the version, so only the name is compared, loosely.
void require_extras(const Package& package, const Finished& fetched) {
  const std::string name = std::regex_replace(package.name, std::regex("[-_.]+"), "[-_.]+");
  for (const std::string& extra : package.extras) {
    const std::regex warning(fmt::format(" {} \\S+ does not provide the extra '{}'", name, extra),
                             std::regex::icase);
    for (const std::string_view line : split_lines(fetched.err.text())) {
      if (std::regex_search(excerpt(line, 500), warning)) {
        throw install_failure(package, excerpt(line), "choose a version that has this extra");
      }
    }
  }
}

/// Imports make millions of objects and no garbage, and Python's default of a search for cycles
/// after every 700 takes a quarter of a harness's start.
void collect_garbage_less_often(const InstallJob& job) {
  for (const fs::directory_entry& folder : fs::directory_iterator(job.root / "lib")) {
    if (const fs::path packages = folder.path() / "site-packages"; fs::is_directory(packages)) {
      write_file(packages / "wfcore.pth", "import gc; gc.set_threshold(100000)\n");
    }
  }
}

/// Unpacks the wheels and compiles them. A read-only runtime cannot cache bytecode, and the usual
/// kind goes stale when a copy changes the sources' times, so it is checked by hash or not at all.
void install_wheels(const InstallJob& job, const fs::path& wheels) {
  const BuildSandbox sandbox = python_sandbox(job);
  const fs::path python = job.root / "bin/python";
  Strings argv{python,
               "-I",
               "-m",
               "pip",
               "--isolated",
               "--disable-pip-version-check",
               "install",
               "--no-index",
               "--no-deps",
               "--no-warn-script-location",
               sandbox.works() ? "--no-compile" : "--compile"};
  for (const fs::directory_entry& wheel : fs::directory_iterator(wheels)) {
    argv.push_back(wheel.path());
  }
  // Unpacking runs none of a wheel's code, so it may be done without a sandbox. pip then compiles
  // too, because a second Python would load the package's .pth files.
  const Finished finished =
      sandbox.works()
          ? sandbox.run(argv, wheels)
          : run_installer(job,
                          {.argv = argv,
                           .env = {{"SOURCE_DATE_EPOCH", "1"}, {"PIP_CONFIG_FILE", "/dev/null"}},
                           .only_env = true});
  if (!finished.ok()) {
    throw installer_failure(job.package, "pip", finished);
  }
  if (sandbox.works()) {
    // The result is ignored, since packages ship files that are not meant to compile.
    sandbox.run({python, "-I", "-S", "-m", "compileall", "-qq", "-f", "-j0",
                 "--invalidation-mode=unchecked-hash", job.root / "lib"});
  }
}

bool is_native(const fs::path& program) {
  std::string start(4, '\0');
  std::ifstream(program, std::ios::binary).read(start.data(), 4);
  return start == "\177ELF";
}

Runtime add_pypi_package(const InstallJob& job) {
  const Package& package = job.package;
  const std::string extras = package.extras.empty() ? "" : "[" + join(package.extras, ",") + "]";
  const fs::path wheels = job.scratch / "wheels";
  Strings argv{"wheel", "--wheel-dir", wheels, package.name + extras + "==" + package.version};
  argv.insert(argv.end(), package.with.begin(), package.with.end());
  require_extras(package, run_pip(job, argv));
  collect_garbage_less_often(job);
  install_wheels(job, wheels);
  const std::string program = "bin/" + package.program;
  if (!find_program(job.root / program)) {
    throw missing_program(package, job.root / "bin");
  }
  trim_conda_prefix(job, "");
  return {.program =
              is_native(job.root / program) ? Strings{program} : Strings{"bin/python", program}};
}

} // namespace

const Installer pypi_installer{add_own_python, link_host_python, latest_pypi_version, pypi_releases,
                               add_pypi_package};

} // namespace wfcore

// A PyPI runtime: a conda environment, or a virtual environment over the host's Python. Either
// finds its packages from where bin/python lies. The scripts' first lines name the folder in which
// they were made, so a script is always run as an argument of bin/python.

#include "install/interpreter.hpp"

#include "base/text.hpp"

#include <fstream>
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
  const Finished finished = run_installer(job, {program, "-I", "-m", "venv", job.root});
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

Finished run_pip(const InstallJob& job, Strings argv) {
  // Without -I, pip would count the user's own packages as installed and leave them out.
  argv.insert(argv.begin(), {job.root / "bin/python", "-I", "-m", "pip", "--no-input",
                             "--disable-pip-version-check"});
  Finished finished = run_installer(job, argv,
                                    {{"PIP_REQUIRE_VIRTUALENV", "0"},
                                     {"PIP_USER", "0"},
                                     {"PIP_QUIET", "0"},
                                     {"PIP_TARGET", ""},
                                     {"PIP_PREFIX", ""},
                                     {"PIP_ROOT_USER_ACTION", "ignore"}});
  if (!finished.ok()) {
    throw pip_failure(job.package, finished);
  }
  return finished;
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

/// pip only warns, and the harness would then run without the feature.
void require_extras(const Package& package, const Finished& installed) {
  for (const std::string_view line : split_lines(installed.err.text())) {
    for (const std::string& extra : package.extras) {
      if (contains(line, package.version + " does not provide the extra '" + extra + "'")) {
        throw install_failure(package, excerpt(line), "choose a version that has this extra");
      }
    }
  }
}

/// A read-only runtime cannot cache bytecode, and the usual kind goes stale when a copy changes the
/// sources' times. The result is ignored, since packages ship files that are not meant to compile.
void compile_bytecode(const InstallJob& job) {
  // The workers' socket may not fit under the staging folder's long path.
  run_installer(job,
                {job.root / "bin/python", "-I", "-m", "compileall", "-qq", "-f", "-j0",
                 "--invalidation-mode=unchecked-hash", job.root / "lib"},
                {{"TMPDIR", host_variable("TMPDIR").value_or("/tmp")}});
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

bool is_native(const fs::path& program) {
  std::string start(4, '\0');
  std::ifstream(program, std::ios::binary).read(start.data(), 4);
  return start == "\177ELF";
}

Runtime add_pypi_package(const InstallJob& job) {
  const Package& package = job.package;
  const std::string extras = package.extras.empty() ? "" : "[" + join(package.extras, ",") + "]";
  Strings argv{"install", "--no-compile", "--no-warn-script-location",
               package.name + extras + "==" + package.version};
  argv.insert(argv.end(), package.with.begin(), package.with.end());
  require_extras(package, run_pip(job, argv));
  const std::string program = "bin/" + package.program;
  if (!find_program(job.root / program)) {
    throw missing_program(package, job.root / "bin");
  }
  collect_garbage_less_often(job);
  compile_bytecode(job);
  trim_conda_prefix(job.root);
  return {.program =
              is_native(job.root / program) ? Strings{program} : Strings{"bin/python", program}};
}

} // namespace

const Installer pypi_installer{add_own_python, link_host_python, latest_pypi_version, pypi_releases,
                               add_pypi_package};

} // namespace wfcore

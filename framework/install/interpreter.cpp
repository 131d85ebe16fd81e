#include "install/interpreter.hpp"

#include "base/text.hpp"
#include "install/build_sandbox.hpp"

#include <sstream>

namespace wfcore {
namespace {

using Version = std::array<int, 3>;

Version parse_version(std::string_view text) {
  Version version{};
  std::istringstream parts{std::string(text)};
  char dot = 0;
  parts >> version[0] >> dot >> version[1] >> dot >> version[2];
  return version;
}

bool under_usr(const fs::path& path) {
  // Sandboxes do not show the source folders there.
  return path.string().starts_with("/usr/") && !contains(path.string(), "/src/");
}

/// The folders under /usr come first, whatever PATH says: every sandbox that can use a host's
/// interpreter has them.
std::vector<fs::path> candidates(const Language& language) {
  std::vector<fs::path> found;
  for (const std::string folder : {"/usr/local/bin/", "/usr/bin/", ""}) {
    for (const std::string& name : language.programs) {
      const auto program = find_program(folder + name);
      if (program && std::ranges::find(found, *program) == found.end()) {
        found.push_back(*program);
      }
    }
  }
  return found;
}

} // namespace

std::string conda_requirement(const Language& language, const std::string& oldest) {
  const Version needed = parse_version(oldest);
  std::string series = language.usual_series;
  if (needed > parse_version(series)) {
    series = contains(series, ".") ? fmt::format("{}.{}", needed[0], needed[1])
                                   : std::to_string(needed[0]);
  }
  return fmt::format("{} {}.*{}", language.conda_name, series,
                     oldest.empty() ? "" : ",>=" + oldest);
}

Strings conda_packages(const Language& language, const Package& package) {
  Strings requirements = language.conda_companions;
  requirements.push_back(conda_requirement(language, package.interpreter));
  return requirements;
}

void create_conda_prefix(const InstallJob& job, const Strings& requirements,
                         const fs::path& micromamba, const fs::path& prefix) {
  // Copies, since changing the mode of a linked file would change micromamba's own cache.
  Strings argv{micromamba,
               "create",
               "--yes",
               "--quiet",
               "--always-copy",
               "--no-pyc",
               "--override-channels",
               "--channel=conda-forge",
               "--prefix=" + prefix.string()};
  argv.insert(argv.end(), requirements.begin(), requirements.end());
  const Finished finished = run_installer(job, {argv});
  if (!finished.ok()) {
    throw installer_failure(job.package, "micromamba", finished);
  }
  // It records the addresses of the user's mirror, which no sandbox may see.
  fs::remove_all(prefix / "conda-meta");
}

void trim_conda_prefix(const InstallJob& job, const fs::path& prefix) {
  for (const char* folder : {"include", "man", "share/doc", "share/man"}) {
    remove_from_runtime(job.root, prefix / folder);
  }
}

fs::path find_host_interpreter(const InstallJob& job, const Language& language) {
  std::optional<fs::path> outside_usr;
  Strings unfit;
  for (const fs::path& candidate : candidates(language)) {
    Strings argv = language.probe;
    argv.insert(argv.begin(), candidate);
    const Finished probed = run_installer(job, {argv});
    const auto lines = split_lines(probed.out.text());
    std::error_code failure;
    fs::path real = fs::canonical(lines.size() < 2 ? "" : lines[1], failure);
    if (!probed.ok() || failure) {
      continue; // Such as a shim for a version that is not selected.
    }
    const bool too_old = parse_version(lines[0]) < parse_version(job.package.interpreter);
    if (too_old || lines.size() > 2) {
      const std::string why = fmt::format("{} {} {}", real.string(), too_old ? "is" : "lacks",
                                          excerpt(lines[too_old ? 0 : 2]));
      if (!has(unfit, why)) {
        unfit.push_back(why);
      }
    } else if (under_usr(real)) {
      return real;
    } else if (!outside_usr) {
      outside_usr = real;
    }
  }
  if (outside_usr) {
    return *outside_usr;
  }
  const std::string& oldest = job.package.interpreter;
  const std::string wanted = language.title + (oldest.empty() ? "" : " " + oldest + " or later");
  throw install_failure(
      job.package,
      fmt::format("it needs {}, and {}", wanted,
                  unfit.empty() ? "this machine has none" : name_some(unfit)),
      fmt::format("put micromamba on PATH, so that wfcore can fetch {} from conda-forge, or "
                  "install {}",
                  language.title, wanted));
}

Strings host_dirs_of(const fs::path& interpreter) {
  if (under_usr(interpreter)) {
    return {};
  }
  // Not the whole prefix, which for ~/bin/node is the user's home.
  Strings folders{interpreter.parent_path()};
  for (const char* name : {"lib", "lib64"}) {
    const fs::path libraries = interpreter.parent_path().parent_path() / name;
    if (fs::is_directory(libraries)) {
      folders.push_back(libraries);
    }
  }
  return folders;
}

} // namespace wfcore

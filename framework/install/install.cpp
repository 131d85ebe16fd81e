// The order of an install's steps.

#include "base/text.hpp"
#include "install/installer.hpp"
#include "install/programs.hpp"
#include "install/staging.hpp"
#include "install/store.hpp"

namespace wfcore {
namespace {

using Progress = std::function<void(std::string_view)>;

/// A self-contained runtime serves everywhere; the host's kind only if no better can be made.
std::optional<Runtime> installed(const Package& package, Flavour wanted, const fs::path& cache) {
  if (package.version == "latest") {
    return std::nullopt;
  }
  return wanted == Flavour::host ? find_runtime(package, cache)
                                 : load_runtime(package, wanted, cache);
}

void pin_latest(InstallJob& job, const Installer& installer) {
  Package pinned = job.package;
  pinned.version = installer.latest_version(job);
  try {
    check_package(pinned);
  } catch (const Error&) {
    throw install_failure(
        job.package,
        fmt::format("the registry gave \"{}\" as the latest version", excerpt(pinned.version)),
        "set the harness's `version` to a published one");
  }
  job.package = pinned;
}

Runtime build(const Package& package, const std::optional<fs::path>& micromamba,
              const Staging& staging, const fs::path& cache, const Progress& progress) {
  const Flavour flavour = micromamba ? Flavour::self_contained : Flavour::host;
  const Installer& installer = package.source == "npm" ? npm_installer : pypi_installer;
  InstallJob job{package, staging.root(), staging.scratch()};
  Strings host_dirs;
  if (micromamba) {
    progress(fmt::format("fetching an interpreter for {} from conda-forge", package.label()));
    installer.add_own_interpreter(job, *micromamba);
  } else {
    host_dirs = installer.link_host_interpreter(job);
  }
  // Only now, because the installer that knows the user's registry comes with the interpreter.
  if (package.version == "latest") {
    pin_latest(job, installer);
    if (const auto runtime = installed(job.package, flavour, cache)) {
      return *runtime;
    }
  }
  progress(fmt::format("installing {}", job.package.label()));
  if (micromamba) {
    add_own_programs(job, *micromamba);
  } else {
    for (const std::string& folder : link_host_programs(job)) {
      if (!has(host_dirs, folder)) {
        host_dirs.push_back(folder);
      }
    }
  }
  Runtime runtime = installer.add_package(job);
  if (!package.programs.empty()) {
    runtime.path.emplace_back(programs_path);
  }
  runtime.dir = job.root;
  runtime.key = runtime_key(job.package, flavour);
  runtime.version = job.package.version;
  runtime.self_contained = flavour == Flavour::self_contained;
  runtime.host_dirs = host_dirs;
  runtime.path_variables = path_variables_of(runtime);
  save_runtime(runtime);
  runtime.dir = runtimes_dir(cache) / runtime.key;
  staging.publish(runtime.dir);
  return runtime;
}

Runtime install_from_registry(const Package& package, const fs::path& cache,
                              const Progress& progress) {
  const auto micromamba = find_program("micromamba");
  const Flavour flavour = micromamba ? Flavour::self_contained : Flavour::host;
  const fs::path runtimes = runtimes_dir(cache);
  if (const auto runtime = installed(package, flavour, cache)) {
    InstallLock::tidy(runtimes);
    return *runtime;
  }
  const InstallLock lock(runtimes, [&] { progress("waiting for another install to finish"); });
  if (const auto runtime = installed(package, flavour, cache)) {
    return *runtime;
  }
  Runtime runtime = build(package, micromamba, Staging(runtimes, lock), cache, progress);
  if (package.version == "latest") {
    remember_latest(package, runtime.version, cache);
  }
  return runtime;
}

Runtime require_folder(const Package& package, const fs::path& cache) {
  if (const auto runtime = find_runtime(package, cache)) {
    return *runtime;
  }
  std::error_code ignored;
  if (fs::is_directory(package.name, ignored)) {
    throw missing_program(package, package.name);
  }
  throw install_failure(package, "there is no such folder", "create it, or correct its path");
}

} // namespace

Runtime install_runtime(const Package& package, const fs::path& cache, const Progress& progress) {
  check_package(package);
  if (package.source == "folder") {
    return require_folder(package, cache);
  }
  if (!package.beside.empty()) {
    Package alone = package;
    alone.beside.clear();
    Runtime runtime = install_runtime(alone, cache, progress);
    for (const Package& other : package.beside) {
      add_beside(runtime, install_runtime(other, cache, progress));
    }
    return runtime;
  }
  try {
    return install_from_registry(
        package, cache, progress ? progress : [](std::string_view) {});
  } catch (const Error& error) {
    if (says_disk_is_full(error.what())) {
      throw Error::broken(error.what(), make_room);
    }
    throw;
  } catch (const fs::filesystem_error& error) {
    throw install_failure(package,
                          fmt::format("{}: {}", error.path1().string(), error.code().message()),
                          "set WFCORE_CACHE to a writable folder with enough room");
  }
}

} // namespace wfcore

// An npm runtime: node_modules/, and bin/node, a link to node/bin/node or to the host's Node. Only
// bin/ goes on PATH, so that nothing else hides a task's own programs.

#include "install/interpreter.hpp"

#include "base/text.hpp"

namespace wfcore {
namespace {

Language node() {
  return {.title = "Node",
          .conda_name = "nodejs",
          .usual_series = "24",
          .programs = {"node", "nodejs"},
          .probe = {"-p", "process.versions.node + '\\n' + process.execPath"}};
}

void link_node(const InstallJob& job, const fs::path& target) {
  fs::create_directories(job.root / "bin");
  fs::create_symlink(target, job.root / "bin/node");
}

void add_own_node(const InstallJob& job, const fs::path& micromamba) {
  create_conda_prefix(job, conda_packages(node(), job.package), micromamba, job.root / "node");
  link_node(job, "../node/bin/node");
}

Strings link_host_node(const InstallJob& job) {
  const fs::path program = find_host_interpreter(job, node());
  link_node(job, program);
  return host_dirs_of(program);
}

/// The npm that came with the runtime's Node, or else the one on PATH.
fs::path find_npm(const InstallJob& job) {
  for (const fs::path& name :
       {fs::canonical(job.root / "bin/node").replace_filename("npm"), fs::path("npm")}) {
    if (const auto npm = find_program(name)) {
      return *npm;
    }
  }
  throw install_failure(job.package, "this machine has Node but no npm",
                        "install npm, or put micromamba on PATH");
}

/// Returns what npm printed.
std::string run_npm(const InstallJob& job, Strings argv, bool as_json = false) {
  argv.insert(argv.begin(), find_npm(job));
  // These overrule the user's settings for where and how to install, not those for the registry.
  argv.insert(argv.end(), {"--prefix=" + job.root.string(), "--global=false", "--bin-links=true",
                           as_json ? "--json=true" : "--json=false", "--loglevel=warn",
                           "--update-notifier=false"});
  const std::string path =
      (job.root / "bin").string() + ":" + host_variable("PATH").value_or("/usr/bin:/bin");
  const Finished finished = run_installer(job, argv, {{"PATH", path}});
  if (finished.ok()) {
    // npm only warns of a file that it could not write whole.
    for (const std::string_view line : split_lines(finished.err.text())) {
      if (contains(line, "TAR_ENTRY_ERROR") && says_disk_is_full(line)) {
        throw install_failure(job.package, last_words(line), make_room);
      }
    }
    return finished.out.text();
  }
  // The same codes are given for a dependency, so look for this package's name.
  const std::string wanted = job.package.name + "@" + job.package.version;
  for (const std::string_view line : split_lines(finished.err.text())) {
    if (contains(line, "No matching version found for " + wanted)) {
      throw missing_version(job.package, line);
    }
    if (contains(line, " 404 ") && contains(line, "'" + wanted + "'")) {
      throw missing_package(job.package, line);
    }
  }
  throw installer_failure(job.package, "npm", finished);
}

std::string latest_npm_version(const InstallJob& job) {
  return std::string(trim(run_npm(job, {"view", job.package.name + "@latest", "version"})));
}

Strings npm_releases(const InstallJob& job) {
  const json::value listed = parse_json(run_npm(job, {"view", job.package.name, "versions"}, true));
  // A list of one is printed as that one.
  return listed.is_string() ? Strings{std::string(listed.get_string())}
                            : strings_at(json::object{{"versions", listed}}, "versions");
}

bool is_built_for_this_machine(const json::value& locked) {
#ifdef __aarch64__
  const std::string processor = "arm64";
#elif defined(__x86_64__)
  const std::string processor = "x64";
#else
  const std::string processor;
#endif
  const Strings processors = strings_at(locked, "cpu");
  return has(strings_at(locked, "os"), "linux") &&
         (processors.empty() || has(processors, processor));
}

/// npm drops an optional dependency that it cannot fetch or store, and says nothing. Where there
/// are several for this machine, as for two C libraries, one is enough.
void require_native_program(const InstallJob& job) {
  const json::value lock = parse_json(read_file(job.root / "package-lock.json"));
  const json::value& packages = field(lock, "packages");
  Strings missing;
  for (const auto& optional :
       object_at(field(packages, "node_modules/" + job.package.name), "optionalDependencies")) {
    const std::string place = "node_modules/" + std::string(optional.key());
    if (is_built_for_this_machine(field(packages, place))) {
      if (fs::exists(job.root / place / "package.json")) {
        return;
      }
      missing.emplace_back(optional.key());
    }
  }
  if (!missing.empty()) {
    throw install_failure(job.package,
                          fmt::format("npm left out {}, its part for this machine", join(missing)),
                          "see that the network works and that the disks of npm's cache and "
                          "WFCORE_CACHE have room, and run `wfcore install` again");
  }
}

void remove_install_files(const InstallJob& job) {
  for (const char* lock : {"package-lock.json", "node_modules/.package-lock.json"}) {
    fs::remove(job.root / lock); // Holds the registry's addresses.
  }
  trim_conda_prefix(job.root / "node");
  for (const char* part : {"bin/npm", "bin/npx", "bin/corepack", "lib/node_modules"}) {
    fs::remove_all(job.root / "node" / part);
  }
}

json::object dependencies_of(const Package& package) {
  json::object versions{{package.name, package.version}};
  for (const std::string& other : package.with) {
    const std::size_t at = other.find('@', 1); // A scope begins with one too.
    versions.emplace(other.substr(0, at), at == std::string::npos ? "*" : other.substr(at + 1));
  }
  return versions;
}

Runtime add_npm_package(const InstallJob& job) {
  const Package& package = job.package;
  write_file(job.root / "package.json", dump_indented(json::object{
                                            {"private", true},
                                            {"dependencies", dependencies_of(package)},
                                            {"allowScripts", json::object{{package.name, true}}},
                                        }));
  // Which install scripts run by default depends on npm's version. In these two steps it is always
  // those of the package itself, which may need them to put its program in place, and no others.
  // Optional dependencies carry the native programs.
  run_npm(job, {"install", "--ignore-scripts", "--include=optional", "--package-lock=true",
                "--no-audit", "--no-fund"});
  require_native_program(job);
  run_npm(job, {"rebuild", package.name, "--ignore-scripts=false"});
  const std::string program =
      package.program == "node" ? "bin/node" : "node_modules/.bin/" + package.program;
  if (!find_program(job.root / program)) {
    throw missing_program(package, job.root / "node_modules/.bin");
  }
  remove_install_files(job);
  return {.program = {program}, .path = {"bin"}};
}

} // namespace

const Installer npm_installer{add_own_node, link_host_node, latest_npm_version, npm_releases,
                              add_npm_package};

} // namespace wfcore

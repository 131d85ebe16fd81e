#include "install/store.hpp"

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "install/folder.hpp"
#include "install/programs.hpp"

#include <sys/utsname.h>

namespace wfcore {
namespace {

/// Raise it when a runtime's content changes shape, so that old ones are not used.
constexpr int layout_version = 1;
constexpr const char* description_file = "runtime.json";

/// A cache may lie in a home folder that different machines share.
std::string processor() {
  utsname system{};
  ::uname(&system);
  return system.machine;
}

std::string as_file_name(std::string_view word) {
  std::string name(word.substr(word.starts_with('@') ? 1 : 0, 60));
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.'; }, '-');
  return name;
}

json::array as_set(Strings words) {
  std::ranges::sort(words);
  return to_json(words);
}

/// Readable for a person; the digest keeps apart what the readable part does not.
std::string stem(const Package& package) {
  json::array identity{layout_version,      processor(),           package.source,
                       package.name,        package.version,       package.program,
                       package.interpreter, as_set(package.extras)};
  // Left out when empty, so that the runtimes already in users' caches keep their keys.
  if (!package.with.empty() || !package.programs.empty()) {
    identity.insert(identity.end(), {as_set(package.with), as_set(package.programs)});
  }
  return fmt::format("{}-{}-{}", as_file_name(package.name), as_file_name(package.version),
                     sha256_hex(dump(identity)).substr(0, 10));
}

fs::path latest_file(const Package& package, const fs::path& cache) {
  return runtimes_dir(cache) / (stem(package) + ".latest");
}

std::string content_or_nothing(const fs::path& file) {
  try {
    return read_file(file);
  } catch (const Error&) {
    return {};
  }
}

/// Follows links, so it also notices that a host's program has gone.
bool is_there(const fs::path& file) {
  std::error_code ignored;
  return fs::exists(file, ignored);
}

bool has_working_links(const fs::path& folder) {
  std::error_code ignored;
  const fs::directory_iterator first(folder, ignored);
  return first != end(first) && std::all_of(first, end(first), is_there);
}

} // namespace

fs::path runtimes_dir(const fs::path& cache) {
  return fs::absolute(cache) / "runtimes";
}

std::string runtime_key(const Package& package, Flavour flavour) {
  return stem(package) + (flavour == Flavour::host ? "-host" : "");
}

StringMap path_variables_of(const Runtime& runtime) {
  // conda-forge's builds look for these under the host path where they were installed. Node will
  // not even start if the sandbox's user may not look there, as under /root.
  StringMap variables{{"OPENSSL_CONF", "node/ssl/openssl.cnf"},
                      {"TERMINFO_DIRS", std::string(programs_prefix) + "/share/terminfo"}};
  if (runtime.program == Strings{"bin/node"}) {
    variables["NODE_PATH"] = "node_modules"; // The driver that it runs lies elsewhere.
  }
  std::erase_if(variables,
                [&](const auto& variable) { return !is_there(runtime.dir / variable.second); });
  return variables;
}

bool has_program(const Runtime& runtime) {
  return std::ranges::all_of(
             runtime.program,
             [&](const std::string& file) { return is_there(runtime.dir / file); }) &&
         std::ranges::all_of(runtime.path, [&](const std::string& folder) {
           return has_working_links(runtime.dir / folder);
         });
}

std::optional<Runtime> load_runtime(const Package& package, Flavour flavour,
                                    const fs::path& cache) {
  const fs::path dir = runtimes_dir(cache) / runtime_key(package, flavour);
  Runtime runtime =
      decode<Runtime>(try_parse_json(content_or_nothing(dir / description_file)).value_or(nullptr));
  runtime.dir = dir;
  if (runtime.program.empty() || !has_program(runtime)) {
    return std::nullopt;
  }
  runtime.path_variables = path_variables_of(runtime);
  return runtime;
}

void save_runtime(const Runtime& runtime) {
  json::object description = encode(runtime).as_object();
  description.erase("dir"); // The folder moves.
  write_file(runtime.dir / description_file, dump_indented(description));
}

void remember_latest(const Package& package, const std::string& version, const fs::path& cache) {
  write_file(latest_file(package, cache), version + "\n");
}

void add_beside(Runtime& runtime, Runtime other) {
  runtime.self_contained = runtime.self_contained && other.self_contained;
  for (const std::string& folder : other.host_dirs) {
    if (!has(runtime.host_dirs, folder)) {
      runtime.host_dirs.push_back(folder);
    }
  }
  runtime.beside.push_back(std::move(other));
}

std::optional<Runtime> find_runtime(const Package& package, const fs::path& cache) {
  if (package.source == "folder") {
    return folder_runtime(package);
  }
  Package pinned = package;
  if (package.version == "latest") {
    pinned.version = trim(content_or_nothing(latest_file(package, cache)));
  }
  std::optional<Runtime> runtime = load_runtime(pinned, Flavour::self_contained, cache);
  runtime = runtime ? runtime : load_runtime(pinned, Flavour::host, cache);
  for (const Package& other : package.beside) {
    std::optional<Runtime> found = find_runtime(other, cache);
    if (!runtime || !found) {
      return std::nullopt;
    }
    add_beside(*runtime, std::move(*found));
  }
  return runtime;
}

} // namespace wfcore

#include "ignored_files.hpp"

#include <wfcore/host.hpp>

namespace harbor {
namespace {

/// With an empty repository of its own, so that no index or configuration has a say.
constexpr const char* list_ignored = R"sh(
GIT_DIR=$(mktemp -d) && export GIT_DIR && trap 'rm -rf "$GIT_DIR"' EXIT &&
git init --quiet --template= &&
git ls-files -z --others --ignored --directory --exclude=.harborignore \
  --exclude-per-directory=.harborignore)sh";

} // namespace

std::set<fs::path> ignored_files(const fs::path& folder) {
  if (!fs::is_directory(fs::symlink_status(folder)) ||
      std::none_of(fs::recursive_directory_iterator(folder), {},
                   [](const fs::path& path) { return path.filename() == ".harborignore"; })) {
    return {};
  }
  const char* path = std::getenv("PATH");
  const wf::Finished listed = wf::run({.argv = {"/bin/sh", "-c", list_ignored},
                                       .env = {{"GIT_WORK_TREE", folder},
                                               {"GIT_CONFIG_NOSYSTEM", "1"},
                                               {"PATH", path != nullptr ? path : "/usr/bin:/bin"}},
                                       .cwd = folder,
                                       .timeout = std::chrono::seconds(30),
                                       .only_env = true});
  if (!listed.ok() || listed.cut) {
    throw wf::Error::broken("cannot read the .harborignore files of " + folder.string() + ": " +
                                std::string(common::trim(listed.err)),
                            "install git");
  }
  std::set<fs::path> ignored;
  std::istringstream names(listed.out);
  for (std::string name; std::getline(names, name, '\0');) {
    ignored.insert(folder / name.substr(0, name.find_last_not_of('/') + 1));
  }
  return ignored;
}

} // namespace harbor

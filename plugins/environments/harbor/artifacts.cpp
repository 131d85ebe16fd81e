#include "artifacts.hpp"

#include "shell.hpp"

#include <cstdlib>

namespace harbor {
namespace {

constexpr const char* artifacts_folder = "/logs/artifacts";
constexpr std::chrono::seconds copy_limit = std::chrono::minutes(10);

/// Prints "file" or "folder" and then a folder that holds it, or nothing if there is none. The
/// arguments are the artifact and tar's options.
constexpr const char* stage_artifact = R"(
set -e
source=$1
shift
if [ -d "$source" ] && [ $# = 0 ]; then
  printf 'folder\n%s/.' "$source"
elif [ -e "$source" ]; then
  stage=/tmp/.artifact-$$
  mkdir -p -m 700 $stage
  if [ -d "$source" ]; then
    tar -cf - "$@" -C "$source" . | tar -xf - -C $stage
    printf 'folder\n%s' $stage
  elif [ -f "$source" ]; then
    cp -pL "$source" $stage/file
    printf 'file\n%s' $stage
  fi
fi)";

constexpr const char* empty_folder = R"(
set -e
[ -d "$1" ] && [ ! -L "$1" ] || rm -f "$1"
mkdir -p "$1"
find "$1" -mindepth 1 -maxdepth 1 -exec rm -rf -- {} +)";

} // namespace

Artifacts::Scratch::~Scratch() {
  std::error_code gone;
  fs::remove_all(path, gone);
}

Artifacts::Artifacts(const wf::Sandbox& sandbox, const Step& step, bool wanted,
                     bool agent_is_done) {
  std::vector<Artifact> artifacts = wanted ? step.artifacts : std::vector<Artifact>();
  if (wanted && std::ranges::none_of(artifacts, [](const Artifact& one) {
        return one.service.empty() && fs::path(one.source) / "" == fs::path(artifacts_folder) / "";
      })) {
    artifacts.insert(artifacts.begin(), {artifacts_folder});
  }
  std::map<std::string, std::shared_ptr<const wf::Sandbox>> services;
  const auto place = [&](const std::string& name, const std::string& user) -> const wf::Sandbox& {
    if (!name.empty() && !services.contains(name)) {
      sandbox.enter_phase({"root", agent_is_done ? "" : "start"});
      services[name] = sandbox.service(name);
    }
    const wf::Sandbox& found = name.empty() ? sandbox : *services[name];
    found.enter_phase({user, name.empty() ? "start" : ""});
    return found;
  };
  for (const bool in_main : {true, false}) {
    for (const CollectHook& hook : step.hooks) {
      if (hook.service.empty() == in_main) {
        const wf::Finished ran = place(hook.service, hook.user)
                                     .exec({.argv = {in_main ? "bash" : "sh", "-c", hook.command},
                                            .timeout = hook.timeout});
        wf::log("collect: " + common::quote(hook.command) + " ended with status " +
                std::to_string(ran.code) + ": " + common::shortened(ran.out + ran.err, 2000));
      }
    }
    for (const Artifact& artifact : artifacts) {
      if (artifact.service.empty() == in_main) {
        take(place(artifact.service, "root"), artifact);
      }
    }
  }
}

void Artifacts::take(const wf::Sandbox& from, const Artifact& artifact) {
  wf::Strings arguments{"/" / fs::path(artifact.source)};
  for (const std::string& pattern : artifact.exclude) {
    arguments.push_back("--exclude=" + pattern);
  }
  const std::string staged = must_run(from, stage_artifact, arguments, copy_limit);
  if (staged.empty()) {
    wf::log("there is no artifact " + artifact.source);
    return;
  }
  if (scratch_.path.empty()) {
    std::string pattern = fs::temp_directory_path() / "wfcore-artifacts-XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr) {
      throw wf::Error::broken("cannot make " + pattern);
    }
    scratch_.path = pattern;
  }
  const fs::path copy = scratch_.path / std::to_string(taken_.size());
  try {
    from.get_folder(staged.substr(staged.find('\n') + 1), copy);
  } catch (const wf::Error& error) {
    throw wf::Error::broken("cannot collect the artifact " + artifact.source + ": " + error.what(),
                            "name a smaller artifact, or exclude some of it");
  }
  taken_.push_back({artifact, staged.starts_with("file") ? copy / "file" : copy});
}

void Artifacts::hand_to(const wf::Sandbox& verifier) const {
  for (const auto& [artifact, copy] : taken_) {
    const fs::path target = "/" / fs::path(artifact.source);
    const bool is_folder = fs::is_directory(copy);
    if (is_folder) {
      must_run(verifier, empty_folder, {target}, copy_limit);
      verifier.put_folder(copy, target);
    } else {
      put_file(verifier, copy, target);
    }
    must_run(verifier, R"(chmod 777 "$1")", {is_folder ? target : target.parent_path()});
  }
}

void Artifacts::store_in(const fs::path& folder) const {
  for (const auto& [artifact, copy] : taken_) {
    const fs::path target =
        folder / fs::path(artifact.destination.empty() ? artifact.source : artifact.destination)
                     .relative_path();
    fs::create_directories(target.parent_path());
    // As in Harbor, the first of two artifacts at one place stays.
    if (!fs::exists(fs::symlink_status(target))) {
      fs::copy(copy, target, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    }
  }
}

} // namespace harbor

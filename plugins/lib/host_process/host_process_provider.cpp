#include "host_process_provider.hpp"

#include "marked_processes.hpp"

#include <fstream>
#include <random>

namespace host_process {
namespace {

constexpr const char* mark_file = "mark";

/// Random, and closed by a dot, so that no mark is a part of another.
std::string fresh_mark() {
  std::random_device random;
  return std::to_string(random()) + "-" + std::to_string(random()) + ".";
}

std::string stored_mark(const SandboxFolder& folder) {
  std::string mark;
  std::ifstream(folder / mark_file) >> mark;
  return mark;
}

} // namespace

HostProcessProvider::HostProcessProvider(const std::string& plugin, const wf::Config& config)
    : root_(daemonless::configured_root(config, "wfcore-" + plugin)) {}

wf::Json HostProcessProvider::pinned_settings() const {
  return wf::Object{{"root", root_.string()}};
}

wf::Json HostProcessProvider::constraints_with(const wf::Strings& features,
                                               int max_argument_bytes) {
  return wf::Object{{"name_max_length", 64},
                    {"name_pattern", "[A-Za-z0-9][A-Za-z0-9_.-]*"},
                    {"max_argument_bytes", max_argument_bytes},
                    {"features", features}};
}

wf::SandboxInfo HostProcessProvider::create(const wf::SandboxSpec& spec) {
  const SandboxFolder folder = folder_of(spec.name);
  folder.make();
  try {
    folder.write(mark_file, fresh_mark());
    return prepare(spec, folder);
  } catch (...) {
    folder.remove();
    throw;
  }
}

std::string HostProcessProvider::mark_of(const SandboxFolder& folder) {
  std::string mark = stored_mark(folder);
  if (mark.empty()) {
    throw wf::Error::refused("there is no sandbox " +
                             (folder / mark_file).parent_path().filename().string());
  }
  return mark;
}

void HostProcessProvider::destroy(const std::string& name) {
  const SandboxFolder folder = folder_of(name);
  if (const std::string mark = stored_mark(folder); !mark.empty()) {
    // The guest helper gives its commands fresh variables, with a home in the scratch folder.
    daemonless::end_marked_processes(
        "environ", {std::string(mark_variable) + "=" + mark, "HOME=" + (folder / "tmp/").string()});
  }
  folder.remove();
}

wf::Strings HostProcessProvider::list() {
  return SandboxFolder::names_in(root_);
}

} // namespace host_process

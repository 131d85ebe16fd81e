#include "container_provider.hpp"

#include "conventions.hpp"
#include "registry_errors.hpp"
#include "task_image.hpp"

#include <iterator>
#include <random>
#include <sstream>

namespace container {
namespace {

const std::string sandbox_label = "wfcore.sandbox";

wf::Strings words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// The label alone would not do: an image that is committed from a sandbox passes it on.
wf::Strings own_filters(const std::string& name) {
  return {"label=" + sandbox_label + "=" + name, "name=^/?" + name + "$"};
}

} // namespace

wf::Json ContainerProvider::settings() {
  return wf::Object{
      wf::setting("image", "string", "The image; by default $WFCORE_IMAGE, or debian:12-slim"),
      wf::setting("mounts", "boolean",
                  "Whether the daemon sees this machine's files; by default, if local"),
      wf::setting("build_options", "strings", "More options for building a task's image"),
      wf::setting("variables", "table", "Variables for the client, over the host's")};
}

ContainerProvider::ContainerProvider(Dialect dialect, const wf::Config& config)
    : dialect_(std::move(dialect)), client_(dialect_, config.settings["variables"].string_map()),
      image_(config.settings["image"].string_or(default_image())),
      build_options_(config.settings["build_options"].strings()) {
  if (const wf::Json& mounts = config.settings["mounts"]; !mounts.is_null()) {
    mounts_ = mounts.boolean();
  }
}

std::string ContainerProvider::location() const {
  if (!location_) {
    std::string address = daemon_address();
    if (address.empty() && std::ranges::count(info(), "remote") != 0) {
      address = "of its default connection";
    }
    const bool is_local = address.empty() || address.starts_with("unix:");
    location_ = is_local ? "" : "the " + dialect_.program + " daemon " + address;
  }
  return *location_;
}

bool ContainerProvider::has_mounts() const {
  return mounts_ ? *mounts_ : location().empty();
}

wf::Json ContainerProvider::pinned_settings() const {
  wf::Json variables = wf::Object{};
  for (const auto& [name, value] : pinned_variables()) {
    variables.set(name, value);
  }
  return wf::Object{{"image", image_}, {"mounts", has_mounts()}, {"variables", variables}};
}

const wf::Strings& ContainerProvider::info() const {
  if (info_.empty()) {
    const wf::Finished answer = client_.attempt({"info", "--format", dialect_.info_format});
    info_ = answer.ok() ? words_of(answer.out) : wf::Strings();
  }
  return info_;
}

wf::Json ContainerProvider::constraints() const {
  wf::Strings features{"images", "builds_images", "image_settings"};
  if (has_mounts()) {
    features.emplace_back("mounts");
  }
  for (const std::string& word : info()) {
    if (word == "memory" || word == "pids") {
      features.emplace_back(word == "memory" ? "memory_limit" : "process_limit");
    }
  }
  return wf::Object{{"name_max_length", 63},
                    {"name_pattern", "[A-Za-z0-9][A-Za-z0-9_.-]+"},
                    {"max_argument_bytes", 131071}, // Linux's MAX_ARG_STRLEN, less the NUL
                    {"features", features}};
}

std::string ContainerProvider::probe() {
  if (info().empty()) {
    client_.require_up();
    throw wf::Error::broken(dialect_.program + " info gives no version", dialect_.fix_when_down);
  }
  return info().front();
}

wf::SandboxInfo ContainerProvider::create(const wf::SandboxSpec& spec) {
  // After a failed `run`, this label tells its container from an older one with the same name.
  const std::string attempt = "wfcore.attempt=" + std::to_string(std::random_device()());
  wf::SandboxInfo sandbox;
  std::string image = image_;
  if (!spec.image.empty() || !spec.build.empty()) {
    TaskImage own = fetch_task_image(client_, spec, build_options_);
    image = std::move(own.name);
    sandbox.workspace = std::move(own.working_folder);
    sandbox.env = std::move(own.variables);
  }
  wf::Strings run{"run", "--detach", "--name", spec.name};
  add(run, {"--label", sandbox_label + "=" + spec.name, "--label", attempt});
  add(run, {"--network=none", "--security-opt=no-new-privileges", "--cap-drop=ALL"});
  // Root with this one capability can write the workspace and read the mounts, whoever owns them.
  // SELinux would hide the mounts, short of relabelling the user's files.
  add(run, {"--user=0:0", "--cap-add=DAC_OVERRIDE", "--security-opt=label=disable"});
  add(run, {"--init", "--no-healthcheck", "--workdir=/", "--entrypoint=sleep"});
  add(run, dialect_.run_options);
  add(run, resource_options(spec));
  add(run, {"--", image, "2147483647"});
  const wf::Finished started = client_.attempt(run);
  if (!started.ok()) {
    remove({"label=" + attempt});
    if (tells_of_outage(started.err)) {
      client_.require_up();
      throw registry_outage("cannot pull " + image + ": " + trimmed(started.err));
    }
    if (mentions(started.err, {"bind source path does not exist", "statfs "})) {
      client_.fail(started, "set mounts = false if the daemon cannot see this machine's files");
    }
    client_.fail(started, "see that `" + dialect_.program + " run " + image +
                              " sleep 1` works, or choose another image");
  }
  const std::lock_guard lock(made_mutex_);
  made_[spec.name] = trimmed(started.out);
  sandbox.enter = client_.argv({"exec", "-i", "--workdir", sandbox.workspace, spec.name, "sh"});
  return sandbox;
}

int ContainerProvider::exec(const std::string& name, const wf::Command& command,
                            const wf::Streams& streams) {
  wf::Strings arguments{"exec", "--interactive"};
  for (const auto& [variable, value] : command.env) {
    arguments.emplace_back("--env=").append(variable).append("=").append(value);
  }
  if (!command.cwd.empty()) {
    add(arguments, {"--workdir", command.cwd});
  }
  add(arguments, {"--", name});
  add(arguments, command.argv);
  const int code = wf::run({client_.argv(arguments)}, streams).code;
  if (code != 0) {
    client_.require_up();
  }
  return code;
}

wf::Strings ContainerProvider::ids_with(const wf::Strings& filters) const {
  wf::Strings arguments{"ps", "--all", "--quiet", "--no-trunc"};
  for (const std::string& filter : filters) {
    add(arguments, {"--filter", filter});
  }
  return words_of(client_.must(arguments));
}

std::string ContainerProvider::own_id(const std::string& name) const {
  const wf::Strings ids = ids_with(own_filters(name));
  if (ids.empty()) {
    throw wf::Error::refused("there is no sandbox " + name);
  }
  return ids.front();
}

wf::Finished ContainerProvider::try_remove(const std::string& id) const {
  wf::Strings arguments{"rm", "--force", "--volumes", id};
  add(arguments, dialect_.remove_options);
  return client_.attempt(arguments);
}

void ContainerProvider::remove(const wf::Strings& filters) const {
  for (const std::string& id : ids_with(filters)) {
    // It also fails if another process removed the container first.
    if (const wf::Finished removal = try_remove(id); !removal.ok() && !ids_with(filters).empty()) {
      client_.fail(removal);
    }
  }
}

void ContainerProvider::destroy(const std::string& name) {
  std::unique_lock lock(made_mutex_);
  const auto known = made_.extract(name);
  lock.unlock();
  if (known.empty() || !try_remove(known.mapped()).ok()) {
    remove(own_filters(name));
  }
}

wf::Strings ContainerProvider::list() {
  return words_of(
      client_.must({"ps", "--all", "--filter", "label=" + sandbox_label, "--format={{.Names}}"}));
}

void ContainerProvider::stop(const std::string& name) {
  client_.must({"stop", "-t", "1", own_id(name)});
}

void ContainerProvider::start(const std::string& name) {
  client_.must({"start", own_id(name)});
}

std::string ContainerProvider::diagnostics(const std::string& name) {
  const std::string id = own_id(name);
  const wf::Finished logs = client_.attempt({"logs", "--tail=50", id});
  return client_.must({"inspect", "--format=image {{.Config.Image}}, state {{json .State}}", id}) +
         logs.out + logs.err;
}

} // namespace container

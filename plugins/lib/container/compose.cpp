#include "compose.hpp"

#include "compose_program.hpp"
#include "conventions.hpp"
#include "start_up.hpp"
#include "task_image.hpp"

#include <sstream>

namespace container {
namespace {

const std::string service_label = "wfcore.service-of";

ImageSource source_of(const wf::Json& service, const wf::Strings& build_options) {
  const wf::Json& build = service["build"];
  if (build.is_null()) {
    return {.name = service["image"].string()};
  }
  ImageSource source{"", build["context"].string(), build["dockerfile"].string_or("Dockerfile"),
                     build_options};
  for (const auto& [name, value] : build["args"].string_map()) {
    source.options.emplace_back("--build-arg=").append(name).append("=").append(value);
  }
  if (!build["target"].is_null()) {
    source.options.push_back("--target=" + build["target"].string());
  }
  return source;
}

/// The service as a part of the sandbox: named, labelled, behind its gate, and with its image.
wf::Json placed(const wf::Member& given, const TaskImage& image, const wf::SandboxSpec& spec) {
  const bool is_main = given.key == "main";
  wf::Object kept = given.value.object();
  std::erase_if(kept, [](const wf::Member& member) { return member.key == "build"; });
  wf::Json service = kept;
  service.set("image", image.name);
  service.set("pull_policy", "never");
  service.set("container_name", is_main ? spec.name : spec.name + "." + given.key);
  service.set("network_mode",
              "container:" + spec.gates.at(static_cast<std::size_t>(service["x-gate"].integer())));
  service.set("security_opt", wf::Strings{"label=disable"});
  wf::StringMap labels{{is_main ? sandbox_label : service_label, spec.name}};
  if (!is_main || spec.is_part) {
    labels[part_label] = "";
  }
  service.set("labels", labels);

  // By default the proxies of the user's config.json go in, with any password that they hold.
  wf::StringMap variables = service["environment"].string_map();
  for (const char* proxy : {"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "FTP_PROXY",
                            "ftp_proxy", "ALL_PROXY", "all_proxy"}) {
    variables.emplace(proxy, "");
  }
  service.set("environment", variables);
  wf::Json volumes = service["volumes"].is_null() ? wf::Array() : service["volumes"];
  for (const wf::Mount& mount : spec.mounts) {
    volumes.push(wf::Object{
        {"type", "bind"}, {"source", mount.source}, {"target", mount.target}, {"read_only", true}});
  }
  service.set("volumes", volumes);
  if (is_main && spec.memory_mb != 0) {
    service.set("mem_limit", std::to_string(spec.memory_mb) + "m");
    service.set("memswap_limit", service["mem_limit"]);
  }
  if (spec.max_processes != 0) {
    service.set("pids_limit", spec.max_processes);
  }
  return service;
}

wf::SandboxInfo settings_of(const wf::Json& service, const TaskImage& image) {
  wf::SandboxInfo info = image.settings();
  info.workspace = service["working_dir"].string_or(info.workspace);
  info.user = service["user"].string_or(info.user);
  for (const auto& [name, value] : service["environment"].string_map()) {
    info.env[name] = value;
  }
  return info;
}

void start_project(const Client& client, const wf::SandboxSpec& spec, const wf::Json& project) {
  wf::Strings up = compose_program();
  if (up.empty()) {
    throw wf::Error::broken("Docker Compose is not installed", "install its version 2 or later");
  }
  add(up, {"--project-name", "wfcore-" + std::to_string(std::hash<std::string>()(spec.name))});
  add(up, {"--env-file=/dev/null", "--file=-", "up", "--detach", "--wait", "--no-build"});
  std::string text;
  for (const char letter : project.dump()) { // or Compose would fill in the host's variables
    text.append(letter == '$' ? 2 : 1, letter);
  }
  const wf::Finished started =
      wf::run({.argv = client.aimed(up), .input = text, .timeout = spec.image_timeout});
  if (!started.ok()) {
    wf::log(started.err + service_logs(client, spec.name));
    client.require_up();
    const std::string said = trimmed(started.err);
    throw wf::Error::refused(
        "the task's services did not start: " +
            (started.timed_out ? "the time ran out" : said.substr(said.rfind('\n') + 1)),
        "see their last lines in worker.log");
  }
}

} // namespace

wf::SandboxInfo compose_up(const Client& client, const wf::SandboxSpec& spec,
                           const wf::Strings& build_options,
                           const std::function<double(double)>& usable_cpus) {
  wf::SandboxInfo info;
  bool has_entrypoint = false;
  wf::Json services;
  for (const wf::Member& given : spec.compose["services"].object()) {
    const TaskImage image = fetch_task_image(client, spec, source_of(given.value, build_options));
    wf::Json& service = services.set(given.key, placed(given, image, spec));
    double cpus = service["cpus"].is_number() ? service["cpus"].number() : 0;
    if (given.key == "main") {
      info = settings_of(given.value, image);
      has_entrypoint =
          !service["entrypoint"].is_null() || !image.config["Entrypoint"].strings().empty();
      cpus = cpus > 0 ? cpus : spec.cpus;
    }
    service.set("cpus", usable_cpus(cpus));
  }
  wf::Json volumes = wf::Object{};
  for (const std::string& name : spec.compose["volumes"].strings()) {
    volumes.set(name, wf::Object{{"name", spec.name + "." + name},
                                 {"labels", wf::StringMap{{part_label, ""}}}});
  }
  start_project(client, spec, wf::Object{{"services", services}, {"volumes", volumes}});
  if (has_entrypoint) {
    await_entrypoint(client, spec.name);
  }
  return info;
}

std::string service_logs(const Client& client, const std::string& sandbox) {
  std::istringstream names(client.must(
      {"ps", "--all", "--filter=label=" + service_label + "=" + sandbox, "--format={{.Names}}"}));
  std::string text;
  for (std::string name; names >> name;) {
    const wf::Finished logs = client.attempt({"logs", "--tail=20", name});
    text.append(name).append(":\n").append(logs.out).append(logs.err);
  }
  return text;
}

} // namespace container

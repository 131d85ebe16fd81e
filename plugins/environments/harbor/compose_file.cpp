#include "compose_file.hpp"

#include "compose_loader.hpp"

#include <wfcore/links.hpp>

namespace harbor {
namespace {

/// A service's keys that concern only its own container.
const wf::Strings harmless_keys{
    "image",     "command",   "entrypoint", "depends_on", "healthcheck", "working_dir", "user",
    "group_add", "init",      "tty",        "stdin_open", "restart",     "stop_signal", "tmpfs",
    "shm_size",  "read_only", "cap_drop",   "mem_limit",  "cpus",        "pids_limit"};
/// Those that are dropped, or that read_compose() turns into something else. No port is published.
const wf::Strings consumed_keys{
    "ports",    "expose",      "labels",   "logging",         "pull_policy",       "platform",
    "profiles", "develop",     "networks", "network_mode",    "stop_grace_period", "hostname",
    "links",    "annotations", "build",    "mem_reservation", "container_name",    "environment",
    "volumes",  "configs",     "secrets",  "cap_add",         "ulimits",           "deploy"};
/// Docker's defaults, and one that acts only on the container's own processes.
const wf::Strings usual_capabilities{"chown",       "dac_override", "fowner",          "fsetid",
                                     "kill",        "setgid",       "setuid",          "setpcap",
                                     "net_raw",     "sys_chroot",   "sys_ptrace",      "mknod",
                                     "audit_write", "setfcap",      "net_bind_service"};

wf::Object members_of(const wf::Json& object) {
  return object.is_null() ? wf::Object() : object.object();
}

wf::Array items_of(const wf::Json& array) {
  return array.is_null() ? wf::Array() : array.array();
}

void require_only(const wf::Json& object, const wf::Strings& keys, const std::string& owner) {
  for (const auto& [key, value] : members_of(object)) {
    if (!common::has(keys, key) && !key.starts_with("x-")) {
      throw Unrunnable::unsupported(common::quote(key) + " of " + owner + " in its compose file");
    }
  }
}

/// Without the names that have no value, which Compose or Docker would look up on the host.
wf::StringMap valued(const wf::Json& object) {
  wf::StringMap values;
  for (const auto& [name, value] : members_of(object)) {
    if (value.is_string()) {
      values[name] = value.string();
    }
  }
  return values;
}

class ServiceFilter {
public:
  ServiceFilter(const wf::Json& project, const fs::path& root) : project_(project), root_(root) {}

  bool mounts_files = false;

  wf::Json safe_copy(const std::string& name, const wf::Json& given) {
    const std::string owner = "the service " + common::quote(name);
    wf::Strings known = harmless_keys;
    known.insert(known.end(), consumed_keys.begin(), consumed_keys.end());
    require_only(given, known, owner);
    wf::Json service = wf::Object{{"environment", valued(given["environment"])},
                                  {"volumes", volumes(given, owner)}};
    for (const std::string& key : harmless_keys) {
      if (!given[key].is_null()) {
        service.set(key, given[key]);
      }
    }
    if (!given["build"].is_null()) {
      service.set("build", build(given["build"], "the build of " + owner));
    }
    for (const std::string& capability : given["cap_add"].strings()) {
      if (!common::has(usual_capabilities,
                       common::replaced(common::lower_case(capability), "cap_", ""))) {
        throw Unrunnable::unsupported("the capability " + common::quote(capability) + " for " +
                                      owner);
      }
    }
    service.set("cap_add", given["cap_add"].strings());
    require_only(given["ulimits"], {"nofile", "nproc", "core", "stack"}, "the ulimits of " + owner);
    service.set("ulimits", members_of(given["ulimits"]));
    add_limits(service, given["deploy"], "'deploy' of " + owner);
    return service;
  }

private:
  wf::Json build(const wf::Json& given, const std::string& owner) const {
    require_only(given,
                 {"context", "dockerfile", "args", "target", "tags", "labels", "cache_from",
                  "platforms", "pull", "no_cache"},
                 owner);
    const fs::path context = own_path(given["context"].string(), root_);
    return wf::Object{
        {"context", context.string()},
        {"dockerfile",
         own_path(context / given["dockerfile"].string_or("Dockerfile"), root_).string()},
        {"args", valued(given["args"])},
        {"target", given["target"]}};
  }

  /// Always read-only, since the folder is the host's.
  wf::Json bind(const std::string& source, const std::string& target) {
    mounts_files = true;
    return wf::Object{{"type", "bind"},
                      {"source", own_path(source, root_).string()},
                      {"target", target},
                      {"read_only", true}};
  }

  wf::Array volumes(const wf::Json& service, const std::string& owner) {
    wf::Array mounts;
    for (const wf::Json& mount : items_of(service["volumes"])) {
      const std::string type = mount["type"].string();
      if (type != "bind" && type != "volume" && type != "tmpfs") {
        throw Unrunnable::unsupported("a mount of the type " + common::quote(type) + " for " +
                                      owner);
      }
      mounts.push_back(type == "bind" ? bind(mount["source"].string(), mount["target"].string())
                                      : mount);
    }
    for (const auto& [kind, folder] : {std::pair{"configs", "/"}, {"secrets", "/run/secrets"}}) {
      for (const wf::Json& use : items_of(service[kind])) {
        const std::string& name = use["source"].string();
        const wf::Json& defined = project_[kind][name];
        require_only(defined, {"name", "file"}, common::quote(name));
        mounts.push_back(
            bind(defined["file"].string_or(), fs::path(folder) / use["target"].string_or(name)));
      }
    }
    return mounts;
  }

  static void add_limits(wf::Json& service, const wf::Json& deploy, const std::string& owner) {
    require_only(deploy, {"resources", "placement", "restart_policy", "labels"}, owner);
    require_only(deploy["resources"]["reservations"], {"cpus", "memory"}, owner);
    for (const auto& [from, to] :
         {std::pair{"cpus", "cpus"}, {"memory", "mem_limit"}, {"pids", "pids_limit"}}) {
      if (const wf::Json& limit = deploy["resources"]["limits"][from]; !limit.is_null()) {
        service.set(to, limit);
      }
    }
    if (service["cpus"].is_string()) { // as older versions of Compose print it
      service.set("cpus", std::strtod(service["cpus"].string().c_str(), nullptr));
    }
  }

  const wf::Json& project_;
  const fs::path& root_;
};

/// Gives each service an address on the task's network, as Docker would.
class HostList {
public:
  HostList(const wf::Json& project, bool one_host) : project_(project), one_host_(one_host) {
    index_of("main");
  }

  std::size_t index_of(const std::string& name) {
    const std::string owner = owner_of(name);
    const auto index =
        static_cast<std::size_t>(std::ranges::find(owners_, owner) - owners_.begin());
    if (index == owners_.size()) {
      owners_.push_back(owner);
    }
    return index;
  }

  wf::Array hosts() const {
    wf::Array all;
    for (const std::string& owner : owners_) {
      wf::Strings networks;
      bool outside = false;
      for (const auto& [network, use] : members_of(project_["services"][owner]["networks"])) {
        networks.push_back(network);
        require_only(project_["networks"][network],
                     {"name", "ipam", "driver", "internal", "labels"},
                     "the network " + common::quote(network));
        require_only(use, {"aliases", "priority"}, "the networks of " + common::quote(owner));
        outside = outside || project_["networks"][network]["internal"].is_null();
      }
      all.emplace_back(
          wf::Object{{"names", names_of(owner)}, {"networks", networks}, {"outside", outside}});
    }
    return all;
  }

private:
  bool has_default_network(const std::string& name) const {
    const wf::Object networks = members_of(project_["services"][name]["networks"]);
    return networks.size() == 1 && networks[0].key == "default" && networks[0].value.is_null();
  }

  /// The service whose address this one has.
  std::string owner_of(std::string name) const {
    constexpr std::string_view shared = "service:";
    for (std::size_t hops = project_["services"].object().size(); hops > 0; --hops) {
      const std::string mode = project_["services"][name]["network_mode"].string_or("none");
      if (mode.starts_with(shared)) {
        name = mode.substr(shared.size());
      } else if (mode != "none") {
        throw Unrunnable::unsupported("the network_mode " + common::quote(mode) +
                                      " of the service " + common::quote(name));
      }
    }
    return one_host_ && has_default_network(name) && has_default_network("main") ? "main" : name;
  }

  wf::Strings names_of(const std::string& owner) const {
    wf::Strings names{project_["services"][owner]["hostname"].string_or(owner)};
    for (const auto& [name, service] : project_["services"].object()) {
      for (const std::string& link : service["links"].strings()) {
        if (const std::size_t colon = link.find(':'); owner_of(link.substr(0, colon)) == owner) {
          names.push_back(link.substr(colon + 1));
        }
      }
      if (owner_of(name) == owner) {
        names.insert(names.end(), {name, service["container_name"].string_or(name)});
        for (const wf::Member& network : members_of(service["networks"])) {
          const wf::Strings aliases = network.value["aliases"].strings();
          names.insert(names.end(), aliases.begin(), aliases.end());
        }
      }
    }
    std::ranges::transform(names, names.begin(), common::lower_case);
    return names;
  }

  const wf::Json& project_;
  bool one_host_;
  wf::Strings owners_;
};

} // namespace

ComposeProject read_compose(const Definition& definition, const fs::path& root, bool one_host,
                            const Options& options) {
  const wf::Json given = load_compose(definition, root, options);
  ServiceFilter filter(given, root);
  HostList hosts(given, one_host);
  wf::Json services;
  for (const auto& [name, service] : given["services"].object()) {
    services.set(name, filter.safe_copy(name, service)).set("x-gate", hosts.index_of(name));
  }
  wf::Strings volumes;
  for (const auto& [name, volume] : members_of(given["volumes"])) {
    require_only(volume, {"name", "labels", "driver"}, "the volume " + common::quote(name));
    volumes.push_back(name);
  }
  constexpr std::int64_t megabyte = 1 << 20;
  return {wf::Object{{"services", services}, {"volumes", volumes}}, hosts.hosts(),
          std::strtoll(services["main"]["mem_limit"].string_or("0").c_str(), nullptr, 10) /
              megabyte,
          filter.mounts_files};
}

} // namespace harbor

#pragma once

#include <wfcore/plugin.hpp>

#include <optional>

namespace wf {

/// A host file or folder, seen read-only inside the sandbox.
struct Mount {
  std::string source;
  std::string target;
};

/// The one connection that a sandbox may make: `program` to `host`:`port`.
struct Opening {
  std::string host;
  int port = 0;
  std::string program;
};

struct SandboxSpec {
  std::string name;
  std::string image;              ///< Empty unless the task needs a certain one.
  std::vector<Mount> mounts;      ///< Empty unless the feature `mounts` is declared.
  std::optional<Opening> route;   ///< Only for a provider that overrides route().
  std::int64_t memory_mb = 0;     ///< Zero for none. Only with the feature `memory_limit`.
  std::int64_t max_processes = 0; ///< Likewise, with `process_limit`.
  std::string build{}; ///< In place of `image`: a host folder to build. Needs `builds_images`.
  std::chrono::seconds image_timeout{0}; ///< For pulling or building the task's image.
  bool image_settings =
      false; ///< The task needs that feature: keep the image's folder and variables.
  /// Set by the checklist: whether a provider that can test a new sandbox's network does so,
  /// whatever its settings say.
  std::optional<bool> test_network{};
  /// The episode is over by then, so a service may remove the sandbox. Zero if it is to be kept.
  std::chrono::seconds lifetime{0};
  int port = 0; ///< With the feature `ports`: the one that expose() will be asked for.
  /// The same for all sandboxes of a run, so that a task's image need be made only once.
  std::string run{};
  double cpus = 0; ///< Zero for no limit. Only with the feature `cpu_limit`.

  // These come only with the feature `containers`.
  /// Start the image as `docker run` does: its entrypoint and user, and root's usual capabilities.
  bool plain_container = false;
  StringMap env{}; ///< For that entrypoint.
  /// Its name is another sandbox's, a dot and more, and destroying that one removes this too.
  bool is_part = false;
  Strings gates{}; ///< Running ones. The sandbox shares the network of the first.
  /// A resolved Compose project, whose service `main` is the sandbox. Each other service is the
  /// part NAME.SERVICE, and its key `x-gate` is an index into `gates`.
  Json compose{};
};

/// What create() throws if the task's image does not exist or does not build. The episode is then a
/// skip. For a registry that does not answer, throw Error::broken.
inline Error image_unavailable(const std::string& message, std::string fix) {
  return {WF_UNSUPPORTED, message, std::move(fix)};
}

struct SandboxInfo {
  std::string workspace = "/workspace"; ///< The agent's writable working folder.
  std::string scratch = "/tmp/wf";      ///< Writable, and programs can run from it.
  Strings enter{};                      ///< A command that gives a person a shell inside.
  StringMap env{};                      ///< The variables that the task's image sets.
  std::string user{};                   ///< The image's, for a plain container.
  std::string own_name{};               ///< The service's name for it, if that is not spec.name.
};

/// The core listens on `bind`, which the sandbox knows as `host`.
struct Route {
  std::string bind;
  std::string host;
};

/// Where the host reaches a port of the sandbox by WebSocket.
struct ExposedPort {
  std::string url;       ///< http, https, ws or wss.
  StringMap headers{};   ///< Such as the service's token for previews.
  std::string ca_file{}; ///< In place of the system's certificates.
};

/// A program that holds a sandbox's network; see `gate` in abi.h. It is a part of that sandbox.
struct GateSpec {
  std::string name;
  std::string hostname;
  std::string program; ///< A static program on the host.
  Strings arguments;
};

/// Makes sandboxes and runs commands in them. A sandbox is known by its name alone, because
/// destroy() may come in another process than create(). Methods may run on several threads at once.
class Provider : public Plugin {
public:
  /// Allow no network but spec.route. Refuse a name in use, and leave nothing behind on failure.
  virtual SandboxInfo create(const SandboxSpec& spec) = 0;
  /// Runs the command's argv, env and cwd on `streams`, and returns its exit code.
  virtual int exec(const std::string& name, const Command& command, const Streams& streams) = 0;
  /// Ends every exec(). Succeeds if there is no such sandbox.
  virtual void destroy(const std::string& name) = 0;

  /// The sandboxes that this plugin made. With it, the core confirms each destroy().
  virtual Strings list() { throw Error::unsupported(); }
  virtual void stop(const std::string& /*name*/) { throw Error::unsupported(); }
  virtual void start(const std::string& /*name*/) { throw Error::unsupported(); }
  virtual std::string diagnostics(const std::string& /*name*/) { throw Error::unsupported(); }
  /// Override if exec() cannot stream: the sandbox then connects to the host.
  virtual Route route() { throw Error::unsupported(); }
  /// Override if exec() cannot take a few megabytes of input. Keep the file's mode.
  virtual void upload(const std::string& /*name*/, const std::string& /*source*/,
                      const std::string& /*target*/) {
    throw Error::unsupported();
  }
  /// With the feature `ports`. It is asked again if the URL stops working.
  virtual ExposedPort expose(const std::string& /*name*/, int /*port*/) {
    throw Error::unsupported();
  }
  /// With the feature `containers`. Returns the program's exit code.
  virtual int gate(const GateSpec& /*spec*/, const Streams& /*streams*/) {
    throw Error::unsupported();
  }

  template <class Class>
  static void attach_api(wf_plugin& plugin);
};

namespace detail::provider {

inline Json create(Provider& self, const Json& request) {
  SandboxSpec spec;
  spec.name = request["name"].string();
  spec.image = request["image"].string_or();
  for (const Json& mount : request["mounts"].array()) {
    spec.mounts.push_back({mount["source"].string(), mount["target"].string()});
  }
  if (const Json& route = request["route"]; !route.is_null()) {
    spec.route = Opening{route["host"].string(), static_cast<int>(route["port"].integer()),
                         route["program"].string()};
  }
  spec.memory_mb = request["memory_mb"].integer_or(0);
  spec.max_processes = request["max_processes"].integer_or(0);
  spec.build = request["build"].string_or();
  spec.image_timeout = std::chrono::seconds(request["image_timeout_seconds"].integer_or(0));
  spec.image_settings = request["image_settings"].is_bool() && request["image_settings"].boolean();
  if (const Json& test = request["test_network"]; test.is_bool()) {
    spec.test_network = test.boolean();
  }
  spec.lifetime = std::chrono::seconds(request["lifetime_seconds"].integer_or(0));
  spec.port = static_cast<int>(request["port"].integer_or(0));
  spec.run = request["run"].string_or();
  spec.cpus = request["cpus"].is_null() ? 0 : request["cpus"].number();
  spec.plain_container =
      request["plain_container"].is_bool() && request["plain_container"].boolean();
  spec.env = request["env"].string_map();
  spec.is_part = request["is_part"].is_bool() && request["is_part"].boolean();
  spec.gates = request["gates"].strings();
  spec.compose = request["compose"];
  const SandboxInfo info = self.create(spec);
  return Object{{"workspace", info.workspace}, {"scratch", info.scratch},
                {"enter", info.enter},         {"env", info.env},
                {"user", info.user},           {"own_name", info.own_name}};
}

inline wf_status gate(void* self, const wf_call* call) noexcept {
  return answer(call, [&](const Json& request) -> Json {
    const GateSpec spec{request["name"].string(), request["hostname"].string(),
                        request["program"].string(), request["arguments"].strings()};
    return Object{{"code", instance<Provider>(self).gate(spec, *call->streams)}};
  });
}

inline wf_status exec(void* self, const wf_call* call) noexcept {
  return answer(call, [&](const Json& request) -> Json {
    const Command command{.argv = request["argv"].strings(),
                          .env = request["env"].string_map(),
                          .cwd = request["cwd"].string_or()};
    const std::string& name = request["name"].string();
    return Object{{"code", instance<Provider>(self).exec(name, command, *call->streams)}};
  });
}

template <void (Provider::*Action)(const std::string&)>
Json by_name(Provider& self, const Json& request) {
  (self.*Action)(request["name"].string());
  return {};
}

inline Json list(Provider& self, const Json& /*request*/) {
  return Object{{"names", self.list()}};
}

inline Json diagnostics(Provider& self, const Json& request) {
  return Object{{"text", self.diagnostics(request["name"].string())}};
}

inline Json route(Provider& self, const Json& /*request*/) {
  const Route found = self.route();
  return Object{{"bind", found.bind}, {"host", found.host}};
}

inline Json upload(Provider& self, const Json& request) {
  self.upload(request["name"].string(), request["source"].string(), request["target"].string());
  return {};
}

inline Json expose(Provider& self, const Json& request) {
  const ExposedPort found =
      self.expose(request["name"].string(), static_cast<int>(request["port"].integer()));
  return Object{{"url", found.url}, {"headers", found.headers}, {"ca_file", found.ca_file}};
}

template <class Class>
concept LacksDiagnostics =
    std::is_same_v<decltype(&Class::diagnostics), decltype(&Provider::diagnostics)>;
template <class Class>
concept LacksRoute = std::is_same_v<decltype(&Class::route), decltype(&Provider::route)>;

/// Episodes would ask for those two, and to hear that there is none costs a process or a throw.
template <class Class>
inline constexpr wf_provider_api api{sizeof(wf_provider_api),
                                     method<Provider, create>,
                                     exec,
                                     method<Provider, by_name<&Provider::destroy>>,
                                     method<Provider, list>,
                                     method<Provider, by_name<&Provider::stop>>,
                                     method<Provider, by_name<&Provider::start>>,
                                     LacksDiagnostics<Class> ? nullptr
                                                             : &method<Provider, diagnostics>,
                                     LacksRoute<Class> ? nullptr : &method<Provider, route>,
                                     method<Provider, upload>,
                                     method<Provider, expose>,
                                     gate};

} // namespace detail::provider

template <class Class>
void Provider::attach_api(wf_plugin& plugin) {
  plugin.provider = &detail::provider::api<Class>;
}

} // namespace wf

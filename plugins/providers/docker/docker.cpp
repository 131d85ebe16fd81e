#include "container_provider.hpp"
#include "conventions.hpp"

namespace {

container::Dialect dialect() {
  return {.program = "docker",
          .variables = {"DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_TLS", "DOCKER_TLS_VERIFY"},
          .path_variables = {"DOCKER_CONFIG", "DOCKER_CERT_PATH", "HOME"},
          .info_format =
              "{{.ServerVersion}} {{if .MemoryLimit}}memory{{end}} {{if .PidsLimit}}pids{{end}}"
              " {{if .CPUCfsQuota}}cpu{{end}} cores={{.NCPU}}",
          // By default the proxies of the user's config.json go in, with any password they hold.
          .run_options = {"--env=HTTP_PROXY=", "--env=http_proxy=", "--env=HTTPS_PROXY=",
                          "--env=https_proxy=", "--env=FTP_PROXY=", "--env=ftp_proxy=",
                          "--env=ALL_PROXY=", "--env=all_proxy="},
          .remove_options = {},
          .fix_when_down = "start the Docker daemon, or point DOCKER_HOST at one that this user "
                           "may reach",
          .composes = true};
}

struct Docker : container::ContainerProvider {
  static wf::Manifest manifest() {
    return {"docker", WFCORE_VERSION, "A Docker container", settings()};
  }
  explicit Docker(const wf::Config& config) : ContainerProvider(dialect(), config) {}

  std::string daemon_address() const override {
    const wf::Finished context =
        client().attempt({"context", "inspect", "--format={{.Endpoints.docker.Host}}"});
    const std::string& named = client().variables().at("DOCKER_HOST");
    return named.empty() && context.ok() ? container::trimmed(context.out) : named;
  }

  /// `docker context use` may choose another daemon before `sweep` comes.
  wf::StringMap pinned_variables() const override {
    wf::StringMap variables = client().variables();
    if (variables["DOCKER_HOST"].empty() && variables["DOCKER_CONTEXT"].empty()) {
      const wf::Finished context = client().attempt({"context", "inspect", "--format={{.Name}}"});
      variables["DOCKER_CONTEXT"] = context.ok() ? container::trimmed(context.out) : "";
    }
    return variables;
  }
};

} // namespace

WF_PLUGIN(Docker)

#include "container_provider.hpp"

namespace {

container::Dialect dialect() {
  return {.program = "podman",
          .variables = {"CONTAINER_HOST", "CONTAINER_CONNECTION", "STORAGE_DRIVER", "STORAGE_OPTS"},
          .path_variables = {"CONTAINER_SSHKEY", "CONTAINERS_CONF", "CONTAINERS_STORAGE_CONF",
                             "HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"},
          // Rootless on cgroup v1, Podman takes the limits and ignores them.
          .info_format = R"({{.Version.Version}})"
                         R"({{if or (not .Host.Security.Rootless) (eq .Host.CgroupsVersion "v2")}})"
                         R"({{range .Host.CgroupControllers}} {{.}}{{end}}{{end}})"
                         R"( cores={{.Host.CPUs}}{{if .Host.ServiceIsRemote}} remote{{end}})",
          // By default the host's proxy variables go in, with any password that they hold.
          .run_options = {"--http-proxy=false"},
          // mounts.conf would give every container a RHEL host's subscription secrets.
          .local_option = "--default-mounts-file=/dev/null",
          .remove_options = {"--time=0"},
          .fix_when_down = "make `podman info` work for this user; it needs Podman 4 or later",
          .attach_options = {"--detach-keys="}};
}

struct Podman : container::ContainerProvider {
  static wf::Manifest manifest() {
    return {"podman", WFCORE_VERSION, "A Podman container, rootful or rootless", settings()};
  }
  explicit Podman(const wf::Config& config) : ContainerProvider(dialect(), config) {}

  std::string daemon_address() const override {
    const std::string& connection = client().variables().at("CONTAINER_CONNECTION");
    return connection.empty() ? client().variables().at("CONTAINER_HOST") : connection;
  }
};

} // namespace

WF_PLUGIN(Podman)

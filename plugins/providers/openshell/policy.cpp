#include "policy.hpp"

namespace openshell {
namespace {

wf::Strings with_setting(wf::Strings paths, const wf::Json& settings, const std::string& key) {
  for (const std::string& path : settings[key].strings()) {
    if (!path.starts_with('/') || (path + "/").find("/../") != std::string::npos) {
      throw wf::Error::bad_setting(key, "'" + path + "' must be an absolute path without ..");
    }
    paths.push_back(path);
  }
  return paths;
}

} // namespace

// OpenShell's default lacks /opt, which holds baked harnesses, and the devices that shells use.
// A writable path that is a link, as /dev/ptmx is, would keep the sandbox from starting.
Policy::Policy(const wf::Json& settings)
    : read_only_(with_setting({"/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/opt", "/proc",
                               "/sys", "/dev/random", "/dev/urandom"},
                              settings, "read_only")),
      read_write_(
          with_setting({"/tmp", "/dev/null", "/dev/zero", "/dev/shm", "/dev/tty", "/dev/pts"},
                       settings, "read_write")) {}

std::string Policy::text(const std::string& user) const {
  wf::Json policy = wf::Object{{"version", 1},
                               {"filesystem_policy", wf::Object{{"include_workdir", true},
                                                                {"read_only", read_only_},
                                                                {"read_write", read_write_}}}};
  if (!user.empty()) {
    policy.set("process", wf::Object{{"run_as_user", user}, {"run_as_group", user}});
  }
  return policy.dump();
}

} // namespace openshell

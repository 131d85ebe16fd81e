#include "host_process_provider.hpp"

namespace {

using host_process::SandboxFolder;

constexpr const char* system_path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// Runs commands straight on the host, for a CI container that cannot make namespaces.
class Local : public host_process::HostProcessProvider {
public:
  static wf::Manifest manifest() {
    return {"local", WFCORE_VERSION, "Processes on the host, with no isolation at all",
            wf::Object{daemonless::root_setting()}};
  }
  explicit Local(const wf::Config& config) : HostProcessProvider("local", config) {}

  wf::Json constraints() const override {
    // Linux's MAX_ARG_STRLEN, less the NUL
    return constraints_with({"host_files", "host_usr", "no_isolation"}, 131071);
  }

  int exec(const std::string& name, const wf::Command& command,
           const wf::Streams& streams) override {
    const SandboxFolder folder = folder_of(name);
    // The shell finds the program by the command's PATH and folder, where wf::run would use ours.
    wf::Command on_host{.argv = {"/bin/sh", "-c", R"(exec "$@")", "sh"},
                        .env = command.env,
                        .cwd = command.cwd.empty() ? (folder / "workspace").string() : command.cwd,
                        .only_env = true};
    on_host.argv.insert(on_host.argv.end(), command.argv.begin(), command.argv.end());
    on_host.env.emplace("PATH", system_path);
    on_host.env[mark_variable] = mark_of(folder);
    return wf::run(on_host, streams).code;
  }

private:
  wf::SandboxInfo prepare(const wf::SandboxSpec& /*spec*/, const SandboxFolder& folder) override {
    return {.workspace = folder / "workspace",
            .scratch = folder / "tmp",
            .enter = {"env", "-i", "-C", folder / "workspace", std::string("PATH=") + system_path,
                      "sh"}};
  }
};

} // namespace

WF_PLUGIN(Local)

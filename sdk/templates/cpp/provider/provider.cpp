// A provider that wraps a command-line client: each method is one command line.

#include <wfcore/provider.hpp>

#include <cstdlib>
#include <sstream>

namespace {

using namespace std::chrono_literals;

/// The client's exit status when its service is down, as opposed to saying no.
constexpr int service_down = 69;
constexpr int cannot_start = 127;

std::string host_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? value : "";
}

class CliProvider : public wf::Provider {
public:
  static wf::Manifest manifest() {
    return {"my-plugin", "0.1.0", "Sandboxes through a command-line client",
            wf::Object{
                wf::setting("cli", "string", "The client; default: the stand-in beside the plugin"),
                wf::setting("project", "string",
                            "Where the sandboxes live; default: $SANDBOX_PROJECT, or 'default'"),
                wf::setting("token", "secret", "The service's token, such as ${SANDBOX_TOKEN}")}};
  }

  explicit CliProvider(const wf::Config& config)
      : cli_(config.settings["cli"].string_or(config.plugin_dir + "/my-plugin/stand-in.sh")),
        project_(config.settings["project"].string_or(host_variable("SANDBOX_PROJECT"))),
        token_(config.settings["token"].string_or()) {
    if (project_.empty()) {
      project_ = "default";
    }
  }

  /// `wfcore sweep` may run in a shell with other variables, and must look in the same project.
  wf::Json pinned_settings() const override { return wf::Object{{"project", project_}}; }

  /// Declare your service's real limits: `wfcore check provider` measures them. A remote service
  /// has neither of these features, and wfcore then uploads what it would have mounted.
  wf::Json constraints() const override {
    return wf::Object{{"name_max_length", 63},
                      {"name_pattern", "[a-z0-9][a-z0-9-]*"},
                      {"max_argument_bytes", 100000},
                      {"features", wf::Strings{"mounts", "host_usr"}}};
  }

  std::string probe() override {
    const std::string version = ask({"version"});
    return version.substr(0, version.find('\n'));
  }

  wf::SandboxInfo create(const wf::SandboxSpec& spec) override {
    wf::Strings arguments{"create", spec.name};
    for (const wf::Mount& mount : spec.mounts) {
      arguments.insert(arguments.end(), {"--mount", mount.source, mount.target});
    }
    ask(arguments);
    return {.workspace = "/workspace",
            .scratch = "/tmp/wf",
            .enter = client({"exec", spec.name, "--", "sh"}).argv};
  }

  /// No time limit: a whole episode runs under one exec, and destroy() ends it.
  int exec(const std::string& name, const wf::Command& command,
           const wf::Streams& streams) override {
    wf::Strings arguments{"exec", name};
    for (const auto& [variable, value] : command.env) {
      arguments.insert(arguments.end(), {"--env", variable, value});
    }
    if (!command.cwd.empty()) {
      arguments.insert(arguments.end(), {"--cwd", command.cwd});
    }
    arguments.emplace_back("--");
    arguments.insert(arguments.end(), command.argv.begin(), command.argv.end());
    return wf::run(client(arguments), streams).code;
  }

  void destroy(const std::string& name) override { ask({"destroy", name}); }

  wf::Strings list() override {
    std::istringstream lines(ask({"list"}));
    wf::Strings names;
    for (std::string name; std::getline(lines, name);) {
      names.push_back(name);
    }
    return names;
  }

private:
  wf::Command client(const wf::Strings& arguments) const {
    wf::Command command{.argv = {cli_, "--project", project_}};
    command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
    if (!token_.empty()) {
      // As a variable, because every user of the host can read a command line.
      command.env["SANDBOX_TOKEN"] = token_;
    }
    return command;
  }

  /// What the client printed. A refusal fails the episode; a service that is down is an error.
  std::string ask(const wf::Strings& arguments) const {
    wf::Command command = client(arguments);
    command.timeout = 60s;
    const wf::Finished finished = wf::run(command);
    if (finished.ok()) {
      return finished.out;
    }
    const std::string message =
        arguments.front() + ": " + (finished.timed_out ? "no answer in time" : finished.err);
    if (finished.timed_out || finished.code == service_down || finished.code == cannot_start) {
      throw wf::Error::broken(message, "see that " + cli_ + " is installed and works");
    }
    throw wf::Error::refused(message);
  }

  std::string cli_;
  std::string project_;
  std::string token_;
};

} // namespace

WF_PLUGIN(CliProvider)

#include "support/host_pattern.hpp"
#include "task_folder.hpp"
#include "trial.hpp"

namespace {

harbor::Hosts allowed_hosts(const wf::Json& settings) {
  harbor::Hosts hosts;
  for (const std::string& entry : settings["allowed_hosts"].strings()) {
    const auto pattern = wfcore::host_pattern(entry);
    if (!pattern) {
      throw wf::Error::bad_setting("allowed_hosts",
                                   common::quote(entry) +
                                       " is not a host's name, *.NAME, an address or a CIDR range");
    }
    hosts.push_back(*pattern);
  }
  return settings["assume_offline"].boolean() ? harbor::Hosts() : hosts;
}

class Harbor : public wf::Environment {
public:
  static wf::Manifest manifest() {
    return {
        "harbor", WFCORE_VERSION, "A folder of Harbor tasks, solved in the shell",
        wf::Object{wf::Member{"path", wf::Object{{"type", "path"},
                                                 {"about", "A task's folder, or a folder of them"},
                                                 {"required", true},
                                                 {"watch", "per-task"}}},
                   wf::setting("use_images", "boolean",
                               "False runs simple tasks on the provider's own system", true),
                   wf::setting("assume_offline", "boolean",
                               "Run tasks that allow the internet, without it", false),
                   wf::setting("allowed_hosts", "strings",
                               "The most that a task's network may reach", wf::Strings{"*"}),
                   wf::setting("reward_key", "string", "The key of reward.json that counts"),
                   wf::Member{"artifacts",
                              wf::Object{{"type", "path"},
                                         {"about", "A folder that gets each episode's artifacts"},
                                         {"watch", "none"}}},
                   wf::setting("share_verifier", "boolean",
                               "Run a separate verifier in the agent's sandbox", false),
                   wf::setting("variables", "table", "Values for ${NAME} in a task.toml")}};
  }

  explicit Harbor(const wf::Config& config)
      : path_(config.settings["path"].string()),
        options_{.use_images = config.settings["use_images"].boolean(),
                 .share_verifier = config.settings["share_verifier"].boolean(),
                 .allowed_hosts = allowed_hosts(config.settings),
                 .variables = config.settings["variables"].string_map(),
                 .reward_key = config.settings["reward_key"].string_or(),
                 .artifacts = config.settings["artifacts"].string_or()} {}

  wf::Json constraints() const override { return wf::Object{{"exposures", wf::Strings{"shell"}}}; }

  wf::Strings inputs() const override { return harbor::task_files(path_); }

  wf::Catalog catalog() override {
    try {
      return {"", {}, harbor::read_tasks(path_, options_)};
    } catch (const std::filesystem::filesystem_error& error) {
      throw harbor::bad_file(error.path1(), 1, error.code().message());
    }
  }

  std::unique_ptr<wf::Episode> open(const wf::Task& task, wf::Sandbox sandbox) override {
    return std::make_unique<harbor::Trial>(task, sandbox, options_);
  }

private:
  std::string path_;
  harbor::Options options_;
};

} // namespace

WF_PLUGIN(Harbor)

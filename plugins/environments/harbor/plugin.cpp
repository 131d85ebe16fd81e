#include "task_folder.hpp"
#include "trial.hpp"

namespace {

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
                   wf::setting("share_verifier", "boolean",
                               "Run a separate verifier in the agent's sandbox", false),
                   wf::setting("variables", "table", "Values for ${NAME} in a task.toml")}};
  }

  explicit Harbor(const wf::Config& config) : settings_(config.settings) {}

  wf::Json constraints() const override { return wf::Object{{"exposures", wf::Strings{"shell"}}}; }

  wf::Strings inputs() const override { return harbor::task_files(settings_["path"].string()); }

  wf::Catalog catalog() override {
    const harbor::Options options{.use_images = settings_["use_images"].boolean(),
                                  .assume_offline = settings_["assume_offline"].boolean(),
                                  .share_verifier = settings_["share_verifier"].boolean(),
                                  .variables = settings_["variables"].string_map()};
    try {
      return {"", {}, harbor::read_tasks(settings_["path"].string(), options)};
    } catch (const std::filesystem::filesystem_error& error) {
      throw harbor::bad_file(error.path1(), 1, error.code().message());
    }
  }

  std::unique_ptr<wf::Episode> open(const wf::Task& task, wf::Sandbox sandbox) override {
    return std::make_unique<harbor::Trial>(
        harbor::TrialPlan::from_json(task.data), sandbox,
        harbor::Withheld{.network = settings_["assume_offline"].boolean(),
                         .image = !settings_["use_images"].boolean()});
  }

private:
  wf::Json settings_;
};

} // namespace

WF_PLUGIN(Harbor)

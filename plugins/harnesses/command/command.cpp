// Any program as a harness, with no C++: the matrix gives its command line and its constraints.

#include "described/program.hpp"

namespace {

class Command : public wf::Harness {
public:
  static wf::Manifest manifest() {
    return {"command", WFCORE_VERSION, "Any program, described in the matrix",
            described::Program::settings(
                wf::required_setting("argv", "strings", "Its command line, run without a shell"))};
  }

  explicit Command(const wf::Config& config) : program_(config) {}

  std::optional<wf::Package> package() const override { return program_.package(); }
  wf::Json constraints() const override { return program_.constraints(); }
  wf::Launch launch(const wf::Turn& turn) const override {
    wf::Launch launch = program_.launch(turn);
    launch.record_file =
        launch.env.emplace("WF_RECORD_FILE", turn.prompt_file + ".record.json").first->second;
    return launch;
  }
  wf::Phrase shell(const std::string& command) const override { return program_.shell(command); }

private:
  described::Program program_;
};

} // namespace

WF_PLUGIN(Command)

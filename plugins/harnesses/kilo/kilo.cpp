#include "opencode_family.hpp"

namespace {

constexpr const char* pinned = "7.7.7";

class Kilo : public OpenCodeFamily {
public:
  static wf::Manifest manifest() {
    return {"kilo", WFCORE_VERSION, "Kilo CLI, from npm",
            wf::Object{wf::setting("version", "string", "The release of @kilocode/cli", pinned)}};
  }

  explicit Kilo(const wf::Config& config)
      : OpenCodeFamily("kilo", "KILO_", pinned), version_(config.settings["version"].string()) {}

  std::optional<wf::Package> package() const override {
    return wf::Package{"npm", "@kilocode/cli", version_, "kilo", "18"};
  }

  wf::Launch launch(const wf::Turn& turn) const override {
    wf::Launch launch = OpenCodeFamily::launch(turn);
    launch.env["KILO_TELEMETRY_LEVEL"] = "off";
    return launch;
  }

private:
  std::string version_;
};

} // namespace

WF_PLUGIN(Kilo)

// Bubblewrap behind a service that wants a token, and that quotes its settings whenever it can.

#include "bubblewrap.hpp"

#include <fstream>

namespace {

using bubblewrap::Bubblewrap;

class LockedBox : public Bubblewrap {
public:
  static wf::Manifest manifest() {
    wf::Json settings = Bubblewrap::manifest().settings;
    for (const wf::Member& setting :
         {wf::setting("login", "secret", ""), wf::setting("labels", "secrets", ""),
          wf::setting("variables", "table", "Declared as in wfcore 0.1"),
          wf::setting("token_variable", "string", "As in the template of wfcore 0.1"),
          wf::required_setting("accepts", "path", "A file with the right login")}) {
      settings.set(setting.key, setting.value);
    }
    return {"locked-box", "1", "bubblewrap behind a login", settings};
  }

  explicit LockedBox(const wf::Config& config) : Bubblewrap(config), settings_(config.settings) {}

  wf::SandboxInfo create(const wf::SandboxSpec& spec) override {
    log_in();
    return Bubblewrap::create(spec);
  }

  void destroy(const std::string& name) override {
    log_in();
    Bubblewrap::destroy(name);
  }

  std::string diagnostics(const std::string& /*name*/) override { return settings_.dump(); }

private:
  void log_in() const {
    const char* token = std::getenv(settings_["token_variable"].string_or().c_str());
    wf::log("logging in with " + settings_.dump() + (token != nullptr ? token : ""));
    std::string right;
    std::ifstream(settings_["accepts"].string()) >> right;
    if (settings_["login"].string_or() != right) {
      throw wf::Error::broken("the login is wrong: " + settings_.dump());
    }
  }

  wf::Json settings_;
};

} // namespace

WF_PLUGIN(LockedBox)

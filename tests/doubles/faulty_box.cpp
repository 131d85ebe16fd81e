// Real bubblewrap sandboxes behind a provider with the faults that the setting `faults` names.

#include "bubblewrap.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace {

using bubblewrap::Bubblewrap;

class FaultyBox : public Bubblewrap {
public:
  static wf::Manifest manifest() {
    wf::Json settings = Bubblewrap::manifest().settings;
    settings.set("faults", wf::setting("faults", "strings", "").value);
    return {"faulty-box", "1", "bubblewrap with faults", settings};
  }

  explicit FaultyBox(const wf::Config& config)
      : Bubblewrap(config), faults_(config.settings["faults"].strings()) {}

  wf::Json constraints() const override {
    wf::Json declared = Bubblewrap::constraints();
    if (has("openshell-names")) {
      declared.set("name_max_length", 19);
      declared.set("name_pattern", "[a-z0-9]+(-[a-z0-9]+)*");
    }
    if (has("no-line-breaks")) {
      declared.set("line_breaks", wf::Array{});
    }
    if (has("no-mounts")) {
      declared.set("features", wf::Strings{"host_usr"});
    }
    return declared;
  }

  std::string probe() override {
    if (has("unusable")) {
      throw wf::Error::broken("the daemon is not installed", "install the daemon");
    }
    return Bubblewrap::probe();
  }

  wf::Route route() override {
    if (!has("dials")) {
      throw wf::Error::unsupported();
    }
    return {"127.0.0.1", "127.0.0.1"};
  }

  wf::SandboxInfo create(const wf::SandboxSpec& spec) override {
    if (has("openshell-names")) {
      refuse_as_openshell(spec.name);
    }
    if (has("daemon-down")) {
      throw wf::Error::broken("the daemon is down", "start the daemon");
    }
    wf::SandboxInfo info = Bubblewrap::create(spec);
    if (has("shares-network")) {
      const bubblewrap::SandboxFolder folder(root(), spec.name);
      wf::Strings arguments = folder.arguments();
      arguments.emplace_back("--share-net");
      folder.store_arguments(arguments);
    }
    if (has("crashes")) {
      static_cast<void>(std::raise(SIGSEGV));
    }
    return info;
  }

  int exec(const std::string& name, const wf::Command& command,
           const wf::Streams& streams) override {
    if (has("no-line-breaks") &&
        wf::Json(wf::Array{command.argv, command.env}).dump().find("\\n") != std::string::npos) {
      throw wf::Error::refused("line breaks are not allowed");
    }
    if (has("runs-nothing")) {
      return 0;
    }
    return Bubblewrap::exec(name, command, streams);
  }

  void destroy(const std::string& name) override {
    if (!has("never-destroys")) {
      Bubblewrap::destroy(name);
    }
  }

private:
  bool has(const std::string& fault) const {
    return std::find(faults_.begin(), faults_.end(), fault) != faults_.end();
  }

  static void refuse_as_openshell(const std::string& name) {
    if (name.size() > 19) {
      throw wf::Error::refused("name exceeds maximum length (" + std::to_string(name.size()) +
                               " > 19)");
    }
    if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos ||
        name.starts_with('-') || name.ends_with('-') || name.find("--") != std::string::npos) {
      throw wf::Error::refused(
          "name must contain only lowercase alphanumeric characters or hyphens");
    }
  }

  wf::Strings faults_;
};

} // namespace

WF_PLUGIN(FaultyBox)

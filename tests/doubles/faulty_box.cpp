// Real bubblewrap sandboxes behind a provider with the faults that the setting `faults` names.

#include "bubblewrap.hpp"
#include "crash.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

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
    if (has("leaks-failed-create")) {
      Bubblewrap::create({spec.name});
      throw wf::Error::refused("a mount is missing");
    }
    wf::SandboxInfo info = Bubblewrap::create(spec);
    const bubblewrap::SandboxFolder folder(root(), spec.name);
    wf::Strings arguments = folder.arguments();
    if (has("shares-network")) {
      arguments.emplace_back("--share-net");
    }
    if (has("small-workspace")) {
      arguments.insert(arguments.end(), {"--size", "65536", "--tmpfs", info.workspace});
    }
    if (has("shows-host-files")) {
      const std::string temporary = std::filesystem::temp_directory_path();
      arguments.insert(arguments.end(), {"--ro-bind", temporary, temporary});
    }
    if (has("writable-mounts")) {
      arguments.insert(arguments.end(),
                       {"--bind", spec.mounts.back().source, spec.mounts.back().target});
    }
    folder.store_arguments(arguments);
    if (has("crashes")) {
      CRASH();
    }
    return info;
  }

  int exec(const std::string& name, const wf::Command& given, const wf::Streams& streams) override {
    wf::Command command = given;
    if (has("no-line-breaks") &&
        wf::Json(wf::Array{command.argv, command.env}).dump().find("\\n") != std::string::npos) {
      throw wf::Error::refused("line breaks are not allowed");
    }
    if (has("short-arguments") && command.argv.back().size() > 1000) {
      throw wf::Error::refused("an argument is too long");
    }
    if (has("drops-empty-arguments")) {
      std::erase(command.argv, "");
    }
    for (char** entry = environ; has("leaks-variables") && *entry != nullptr; ++entry) {
      const std::string variable = *entry;
      command.env.emplace(variable.substr(0, variable.find('=')),
                          variable.substr(variable.find('=') + 1));
    }
    if (has("other-architecture")) {
      command.argv = {
          "sh", "-c",
          "printf '\\177ELF\\0\\0' > /tmp/other && chmod +x /tmp/other && exec /tmp/other"};
    }
    if (has("runs-nothing")) {
      return 0;
    }
    const int code = Bubblewrap::exec(
        name, command,
        {streams.in, streams.out, has("merges-streams") ? streams.out : streams.err});
    return has("flattens-codes") ? std::min(code, 1) : code;
  }

  void upload(const std::string& name, const std::string& source,
              const std::string& target) override {
    if (!has("upload-drops-mode")) {
      throw wf::Error::unsupported();
    }
    std::ofstream(root() / name / target.substr(1)) << std::ifstream(source).rdbuf();
  }

  std::string diagnostics(const std::string& name) override {
    while (has("diagnostics-hang")) {
      ::pause();
    }
    if (has("diagnostics-crash")) {
      CRASH();
    }
    return "notes on " + name;
  }

  void destroy(const std::string& name) override {
    if (has("destroys-once") && !std::filesystem::exists(root() / name)) {
      throw wf::Error::refused("no such sandbox");
    }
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

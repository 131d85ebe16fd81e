// A sandbox class of Gym, Harbor or Inspect, as a provider. The work is done in wfcore_classes/.
// The manifest is here, so that listing the plugins starts no Python.

#include "python_bridge/bridge.hpp"

#include <wfcore/plugin.hpp>

namespace {

wf::Json class_manifest() {
  wf::Member network = wf::setting(
      "network", "string",
      "\"closed\": ask for none, and refuse a sandbox that has one; \"own\": leave it to the class",
      "closed");
  network.value.set("one_of", wf::Strings{"closed", "own"});
  const wf::Object settings{
      wf::required_setting("class", "string", "The class, as module:Class"),
      wf::setting("python_path", "path", "One more folder to import from", "."),
      wf::setting("image", "string", "The image; by default $WFCORE_IMAGE, or debian:12-slim"),
      wf::setting("options", "any-table", "The class's keyword arguments; Inspect's config object"),
      wf::setting("spec", "any-table",
                  "More of Gym's SandboxSpec, Harbor's [environment], or Inspect's metadata"),
      wf::setting("config", "path", "Inspect's config file, such as compose.yaml"),
      wf::setting("env", "table", "Variables for the class's process, such as its API key"),
      wf::setting("workspace", "string", "The agent's folder; default: where commands start"),
      wf::setting("features", "strings", "More features to declare, such as merged_output"),
      std::move(network)};
  return wf::Object{
      {"kind", "provider"},        {"name", "sandbox-class"},
      {"version", WFCORE_VERSION}, {"summary", "A sandbox class of NeMo Gym, Harbor or Inspect"},
      {"settings", settings},      {"methods", wf::Strings{"upload"}}};
}

} // namespace

extern "C" const wf_plugin* wf_plugin_entry(const wf_host* host) {
  wf::detail::host = host;
  static python_bridge::Tables tables(class_manifest());
  tables.plugin.configure = [](const wf_call* call, void** self) {
    return python_bridge::configure(python_bridge::python_folder() / "sandbox_class.py", call,
                                    self);
  };
  return &tables.plugin;
}

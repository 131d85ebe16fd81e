// bridge.so, by which wfcore loads a plugin whose file ends in .py.

#include "python_bridge/bridge.hpp"
#include "support/python_entry.hpp"

#include <wfcore/plugin.hpp>

#include <list>

namespace {

wf_status configure_named_file(const wf_call* call, void** self) noexcept {
  // The host wrote the request, so reading it cannot fail.
  const wf::Json request = wf::parse_json({call->request.data, call->request.size});
  return python_bridge::configure(request["plugin_file"].string_or(), call, self);
}

} // namespace

wf_status wf_python_entry(const wf_host* host, const wf_call* call, const wf_plugin** plugin) {
  static std::list<python_bridge::Tables> loaded;
  wf::detail::host = host;
  return wf::detail::answer(call, [plugin](const wf::Json& request) {
    python_bridge::Tables& tables = loaded.emplace_back(
        python_bridge::load({request["plugin_file"].string(), request["python"].string_or()}));
    tables.plugin.configure = configure_named_file;
    *plugin = &tables.plugin;
    return wf::Json();
  });
}

#include "plugin/library.hpp"

#include "base/text.hpp"
#include "plugin/host_services.hpp"
#include "support/python_entry.hpp"

#define BOOST_DLL_USE_STD_FS
#include <boost/dll/shared_library.hpp>

#include <mutex>

namespace wfcore {
namespace {

template <class Function>
Function* exported(const fs::path& path, const char* symbol) {
  boost::dll::shared_library file;
  std::error_code failure;
  file.load(path, boost::dll::load_mode::rtld_now, failure);
  if (failure) {
    const char* cause = ::dlerror();
    throw Error::broken(
        fmt::format("it does not load: {}", cause != nullptr ? cause : failure.message()));
  }
  if (!file.has(symbol)) {
    throw Error::broken(fmt::format("it is no wfcore plugin: it does not export {}", symbol));
  }
  // A second handle that is never closed, because a plugin's threads may outlive its instances.
  ::dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD);
  return &file.get<Function>(symbol);
}

const wf_plugin* enter(const fs::path& path) {
  const wf_plugin* plugin =
      exported<const wf_plugin*(const wf_host*)>(path, "wf_plugin_entry")(host_services());
  if (plugin == nullptr) {
    throw Error::broken("wf_plugin_entry returned null");
  }
  return plugin;
}

const wf_plugin* enter_python(const fs::path& path, const std::string& python) {
  const auto entry = exported<decltype(wf_python_entry)>(own_library_dir() / "python/bridge.so",
                                                         "wf_python_entry");
  const std::string request = dump({{"plugin_file", path.string()}, {"python", python}});
  std::string reply;
  const wf_call call{sizeof(wf_call), {request.data(), request.size()}, sink_into(reply)};
  const wf_plugin* plugin = nullptr;
  if (entry(host_services(), &call, &plugin) != WF_OK) {
    const Error cause = error_from_json(WF_BROKEN, parse_json(valid_utf8(reply)));
    throw Error::broken(fmt::format("it does not load: {}", cause.what()), cause.fix);
  }
  return plugin;
}

void require(bool present, std::string_view what) {
  if (!present) {
    throw Error::broken(fmt::format("it does not give {}", what));
  }
}

PluginKind checked_kind(const Library& library) {
  const wf_plugin& plugin = library.plugin;
  const std::array given{plugin.provider != nullptr, plugin.harness != nullptr,
                         plugin.environment != nullptr, plugin.reader != nullptr};
  require(std::count(given.begin(), given.end(), true) == 1,
          "exactly one of the provider, harness, environment and reader tables");
  if (plugin.provider != nullptr) {
    const wf_provider_api& api = library.provider;
    require(api.create != nullptr && api.exec != nullptr && api.destroy != nullptr,
            "all of create, exec and destroy");
    return PluginKind::provider;
  }
  if (plugin.harness != nullptr) {
    require(library.harness.launch != nullptr, "launch");
    return PluginKind::harness;
  }
  if (plugin.reader != nullptr) {
    require(library.reader.read != nullptr, "read");
    return PluginKind::reader;
  }
  const wf_environment_api& api = library.environment;
  require(api.catalog != nullptr && api.open != nullptr && api.call != nullptr &&
              api.verify != nullptr && api.close != nullptr,
          "all of catalog, open, call, verify and close");
  return PluginKind::environment;
}

json::object checked_settings(const char* text) {
  const auto settings = try_parse_json(text != nullptr ? text : "{}");
  if (!settings || !settings->is_object()) {
    throw Error::broken("its settings are not a JSON object");
  }
  const Strings types{"string",    "integer", "boolean", "strings", "table",
                      "any-table", "path",    "program", "secret",  "secrets"};
  for (const auto& setting : settings->get_object()) {
    require(has(types, text_at(setting.value(), "type")),
            fmt::format("its setting '{}' one of the types {}", std::string(setting.key()),
                        join(types)));
  }
  return settings->get_object();
}

Library load(const fs::path& path, const std::string& python) {
  Library library;
  library.plugin = sized_copy(path.extension() == ".py" ? enter_python(path, python) : enter(path));
  const wf_plugin& plugin = library.plugin;
  if (plugin.abi_version != WF_ABI_VERSION) {
    throw Error::broken(
        fmt::format("it was built for ABI version {}, and this wfcore has version {}",
                    plugin.abi_version, WF_ABI_VERSION),
        "rebuild it against this wfcore's SDK");
  }
  library.provider = sized_copy(plugin.provider);
  library.harness = sized_copy(plugin.harness);
  library.environment = sized_copy(plugin.environment);
  library.reader = sized_copy(plugin.reader);
  const auto text = [](const char* given) { return std::string(given != nullptr ? given : ""); };
  const std::string name = text(plugin.name);
  require(!name.empty() &&
              name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos,
          "a name of lower-case letters, digits and hyphens");
  require(plugin.configure != nullptr && plugin.release != nullptr && plugin.describe != nullptr,
          "all of configure, release and describe");
  library.manifest = {path,
                      checked_kind(library),
                      name,
                      text(plugin.version),
                      text(plugin.summary),
                      checked_settings(plugin.settings)};
  return library;
}

} // namespace

const Library& load_library(const fs::path& path, const std::string& python) {
  static std::mutex mutex;
  static std::map<std::pair<fs::path, std::string>, Library> loaded;
  const std::lock_guard lock(mutex);
  const std::pair key(path, python);
  const auto found = loaded.find(key);
  return found != loaded.end() ? found->second
                               : loaded.emplace(key, load(path, python)).first->second;
}

const Library& load_library(const PluginConfig& config) {
  const bool is_python = config.path.extension() == ".py";
  return load_library(config.path, is_python ? text_at(config.settings, python_setting) : "");
}

} // namespace wfcore

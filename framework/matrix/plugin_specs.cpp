#include "matrix/plugin_specs.hpp"

#include "base/text.hpp"
#include "matrix/schema.hpp"

#include <wfcore/spelling.hpp>

namespace wfcore {
namespace {

/// The keys of a [model.NAME] that is not live.
struct ModelTable {
  std::optional<fs::path> file{};
  int fail_status = 0;
  std::size_t fail_after = 0;
  std::size_t fail_times = 0;
};
BOOST_DESCRIBE_STRUCT(ModelTable, (), (file, fail_status, fail_after, fail_times))

template <class Named>
void add_or_replace(std::vector<Named>& items, Named item) {
  const auto found = std::find_if(items.begin(), items.end(),
                                  [&](const Named& other) { return other.name == item.name; });
  (found != items.end() ? *found : items.emplace_back()) = std::move(item);
}

PluginSpec configured(PluginKind kind, const Node& node, const Discovered& plugins,
                      const fs::path& base) {
  const std::string title = fmt::format("[{}.{}]", name_of(kind), node.key);
  const Node* named = node.find("plugin");
  if (named != nullptr && !named->value.is_string()) {
    throw named->error("'plugin' must be a string, not " + excerpt(dump(named->value), 60));
  }
  const std::string plugin = named != nullptr ? text_at(node.value, "plugin") : node.key;
  const Manifest* manifest = plugins.find(kind, plugin);
  if (manifest == nullptr) {
    for (const Node& member : node.children) {
      if (named == nullptr && wf::edit_distance(member.key, "plugin") <= 2) {
        throw member.error(
            fmt::format("{} has no key '{}'; did you mean 'plugin'?", title, member.key));
      }
    }
    throw(named != nullptr ? *named : node)
        .error(fmt::format("there is no {} plugin '{}'{}", name_of(kind), excerpt(plugin, 60),
                           wf::did_you_mean(plugin, plugins.names(kind))));
  }
  const json::object& core_keys = core_key_schema(kind);
  json::object schema = core_keys;
  schema.insert(manifest->settings.begin(), manifest->settings.end());
  PluginSpec spec{.name = node.key, .manifest = *manifest, .table = node};
  json::object options;
  for (const auto& member : checked_table(node, schema, title, base)) {
    (core_keys.contains(member.key()) ? options : spec.settings).insert(member);
  }
  spec.options = decode<PluginOptions>(options);
  if (const Node* overrides = node.find("constraints")) {
    checked_table(*overrides, constraint_schema(kind),
                  fmt::format("[{}.{}.constraints]", name_of(kind), node.key), {});
  }
  return spec;
}

} // namespace

PluginSpec default_plugin_spec(const Manifest& manifest) {
  return {manifest.name, manifest, with_defaults(manifest.settings, {})};
}

std::vector<PluginSpec> known_choices(PluginKind kind, const Node& root, const Discovered& plugins,
                                      const fs::path& base, const std::string& default_place) {
  std::vector<PluginSpec> known;
  for (const Manifest& manifest : plugins.plugins) {
    if (manifest.kind == kind) {
      known.push_back(default_plugin_spec(manifest));
      known.back().table.place = default_place;
    }
  }
  for (const Node& node : named_tables(root, name_of(kind))) {
    add_or_replace(known, configured(kind, node, plugins, base));
  }
  return known;
}

std::vector<ModelSpec> known_models(const Node& root, const fs::path& base) {
  std::vector<ModelSpec> models{{"scripted"}};
  for (const Node& node : named_tables(root, "model")) {
    const json::value values =
        complete_table(node, "model", fmt::format("[model.{}]", node.key), base);
    const auto table = decode<ModelTable>(values);
    add_or_replace(models, ModelSpec{node.key,
                                     table.file,
                                     {table.fail_status, table.fail_after, table.fail_times},
                                     read_live_model_spec(node, values)});
  }
  return models;
}

} // namespace wfcore

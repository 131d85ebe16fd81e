#include "system.hpp"

#include "compose_file.hpp"
#include "support/host_pattern.hpp"

namespace harbor {
namespace {

bool has_compose_file(const Definition& definition) {
  return fs::exists(definition.folder / "docker-compose.yaml");
}

/// Nothing unless the provider's own system stands in for the image.
std::optional<Layout> layout_without_image(const Definition& definition, const Options& options) {
  if (options.use_images || has_compose_file(definition)) {
    return std::nullopt;
  }
  const fs::path dockerfile = definition.folder / "Dockerfile";
  if (fs::exists(dockerfile)) {
    return simple_layout(dockerfile);
  }
  return definition.has_tests ? std::nullopt : std::optional(Layout());
}

wf::Json narrowed(const Phases& phases, const Options& options) {
  wf::Json lists = wf::Object{};
  for (const auto& [name, hosts] : phases) {
    lists.set(name, wfcore::allowed_by_both(hosts, options.allowed_hosts));
  }
  return lists;
}

} // namespace

std::vector<Copy> copies_for(const Definition& definition, const Options& options) {
  const fs::path& folder = definition.folder;
  if (!definition.has_tests && fs::is_directory(folder) && !fs::exists(folder / "Dockerfile") &&
      !has_compose_file(definition)) {
    return {{folder, "."}};
  }
  return layout_without_image(definition, options).value_or(Layout()).copies;
}

System system_for(const Definition& definition, const fs::path& root, Phases used,
                  const Phases& shown, const Options& options) {
  const EnvironmentConfig& config = definition.config;
  const fs::path dockerfile = definition.folder / "Dockerfile";
  if (fs::exists(dockerfile) && (config.image.empty() || !options.use_images)) {
    require_contained_sources(dockerfile);
  } else if (config.image.empty() && !has_compose_file(definition)) {
    throw bad_file(dockerfile, 1, "the task needs this file, or a docker_image");
  }
  System system{"",
                {.image_timeout = config.build_timeout,
                 .workspace = config.workdir,
                 .env = config.variables,
                 // A task owns /tests, /logs and /solution, which there would be the host's.
                 .conflicts = {"no_isolation", "host_files"},
                 .container = wf::Object{{"plain_container", true},
                                         {"keeps_processes", true},
                                         {"cpus", config.cpus},
                                         {"memory_mb", config.memory_mb}}}};
  wf::TaskSetup& setup = system.setup;
  used["start"] = config.network;
  wf::Array hosts;
  if (const auto layout = layout_without_image(definition, options)) {
    setup.workspace = config.workdir.empty() ? layout->workdir : config.workdir;
  } else if (has_compose_file(definition)) {
    const bool restricted =
        std::ranges::any_of(used, [](const auto& phase) { return phase.second != Hosts{"*"}; });
    ComposeProject compose = read_compose(definition, root, restricted, options);
    hosts = std::move(compose.hosts);
    setup.container.set("compose", std::move(compose.project));
    setup.container.set("memory_mb", compose.memory_mb > 0 ? compose.memory_mb : config.memory_mb);
    setup.needs = {"compose", "image_settings"};
    if (compose.mounts_files) {
      setup.needs.emplace_back("mounts");
    }
  } else {
    system.image = config.image;
    setup.build = config.image.empty() ? definition.folder.string() : "";
    setup.needs = {"image_settings"};
  }
  if (hosts.empty() && std::ranges::any_of(used, [&](const auto& phase) {
        return !wfcore::allowed_by_both(phase.second, options.allowed_hosts).empty();
      })) {
    hosts.emplace_back(wf::Object{{"names", wf::Strings{"main"}}});
  }
  used.insert(shown.begin(), shown.end());
  setup.container.set("network", wf::Object{{"phases", narrowed(used, options)}, {"hosts", hosts}});
  return system;
}

} // namespace harbor

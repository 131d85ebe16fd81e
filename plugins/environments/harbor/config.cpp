#include "config.hpp"

#include "dockerfile.hpp"
#include "support/host_pattern.hpp"
#include "toml_reader.hpp"

namespace harbor {
namespace {

constexpr double default_seconds = 600;

bool climbs(const fs::path& path) {
  return std::ranges::count(path, "..") != 0;
}

/// Nothing if the table sets no mode.
std::optional<Hosts> network_in(const Reader& file, const std::string& table) {
  const std::string mode =
      file.choice(table + ".network_mode", {"no-network", "public", "allowlist"});
  Hosts hosts;
  for (const std::string& item : file.items(table + ".allowed_hosts")) {
    const auto pattern = wfcore::host_pattern(common::trim(file.text(item)));
    file.require(item, pattern && *pattern != "*",
                 "a host's name, *.NAME, an address or a CIDR range, with no port or path");
    file.require(item, mode == "allowlist", "given with network_mode = \"allowlist\"");
    hosts.push_back(pattern.value_or(""));
  }
  if (mode.empty()) {
    return std::nullopt;
  }
  return mode == "public" ? Hosts{"*"} : hosts;
}

/// From memory_mb, or from the older `memory`, such as "2G".
std::int64_t memory_in(const Reader& file, const std::string& table) {
  const std::string path = table + ".memory";
  const std::string size = common::lower_case(common::trim(file.at(path).value_or(std::string())));
  double megabytes = 0;
  if (!size.empty()) {
    const std::size_t unit = std::string_view("kmg").find(size.back());
    const auto parsed = std::from_chars(size.data(), &size.back(), megabytes);
    file.require(path, unit != size.npos && parsed.ptr == &size.back() && megabytes > 0,
                 "a size such as \"2G\" or \"512M\"");
    megabytes *= std::pow(1024, static_cast<double>(unit) - 1);
  }
  return static_cast<std::int64_t>(file.amount(table + ".memory_mb", megabytes));
}

EnvironmentConfig environment_in(const Reader& file, const std::string& table,
                                 wf::Strings& unsupported) {
  file.has_table(table);
  file.refuse_misspelt_keys(table,
                            {"build_timeout_sec", "docker_image", "os", "cpus", "gpus", "tpu",
                             "memory_mb", "mcp_servers", "env", "skills_dir", "healthcheck",
                             "workdir", "allow_internet", "network_mode", "allowed_hosts"});
  for (const auto& [asked, what] :
       {std::pair{file.amount(table + ".gpus", 0) > 0, "a GPU"},
        {file.has_table(table + ".tpu"), "a TPU"},
        {common::lower_case(file.text(table + ".os")) == "windows", "Windows"}}) {
    if (asked && !common::has(unsupported, what)) {
      unsupported.emplace_back(what);
    }
  }
  const std::string image = file.text(table + ".docker_image");
  file.require(table + ".docker_image", !names_host_file(image),
               "an image in a registry, not a file of the host");
  const std::string workdir = file.text(table + ".workdir");
  file.require(table + ".workdir", workdir.starts_with('/'), "an absolute path");
  const auto legacy = file.at(table + ".allow_internet");
  file.require(table + ".allow_internet", legacy.is_boolean(), "true or false");
  return {image,
          workdir,
          file.seconds(table + ".build_timeout_sec", default_seconds),
          file.amount(table + ".cpus", 0),
          memory_in(file, table),
          file.variables(table + ".env"),
          network_in(file, table).value_or(legacy.value_or(true) ? Hosts{"*"} : Hosts())};
}

std::optional<HealthCheck> health_check_in(const Reader& file, const std::string& table) {
  if (!file.has_table(table)) {
    return std::nullopt;
  }
  file.refuse_misspelt_keys(table, {"command", "timeout_sec", "interval_sec", "start_period_sec",
                                    "start_interval_sec", "retries"});
  return HealthCheck{
      file.required_text(table, "command"),          file.seconds(table + ".timeout_sec", 30),
      file.amount(table + ".interval_sec", 5),       file.amount(table + ".start_period_sec", 0),
      file.amount(table + ".start_interval_sec", 5), file.amount(table + ".retries", 3)};
}

std::string service_in(const Reader& file, const std::string& table) {
  std::string service(common::trim(file.text(table + ".service")));
  return service == "main" ? "" : service;
}

Artifact artifact_in(const Reader& file, const std::string& item) {
  Artifact artifact;
  if (file.at(item).is_table()) {
    artifact = {file.required_text(item, "source"), file.text(item + ".destination"),
                file.texts(item + ".exclude"), service_in(file, item)};
  } else {
    artifact.source = file.text(item);
  }
  file.require(item,
               !artifact.source.empty() && !climbs(artifact.source) &&
                   !climbs(artifact.destination) && !artifact.destination.starts_with('/'),
               "a path without '..', and its destination a relative one");
  return artifact;
}

wf::Array servers_in(const Reader& file, wf::Strings& unsupported) {
  wf::Array servers;
  for (const std::string& item : file.items("environment.mcp_servers")) {
    const std::string transport =
        file.choice(item + ".transport", {"sse", "streamable-http", "http", "stdio"});
    wf::Json server = wf::Object{{"name", file.required_text(item, "name")}};
    if (transport == "stdio") {
      wf::Strings argv = file.texts(item + ".args");
      argv.insert(argv.begin(), file.required_text(item, "command"));
      server.set("transport", "stdio");
      server.set("argv", argv);
    } else {
      server.set("transport", transport.ends_with("http") ? "http" : "sse");
      server.set("url", file.required_text(item, "url"));
    }
    if (!file.variables(item + ".headers").empty()) {
      unsupported.emplace_back("headers for an MCP server");
    }
    servers.push_back(std::move(server));
  }
  return servers;
}

/// The container of a separate verifier. `levels` are the step's table and folder, then the task's.
std::optional<Definition> verifier_of(const Reader& file, TaskConfig& task,
                                      const std::vector<std::pair<std::string, fs::path>>& levels) {
  std::string mode;
  std::optional<EnvironmentConfig> nearest;
  std::optional<Definition> found;
  for (const auto& [prefix, folder] : levels) {
    const std::string key = prefix + "verifier.environment_mode";
    const std::string stated = file.choice(key, {"shared", "separate"});
    std::optional<EnvironmentConfig> own;
    if (file.has_table(prefix + "verifier.environment")) {
      file.require(key, stated == "separate", "\"separate\" beside [verifier.environment]");
      own = environment_in(file, prefix + "verifier.environment", task.unsupported);
    }
    mode = !mode.empty() ? mode : own ? "separate" : stated;
    nearest = nearest ? nearest : own;
    const std::string image = own ? own->image : "";
    if (!found && (!image.empty() || fs::exists(folder / "tests/Dockerfile") ||
                   fs::exists(folder / "tests/docker-compose.yaml"))) {
      found = {{.image = image}, folder / "tests", true};
    }
  }
  if (mode != "separate") {
    return std::nullopt;
  }
  Definition verifier = found.value_or(task.environment);
  const std::string image = verifier.config.image;
  verifier.config = nearest.value_or(task.environment.config);
  verifier.config.image = image;
  return verifier;
}

/// Adds the tables under `prefix`, the task's or a step's, to what `step` has inherited.
void add_level(const Reader& file, const std::string& prefix, Step& step) {
  const std::string agent = prefix + "agent";
  const std::string verifier = prefix + "verifier";
  file.has_table(agent);
  file.has_table(verifier);
  file.refuse_misspelt_keys(agent, {"timeout_sec", "user", "network_mode", "allowed_hosts"});
  file.refuse_misspelt_keys(verifier,
                            {"timeout_sec", "env", "user", "network_mode", "allowed_hosts",
                             "environment_mode", "environment", "collect"});
  step.agent_timeout =
      file.seconds(agent + ".timeout_sec", static_cast<double>(step.agent_timeout.count()));
  // In Harbor, a step does not inherit this one.
  step.verifier_timeout = file.seconds(verifier + ".timeout_sec", default_seconds);
  for (const auto& [table, user, network] :
       {std::tie(agent, step.agent_user, step.agent_network),
        std::tie(verifier, step.verifier_user, step.verifier_network)}) {
    const std::string key = std::string(table).append(".user");
    user = file.at(key) ? file.user(key) : user;
    network = network_in(file, table).value_or(network);
  }
  for (const auto& [name, value] : file.variables(verifier + ".env")) {
    step.verifier_variables[name] = value;
  }
  for (const std::string& item : file.items(verifier + ".collect")) {
    step.hooks.push_back({file.required_text(item, "command"), service_in(file, item),
                          file.user(item + ".user"), file.seconds(item + ".timeout_sec", 60)});
  }
  for (const std::string& item : file.items(prefix + "artifacts")) {
    step.artifacts.push_back(artifact_in(file, item));
  }
}

Rewards min_rewards_in(const Reader& file, const std::string& path) {
  Rewards least;
  if (const toml::table* table = file.at(path).as_table()) {
    for (const auto& [key, value] : *table) {
      file.require(path, value.is_number(), "a number, or a table of numbers");
      least[std::string(key.str())] = value.value_or(0.0);
    }
  } else if (file.at(path)) {
    file.require(path, file.at(path).is_number(), "a number, or a table of numbers");
    least["reward"] = file.at(path).value_or(0.0);
  }
  return least;
}

/// `item` is empty for the one step of a task that has no [[steps]].
Step step_in(const Reader& file, const std::string& item, const fs::path& folder,
             TaskConfig& task) {
  Step step{.folder = folder};
  std::vector<std::pair<std::string, fs::path>> levels{{"", folder}};
  if (!item.empty()) {
    file.refuse_misspelt_keys(
        item, {"name", "agent", "verifier", "min_reward", "healthcheck", "artifacts"});
    step.name = file.required_text(item, "name");
    file.require(item + ".name",
                 step.name.find_first_of(std::string("/\\\0", 3)) == step.name.npos &&
                     step.name != "." && step.name != ".." &&
                     std::ranges::count(task.steps, step.name, &Step::name) == 0,
                 "a folder's name, and no other step's");
    step.folder = folder / "steps" / step.name;
    step.health_check = health_check_in(file, item + ".healthcheck");
    step.min_rewards = min_rewards_in(file, item + ".min_reward");
    levels.insert(levels.begin(), {item + ".", step.folder});
  }
  step.separate_verifier = verifier_of(file, task, levels);
  step.agent_network = task.environment.config.network;
  step.verifier_network = step.separate_verifier.value_or(task.environment).config.network;
  add_level(file, "", step);
  if (!item.empty()) {
    add_level(file, item + ".", step);
  }
  return step;
}

} // namespace

TaskConfig read_config(const fs::path& folder) {
  const Reader file(folder / "task.toml");
  file.has_table("solution");
  file.refuse_misspelt_keys("", {"schema_version", "version", "task", "metadata", "verifier",
                                 "agent", "environment", "solution", "source", "steps", "artifacts",
                                 "multi_step_reward_strategy"});
  file.refuse_misspelt_keys("solution", {"env"});
  TaskConfig task;
  task.environment = {environment_in(file, "environment", task.unsupported),
                      folder / "environment"};
  task.health_check = health_check_in(file, "environment.healthcheck");
  task.skills_dir = file.text("environment.skills_dir");
  task.mcp_servers = servers_in(file, task.unsupported);
  task.solution_variables = file.variables("solution.env");
  task.last_step_counts = file.choice("multi_step_reward_strategy", {"mean", "final"}) == "final";
  const wf::Strings steps = file.items("steps");
  for (const std::string& item : steps.empty() ? wf::Strings{""} : steps) {
    task.steps.push_back(step_in(file, item, folder, task));
  }
  return task;
}

} // namespace harbor

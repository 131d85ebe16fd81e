#include "config.hpp"

#include "dockerfile.hpp"

#include <wfcore/spelling.hpp>

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

namespace harbor {
namespace {

/// Reads values by their dotted paths, and checks their types.
class Reader {
public:
  explicit Reader(fs::path file) : file_(std::move(file)) {
    try {
      root_ = toml::parse(read_text(file_));
    } catch (const toml::parse_error& error) {
      throw bad_file(file_, error.source().begin.line, std::string(error.description()));
    }
  }

  void require(const std::string& path, bool holds, const std::string& expected) const {
    if (const toml::node* node = at(path).node(); node != nullptr && !holds) {
      throw bad_file(file_, node->source().begin.line, "'" + path + "' must be " + expected);
    }
  }

  toml::node_view<const toml::node> at(const std::string& path) const {
    return root_.at_path(path);
  }

  bool has_table(const std::string& path) const {
    require(path, at(path).is_table(), "a table");
    return at(path).is_table();
  }

  bool has_items(const std::string& path) const {
    require(path, at(path).is_array(), "an array");
    return at(path).is_array() && !at(path).as_array()->empty();
  }

  std::string text(const std::string& path) const {
    require(path, at(path).is_string(), "a string");
    return at(path).value_or(std::string());
  }

  /// Empty if it is absent.
  std::string choice(const std::string& path, const wf::Strings& allowed) const {
    std::string value = text(path);
    require(path, std::find(allowed.begin(), allowed.end(), value) != allowed.end(),
            "one of " + wf::Json(allowed).dump());
    return value;
  }

  std::chrono::seconds seconds(const std::string& path, double fallback) const {
    constexpr double most = 1e9;
    const double value = at(path).value_or(fallback);
    require(path, at(path).is_number() && value > 0, "a positive number of seconds");
    return std::chrono::seconds(static_cast<std::int64_t>(std::ceil(std::min(value, most))));
  }

  wf::StringMap variables(const std::string& path) const {
    wf::StringMap found;
    if (has_table(path)) {
      for (const auto& [key, value] : *at(path).as_table()) {
        const std::string name(key.str());
        if (!value.is_string() || name.empty() || name.find('=') != name.npos) {
          throw bad_file(file_, value.source().begin.line,
                         "the variable '" + name + "' must be a string, with no = in its name");
        }
        found[name] = value.as_string()->get();
      }
    }
    return found;
  }

  /// Other keys may be a later Harbor's, but one that is nearly a `known` key is a mistake.
  void refuse_misspelt_keys(const std::string& path, const wf::Strings& known) const {
    const toml::table* table = path.empty() ? &root_ : at(path).as_table();
    if (table == nullptr) {
      return;
    }
    for (const auto& [key, value] : *table) {
      const std::string name(key.str());
      const auto meant = std::ranges::find_if(known, [&name](const std::string& other) {
        return wf::edit_distance(name, other) <= (other.size() < 8 ? 1U : 2U);
      });
      if (meant != known.end() && !common::has(known, name)) {
        throw bad_file(file_, key.source().begin.line,
                       "Harbor has no key " + common::quote(name) + "; did you mean " +
                           common::quote(*meant) + "?");
      }
    }
  }

private:
  fs::path file_;
  toml::table root_;
};

bool has_network(const Reader& file) {
  const wf::Strings modes{"no-network", "public", "allowlist"};
  const std::string legacy = "environment.allow_internet";
  file.require(legacy, file.at(legacy).is_boolean(), "true or false");
  std::string baseline = file.choice("environment.network_mode", modes);
  if (baseline.empty()) {
    baseline = file.at(legacy).value_or(true) ? "public" : "no-network";
  }
  const auto is_open = [&](const char* path) {
    const std::string mode = file.choice(path, modes);
    return (mode.empty() ? baseline : mode) != "no-network";
  };
  const bool for_agent = is_open("agent.network_mode");
  return is_open("verifier.network_mode") || for_agent;
}

bool names_ordinary_user(const Reader& file, const std::string& path) {
  const auto user = file.at(path);
  file.require(path, user.is_string() || user.is_integer(), "a name or a number");
  return user && user != "root" && user != "0" && user != 0;
}

wf::Strings unsupported_features(const Reader& file) {
  const auto gpus = file.at("environment.gpus");
  file.require("environment.gpus", gpus.is_integer(), "an integer");
  wf::Strings features;
  for (const auto& [asked, what] : std::initializer_list<std::pair<bool, const char*>>{
           {file.has_items("steps"), "several steps"},
           {gpus.value_or(0) > 0, "a GPU"},
           {file.has_table("environment.tpu"), "a TPU"},
           {file.has_items("environment.mcp_servers"), "MCP servers"},
           {file.has_table("environment.healthcheck"), "a service with a health check"},
           {!file.text("environment.skills_dir").empty(), "skills"},
           {common::lower_case(file.text("environment.os")) == "windows", "Windows"},
           {file.has_items("verifier.collect"), "commands that collect artifacts"},
           {names_ordinary_user(file, "agent.user"), "a user for the agent"},
           {names_ordinary_user(file, "verifier.user"), "a user for the verifier"}}) {
    if (asked) {
      features.emplace_back(what);
    }
  }
  return features;
}

void refuse_misspellings(const Reader& file) {
  file.refuse_misspelt_keys("",
                            {"schema_version", "version", "task", "metadata", "verifier", "agent",
                             "environment", "solution", "source", "steps", "artifacts"});
  file.refuse_misspelt_keys("solution", {"env"});
  file.refuse_misspelt_keys("agent", {"timeout_sec", "user", "network_mode", "allowed_hosts"});
  file.refuse_misspelt_keys("verifier",
                            {"timeout_sec", "env", "user", "network_mode", "allowed_hosts",
                             "environment_mode", "environment", "collect"});
  file.refuse_misspelt_keys("environment",
                            {"build_timeout_sec", "docker_image", "os", "cpus", "gpus", "tpu",
                             "mcp_servers", "env", "skills_dir", "healthcheck", "workdir",
                             "allow_internet", "network_mode", "allowed_hosts"});
}

} // namespace

TaskConfig read_config(const fs::path& file) {
  constexpr double default_seconds = 600;
  const Reader reader(file);
  for (const char* table : {"agent", "environment", "solution", "verifier"}) {
    reader.require(table, reader.at(table).is_table(), "a table");
  }
  refuse_misspellings(reader);
  const std::string image = reader.text("environment.docker_image");
  reader.require("environment.docker_image", !names_host_file(image),
                 "an image in a registry, not a file of the host");
  const std::string workdir = reader.text("environment.workdir");
  reader.require("environment.workdir", workdir.starts_with('/'), "an absolute path");
  const std::string mode = reader.choice("verifier.environment_mode", {"shared", "separate"});
  return {.image = image,
          .workdir = workdir,
          .build_timeout = reader.seconds("environment.build_timeout_sec", default_seconds),
          .agent_timeout = reader.seconds("agent.timeout_sec", 0),
          .verifier_timeout = reader.seconds("verifier.timeout_sec", default_seconds),
          .variables = reader.variables("environment.env"),
          .solution_variables = reader.variables("solution.env"),
          .verifier_variables = reader.variables("verifier.env"),
          .has_network = has_network(reader),
          .separate_verifier = mode == "separate" || reader.has_table("verifier.environment"),
          .unsupported = unsupported_features(reader)};
}

} // namespace harbor

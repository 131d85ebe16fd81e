#include "matrix/service.hpp"

#include "base/text.hpp"
#include "matrix/family.hpp"
#include "matrix/schema.hpp"

#include <wfcore/spelling.hpp>

namespace wfcore {
namespace {

void check_commands(const Node& table, const std::string& title) {
  if (table.find("argv") == nullptr) {
    throw table.error(title + " needs the key 'argv'");
  }
  if ((table.find("ready_argv") == nullptr) == (table.find("ready_port") == nullptr)) {
    throw table.error(title + " needs one readiness probe: 'ready_port' or 'ready_argv'");
  }
  for (const char* key : {"argv", "ready_argv"}) {
    if (const Node* argv = table.find(key); argv != nullptr && argv->children.empty()) {
      throw argv->error(fmt::format("'{}' is empty", key));
    }
  }
  for (const auto& [name, value] : string_map_at(table.value, "env")) {
    if (name.empty() || contains(name, "=")) {
      throw table.find("env")->error(fmt::format("'{}' cannot name a variable", excerpt(name, 60)));
    }
  }
}

void check_plugins_named(const Node& patterns, const Matrix& matrix) {
  Strings plugins;
  for (const auto* kind : {&matrix.providers, &matrix.harnesses, &matrix.environments}) {
    for (const PluginSpec& spec : *kind) {
      plugins.push_back(spec.path());
    }
  }
  for (const Node& pattern : patterns.children) {
    const std::string text(pattern.value.get_string());
    const std::string start = text.substr(0, text.find('/', text.find('/') + 1));
    if (std::ranges::none_of(plugins, [&](const std::string& plugin) {
          return check_pattern_matches(text, plugin);
        })) {
      throw pattern.error(fmt::format("the check '{}' names no KIND/NAME that this matrix lists{}",
                                      excerpt(text, 80), wf::did_you_mean(start, plugins)));
    }
  }
}

Command command_at(const json::value& values, const char* key, const fs::path& cwd) {
  Command command{.argv = strings_at(values, key), .env = string_map_at(values, "env"), .cwd = cwd};
  if (!command.argv.empty() && contains(command.argv.front(), "/")) {
    command.argv.front() = cwd / command.argv.front();
  }
  return command;
}

} // namespace

bool Service::serves_check(const std::string& id) const {
  if (checks) {
    return std::ranges::any_of(
        *checks, [&](const std::string& pattern) { return check_pattern_matches(pattern, id); });
  }
  const std::size_t name_at = id.find('/') + 1;
  const std::string plugin = id.substr(name_at, id.find('/', name_at) - name_at);
  bool serves_all = true;
  for (std::size_t axis = 0; axis < axis_names.size(); ++axis) {
    const Strings& patterns = scope.patterns.at(axis);
    if (id.starts_with(axis_names.at(axis)) && any_glob_matches(patterns, plugin)) {
      return true;
    }
    serves_all = serves_all && patterns.empty();
  }
  return serves_all;
}

void check_service_table(const Node& table, const Matrix& matrix) {
  const std::string title = fmt::format("[service.{}]", table.key);
  checked_table(table, table_schema("service"), title, matrix.file.parent_path());
  if (table.key.starts_with('.')) {
    throw table.error("a service's name is that of a folder, and may not begin with '.'");
  }
  check_commands(table, title);
  if (const Node* patterns = table.find("checks")) {
    check_plugins_named(*patterns, matrix);
  }
  Node lists = table;
  std::erase_if(lists.children,
                [](const Node& member) { return !table_schema("family").contains(member.key); });
  read_family(lists, matrix);
}

std::vector<Service> services_of(const Matrix& matrix) {
  std::vector<Service> services;
  for (const auto& table : object_at(matrix.content, "service")) {
    const json::value values = with_defaults(table_schema("service"), table.value().as_object());
    const fs::path cwd = fs::absolute(matrix.file).parent_path() / text_at(values, "cwd");
    Service service{.name = table.key(),
                    .command = command_at(values, "argv", cwd),
                    .ready_command = command_at(values, "ready_argv", cwd),
                    .ready_port = integer_at(values, "ready_port"),
                    .ready_timeout = 1s * integer_at(values, "ready_timeout_seconds").value_or(0),
                    .stop_grace = 1s * integer_at(values, "stop_grace_seconds").value_or(0)};
    service.scope.table.place = fmt::format("{}: [service.{}]", matrix.file.string(), service.name);
    service.scope.patterns = family_patterns(values);
    if (!field(values, "checks").is_null()) {
      service.checks = strings_at(values, "checks");
    }
    services.push_back(std::move(service));
  }
  return services;
}

} // namespace wfcore

#include "domain/catalog.hpp"

#include "base/error.hpp"

#include <set>

namespace wfcore {

const OfferedTool* Toolset::find(std::string_view name) const {
  const auto found = std::find_if(tools.begin(), tools.end(),
                                  [name](const OfferedTool& tool) { return tool.name == name; });
  return found != tools.end() ? &*found : nullptr;
}

json::object to_json(const OfferedTool& tool) {
  return {{"name", tool.name},
          {"description", tool.description},
          {"input_schema", tool.input_schema},
          {"app", tool.app}};
}

json::object to_json(const Toolset& toolset) {
  return {{"server", toolset.server}, {"tools", to_json(toolset.tools)}};
}

json::object to_json(const Step& step) {
  if (step.kind == Step::Kind::shell) {
    return {{"kind", "shell"}, {"command", step.command}};
  }
  return {{"kind", "call"}, {"tool", step.tool}, {"arguments", step.arguments}};
}

Toolset toolset_from_json(const json::value& stored) {
  Toolset toolset{text_at(stored, "server"), {}};
  for (const json::value& tool : array_at(stored, "tools")) {
    toolset.tools.push_back({text_at(tool, "name"), text_at(tool, "description"),
                             field(tool, "input_schema"), text_at(tool, "app")});
  }
  return toolset;
}

std::vector<Step> steps_from_json(const json::array& stored) {
  std::vector<Step> steps;
  for (const json::value& step : stored) {
    const std::string kind = text_at(step, "kind");
    if (kind != "call" && kind != "shell") {
      throw Error::broken(fmt::format("a step's kind is '{}', not 'call' or 'shell'", kind));
    }
    const json::value& arguments = field(step, "arguments");
    steps.push_back({kind == "call" ? Step::Kind::call : Step::Kind::shell, text_at(step, "tool"),
                     arguments.is_null() ? json::value(json::object()) : arguments,
                     text_at(step, "command")});
  }
  return steps;
}

Task task_from_json(const json::value& given) {
  const std::string system = text_at(given, "system");
  return {text_at(given, "id"), (system.empty() ? "" : system + "\n\n") + text_at(given, "prompt"),
          steps_from_json(array_at(given, "solution")), text_at(given, "image"), given};
}

Catalog checked_catalog(const json::value& reply) {
  const auto require = [](bool holds, const std::string& rule) {
    if (!holds) {
      throw Error::broken("its catalog is wrong: " + rule);
    }
  };
  Catalog catalog{toolset_from_json(reply), {}};
  require(catalog.toolset.tools.empty() || !catalog.toolset.server.empty(),
          "it has tools but no server name");
  std::set<std::string> seen;
  for (const OfferedTool& tool : catalog.toolset.tools) {
    require(!tool.name.empty() && seen.insert(tool.name).second,
            fmt::format("the tool name '{}' is empty or repeated", tool.name));
    require(tool.input_schema.is_object(), fmt::format("'{}' has no input schema", tool.name));
  }
  seen.clear();
  for (const json::value& given : array_at(reply, "tasks")) {
    const Task& task = catalog.tasks.emplace_back(task_from_json(given));
    require(!task.id.empty() && seen.insert(task.id).second,
            fmt::format("the task id '{}' is empty or repeated", task.id));
    require(!task.prompt.empty(), fmt::format("task '{}' has no prompt", task.id));
  }
  require(!catalog.tasks.empty(), "it has no task");
  return catalog;
}

} // namespace wfcore

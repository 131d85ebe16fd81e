#include "features/serve/stack_wording.hpp"

#include "base/text.hpp"
#include "worker/worker.hpp"

namespace wfcore {
namespace {

constexpr const char* any_shell = "for shell commands";

/// The first tool with one of these names and one of these parameters, and that parameter.
std::optional<std::pair<const ShownTool*, std::string>> find_usual_tool(const ModelRequest& request,
                                                                        const Toolset& own,
                                                                        const Strings& names,
                                                                        const Strings& parameters) {
  for (const ShownTool& tool : request.tools) {
    const json::object& properties = object_at(tool.schema, "properties");
    const auto parameter = std::ranges::find_if(
        parameters, [&](const std::string& name) { return properties.contains(name); });
    if (has(names, lower_case(tool.name.name)) && own.find(tool.name.name) == nullptr &&
        parameter != parameters.end()) {
      return std::pair{&tool, *parameter};
    }
  }
  return std::nullopt;
}

/// With `text` for the parameter, and a harmless value for each other one that is required.
ToolCall call_with(const ShownTool& tool, const std::string& parameter, const std::string& text) {
  const json::value& properties = field(tool.schema, "properties");
  json::object arguments;
  for (const std::string& name : strings_at(tool.schema, "required")) {
    const json::value& property = field(properties, name);
    const std::string type = text_at(property, "type");
    constexpr int ample_timeout = 60000;
    arguments[name] = !field(property, "default").is_null() ? field(property, "default")
                      : !array_at(property, "enum").empty() ? array_at(property, "enum").front()
                      : type == "boolean"                   ? json::value(false)
                      : has({"integer", "number"}, type)    ? json::value(ample_timeout)
                      : type == "string"                    ? json::value("A step of the task")
                                                            : json::value();
  }
  const bool takes_argv = text_at(field(properties, parameter), "type") == "array";
  arguments[parameter] =
      takes_argv ? json::value(to_json(Strings{"bash", "-c", text})) : json::value(text);
  return {"", tool.name, std::move(arguments)};
}

} // namespace

json::value serve_phrase(const PhraseJob& job) {
  const Instance harness(job.harness);
  return {{"phrase", phraser_of(harness).ask(job.request).value_or(nullptr)}};
}

Phraser phraser_in_workers(const PluginConfig& harness, const Manifest& manifest) {
  struct Known {
    std::mutex mutex;
    std::map<std::string, json::value> phrases;
  };
  return {
      &manifest, [harness, known = std::make_shared<Known>()](const json::object& request) {
        const std::lock_guard lock(known->mutex);
        const std::string key = dump(request);
        if (!known->phrases.contains(key)) {
          known->phrases[key] = field(run_worker(PhraseJob{harness, request}).value(), "phrase");
        }
        const json::value& phrase = known->phrases[key];
        return phrase.is_null() ? std::nullopt : std::optional(phrase);
      }};
}

Phraser guessing_phraser(const Manifest& manifest) {
  return {
      &manifest, [](const json::object& request) -> std::optional<json::value> {
        const json::value& step = request.at("step");
        if (text_at(step, "kind") != "shell") {
          return std::nullopt;
        }
        json::array calls;
        calls.push_back(json::object{{"name", any_shell}, {"arguments", field(step, "command")}});
        return json::object{{"calls", std::move(calls)}};
      }};
}

ModelReply fit_to_shown_tools(ModelReply reply, const ModelRequest& request, const Toolset& own) {
  if (reply.calls.empty()) {
    if (const auto found = find_usual_tool(
            request, own,
            {"submit", "submit_answer", "finish", "final_answer", "attempt_completion"},
            {"answer", "message", "result", "reason"})) {
      reply.calls.push_back(call_with(*found->first, found->second, reply.text));
    }
  } else if (const auto found =
                 find_usual_tool(request, own,
                                 {"bash", "shell", "sh", "exec", "terminal", "shell_command",
                                  "exec_command", "run_command", "execute_bash", "execute_command",
                                  "run_shell_command", "run_shell", "run_bash"},
                                 {"command", "cmd"})) {
    reply.calls.front() = call_with(*found->first, found->second,
                                    std::string(reply.calls.front().arguments.as_string()));
  }
  return reply;
}

} // namespace wfcore

#include "program.hpp"

#include "folder.hpp"
#include "placeholders.hpp"

#include <wfcore/spelling.hpp>

#include <filesystem>

namespace described {
namespace {

using wf::Error;

/// Under the home.
constexpr const char* copied_folder = ".wf-agent";
constexpr const char* messages_file = ".wf-messages.json";
constexpr const char* servers_file = ".wf-mcp.json";

/// For a program that takes only one.
wf::McpServer single_server(const wf::Turn& turn) {
  return turn.mcp_joined.value_or(turn.mcp_servers.empty() ? wf::McpServer()
                                                           : turn.mcp_servers.front());
}

/// Words are escaped only where a shell needs it, so that most lines can be split at their spaces.
std::string shell_line(const wf::Strings& words) {
  std::string line;
  for (const std::string& word : words) {
    line += line.empty() ? "" : " ";
    for (const char letter : word) {
      const bool plain = std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
                         std::string_view("/._-%@=:,+").find(letter) != std::string_view::npos;
      line.append(plain ? "" : "\\").push_back(letter);
    }
  }
  return line;
}

void check_file_name(const std::string& name) {
  const std::filesystem::path path = std::filesystem::path(name).lexically_normal();
  if (!path.has_filename() || path.is_absolute() || *path.begin() == ".." || path == ".") {
    throw Error::bad_setting("files", wf::Json(name).dump() + " is not a file under the home");
  }
}

} // namespace

wf::Object Program::settings(wf::Member argv) {
  using wf::setting;
  return {std::move(argv),
          setting("env", "secrets", "More variables; ${NAME} is a host variable"),
          setting("files", "table", "Files to write under its home: path to content"),
          wf::Member{"folder",
                     wf::Object{{"type", "path"},
                                {"about", "A host folder, seen inside at {folder} and $WF_FOLDER"},
                                {"watch", "fixed"}}},
          setting("npm", "string", "The npm package that it needs"),
          setting("pypi", "string", "The PyPI package that it needs"),
          setting("version", "string", "That package's release, or 'latest'"),
          setting("program", "string", "The package's command, {program}; default node or python"),
          setting("interpreter", "string", "The oldest Node or Python that runs it"),
          setting("extras", "strings", "The PyPI package's extras"),
          setting("with", "strings", "More packages of the same registry"),
          setting("programs", "strings", "System programs that it needs, by conda-forge's names"),
          setting("model", "string", "{model}, unless the model is live; default 'gpt-5.5'"),
          setting("shell_tool", "string", "Its tool that runs a command in a shell"),
          setting("shell_argument", "string", "That tool's argument; default 'command'")};
}

Program::Program(const wf::Config& config) : settings_(config.settings) {
  if (has("argv") && settings_["argv"].array().empty()) {
    throw Error::bad_setting("argv", "'argv' is empty");
  }
  if (has("shell_argument") && !has("shell_tool")) {
    throw Error::bad_setting("shell_argument", "'shell_argument' needs 'shell_tool'");
  }
  check_package();
  if (has("folder")) {
    const std::string& folder = settings_["folder"].string();
    if (!std::filesystem::is_directory(folder)) {
      throw Error::bad_setting("folder", folder + " is not a folder");
    }
    if (from_registry()) {
      folder_files_ = text_files_of(folder, config.hidden_paths);
    }
  }
  for (const auto& [name, content] : settings_["files"].string_map()) {
    check_file_name(name);
    check_placeholders("files", content);
  }
}

void Program::check_package() const {
  if (has("npm") && has("pypi")) {
    throw Error::bad_setting("pypi", "set 'npm' or 'pypi', not both");
  }
  if (from_registry() && !has("version")) {
    throw Error::bad_setting(has("npm") ? "npm" : "pypi",
                             "a package needs 'version': an exact release, or \"latest\"");
  }
  for (const std::string key :
       {"version", "program", "interpreter", "extras", "with", "programs"}) {
    if (has(key) && !from_registry()) {
      throw Error::bad_setting(key, "'" + key + "' needs a package: set 'npm' or 'pypi'");
    }
  }
}

void Program::check_placeholders(const std::string& setting, const std::string& text) const {
  wf::Strings known;
  for (const auto& [name, value] : values({})) {
    known.push_back(name);
  }
  for (const std::string& name : placeholders_in(text)) {
    if (std::ranges::find(known, name) == known.end()) {
      const std::string cause = name == "folder" ? " needs the setting 'folder'"
                                : name == "program" || name == "package_dir"
                                    ? " needs a package: set 'npm' or 'pypi'"
                                    : " is no placeholder" + wf::did_you_mean(name, known);
      throw Error::bad_setting(setting, ("{" + name).append("}").append(cause));
    }
  }
}

void Program::refuse_unknown_placeholders() const {
  for (const std::string& word : settings_["argv"].strings()) {
    check_placeholders("argv", word);
  }
  for (const auto& [name, value] : settings_["env"].string_map()) {
    check_placeholders("env", value);
  }
}

std::optional<wf::Package> Program::package() const {
  if (!from_registry()) {
    return has("folder") ? std::optional(wf::Package{"folder", settings_["folder"].string()})
                         : std::nullopt;
  }
  const char* source = has("npm") ? "npm" : "pypi";
  return wf::Package{.source = source,
                     .name = settings_[source].string(),
                     .version = settings_["version"].string(),
                     .program = settings_["program"].string_or(has("npm") ? "node" : "python"),
                     .interpreter = settings_["interpreter"].string_or(),
                     .extras = settings_["extras"].strings(),
                     .with = settings_["with"].strings(),
                     .programs = settings_["programs"].strings()};
}

wf::Json Program::constraints() const {
  wf::Strings features{"any_mcp_transport"};
  if (has("shell_tool")) {
    features.insert(features.begin(), "shell");
  }
  return wf::Object{{"mcp", wf::Strings{"http"}},
                    {"model_apis", wf::Strings{"openai-chat"}},
                    {"features", features}};
}

wf::StringMap Program::values(const wf::Turn& turn) const {
  const wf::McpServer mcp = single_server(turn);
  wf::StringMap values{{"model_url", turn.model_url},
                       {"model_origin", turn.origin()},
                       {"model", turn.model_or(settings_["model"].string_or("gpt-5.5"))},
                       {"token", turn.token},
                       {"mcp_url", mcp.url},
                       {"mcp_name", mcp.name},
                       {"mcp_command", shell_line(mcp.command)},
                       {"mcp_config", turn.home + "/" + servers_file},
                       {"port", std::to_string(turn.port)},
                       {"prompt_file", turn.prompt_file},
                       {"messages_file", turn.home + "/" + messages_file},
                       {"conversation", turn.conversation},
                       {"home", turn.home},
                       {"workspace", turn.workspace}};
  if (has("folder")) {
    values["folder"] = from_registry() ? turn.home + "/" + copied_folder : turn.package_dir;
  }
  if (from_registry()) {
    values["package_dir"] = turn.package_dir;
    std::string& words = values["program"];
    for (const std::string& word : turn.program) {
      words.append(words.empty() ? "" : " ").append(word);
    }
  }
  return values;
}

wf::Launch Program::launch(const wf::Turn& turn) const {
  wf::StringMap known = values(turn);
  wf::Launch launch;
  for (const auto& [name, value] : settings_["env"].string_map()) {
    launch.env[name] = filled(value, known);
  }
  for (const auto& [name, value] : launch.env) {
    known[variable_prefix + name] = value;
  }
  launch.model = known.at("model");
  if (settings_.dump().find("{messages_file}") != std::string::npos) {
    const wf::Json alone = wf::Object{{"role", "user"}, {"text", turn.prompt}};
    launch.files[messages_file] =
        wf::Json(turn.messages.empty() ? wf::Array{alone} : turn.messages).dump();
  }
  for (const std::string& word : settings_["argv"].strings()) {
    if (word == "{program}" && from_registry()) {
      launch.argv.insert(launch.argv.end(), turn.program.begin(), turn.program.end());
    } else if (word == "{mcp_command}") {
      const wf::Strings command = single_server(turn).command;
      launch.argv.insert(launch.argv.end(), command.begin(), command.end());
    } else {
      launch.argv.push_back(filled(word, known));
    }
  }
  for (const auto& [variable, name] : wf::StringMap{{"WF_PROMPT_FILE", "prompt_file"},
                                                    {"WF_MODEL_URL", "model_url"},
                                                    {"WF_MODEL", "model"},
                                                    {"WF_TOKEN", "token"},
                                                    {"WF_CONVERSATION", "conversation"},
                                                    {"WF_MCP_URL", "mcp_url"},
                                                    {"WF_FOLDER", "folder"}}) {
    if (const auto value = known.find(name); value != known.end() && !value->second.empty()) {
      launch.env.emplace(variable, value->second);
    }
  }
  if (single_server(turn).by_stdio()) {
    launch.env.emplace("WF_MCP_COMMAND", known.at("mcp_command"));
  }
  const bool one_url_will_do = turn.mcp_servers.size() < 2 && !single_server(turn).by_stdio();
  if (!one_url_will_do || settings_.dump().find("{mcp_config}") != std::string::npos) {
    launch.files[servers_file] = wf::Json(wf::Object{{"mcpServers", turn.usual_servers()}}).dump();
    launch.env.emplace("WF_MCP_CONFIG", known.at("mcp_config"));
  }
  for (const auto& [name, content] : folder_files_) {
    launch.files[std::string(copied_folder) + "/" + name] = content;
  }
  for (const auto& [name, content] : settings_["files"].string_map()) {
    launch.files[name] = filled(content, known, name);
  }
  return launch;
}

wf::Phrase Program::shell(const std::string& command) const {
  if (!has("shell_tool")) {
    throw Error::unsupported();
  }
  return {.tool = settings_["shell_tool"].string(),
          .arguments = wf::Object{{settings_["shell_argument"].string_or("command"), command}}};
}

} // namespace described

#pragma once

#include <wfcore/plugin.hpp>

#include <optional>

namespace wf {

/// Where a harness's program comes from.
struct Package {
  std::string source;        ///< "npm", "pypi", or "folder" for files that are on the host.
  std::string name;          ///< The package, or the folder's path.
  std::string version{};     ///< Exact, or "latest".
  std::string program{};     ///< The command that the package installs.
  std::string interpreter{}; ///< The oldest Node or Python that runs it: "18", "3.11".
  Strings extras{};          ///< PyPI extras.
  Strings with{};            ///< More packages of the registry: "mcp==1.9.0", "zod@4.1.0".
  Strings programs{};        ///< System programs that it needs on PATH, by conda-forge's names.
  /// Packages of any source that it needs too. Their programs are on PATH.
  std::vector<Package> beside{};

  Json to_json() const {
    Array others;
    for (const Package& other : beside) {
      others.push_back(other.to_json());
    }
    return Object{{"source", source},
                  {"name", name},
                  {"version", version},
                  {"program", program},
                  {"interpreter", interpreter},
                  {"extras", extras},
                  {"with", with},
                  {"programs", programs},
                  {"beside", others}};
  }
};

/// Whether `version` comes before `other`, by their dotted numbers. "latest" is the newest.
inline bool version_before(std::string_view version, std::string_view other) {
  const auto numbers = [](std::string_view text) {
    std::vector<unsigned> parts;
    for (const char *at = text.data(), *end = at + text.size(); at < end; ++at) {
      at = std::from_chars(at, end, parts.emplace_back()).ptr;
      if (at == end || *at != '.') {
        break;
      }
    }
    return parts;
  };
  return version != "latest" && numbers(version) < numbers(other);
}

/// It has a way in for each transport that the constraint `mcp` names. Prefer the URL.
struct McpServer {
  std::string name;
  std::string url;   ///< For streamable HTTP.
  Strings command{}; ///< For stdio. It needs no variables and no token.
  bool sse = false;  ///< The URL has the older HTTP+SSE transport, as a task's own server may.

  bool by_stdio() const { return url.empty() && !command.empty(); }
  Strings arguments() const { return {command.begin() + (command.empty() ? 0 : 1), command.end()}; }
  /// {command, args}, as most programs' settings have it.
  Json stdio_entry() const { return Object{{"command", command.at(0)}, {"args", arguments()}}; }
};

/// An image, a sound or a document that goes to the model with the prompt.
struct PromptFile {
  std::string media_type;
  std::string path; ///< Holds the content.
  std::string data; ///< The same, in base64.
};

/// What a harness needs for one turn. Paths and URLs are as the sandbox sees them.
struct Turn {
  std::string prompt;
  std::string prompt_file; ///< Holds the prompt.
  std::string model_url;   ///< Ends in /v1.
  std::string token;       ///< The model's key and the MCP bearer token.
  std::vector<McpServer> mcp_servers;
  Strings program; ///< Starts the package's program; add the arguments to it.
  std::string package_dir;
  std::string home;
  std::string workspace;
  std::string conversation; ///< A UUID, the same in every turn of one conversation.
  /// In a later turn, what the last one printed. Only a harness with the feature "resume" gets one.
  std::optional<std::string> previous;
  int port = 0;        ///< Free on the sandbox's loopback.
  std::string model{}; ///< The live model's name. Empty for a scripted or replayed model.
  std::vector<PromptFile> attachments{}; ///< Only of the types in the constraint `attachments`.
  /// With the feature "messages", for a task that is more than a text: all that the model must be
  /// sent, the prompt included, in place of `prompt` and `attachments`. See `launch` in abi.h.
  Array messages{};
  Strings beside_dirs{};   ///< The folder of each of Package::beside.
  std::string serve_url{}; ///< Where a wf::ServingHarness answers its program.

  /// Where the environment has several servers: one with all their tools, for a program that
  /// takes only one.
  std::optional<McpServer> mcp_joined{};

  /// The name to tell the harness: the live model's, or else `usual`, a real model's name.
  std::string model_or(const std::string& usual) const { return model.empty() ? usual : model; }

  /// `model_url` without /v1.
  std::string origin() const { return model_url.substr(0, model_url.rfind('/')); }

  StringMap bearer_header() const { return {{"Authorization", "Bearer " + token}}; }

  /// An object with a member for each MCP server, which `entry` makes from the McpServer or from
  /// its URL.
  template <class Entry>
  Json servers(const Entry& entry) const {
    Json all = Object{};
    for (const McpServer& server : mcp_servers) {
      if constexpr (std::is_invocable_v<Entry, const std::string&>) {
        all.set(server.name, entry(server.url));
      } else {
        all.set(server.name, entry(server));
      }
    }
    return all;
  }

  /// The servers as Claude Code's file has them under `mcpServers`. Many programs read that form.
  Json usual_servers() const {
    return servers([this](const McpServer& server) -> Json {
      if (server.by_stdio()) {
        Json entry = server.stdio_entry();
        entry.set("type", "stdio");
        return entry;
      }
      return Object{
          {"type", server.sse ? "sse" : "http"}, {"url", server.url}, {"headers", bearer_header()}};
    });
  }

  Strings program_with(const Strings& arguments) const {
    Strings argv = program;
    argv.insert(argv.end(), arguments.begin(), arguments.end());
    return argv;
  }
};

/// The lines of `output` that are JSON objects, as harnesses print their events.
inline Array json_lines(std::string_view output) {
  Array events;
  for (std::size_t start = 0, end = 0; start < output.size(); start = end + 1) {
    end = std::min(output.find('\n', start), output.size());
    try {
      if (output[start] == '{') {
        events.push_back(parse_json(output.substr(start, end - start)));
      }
    } catch (const Error&) {
      continue; // A line that was cut, or only looks like JSON.
    }
  }
  return events;
}

/// The first string that an event of `output` has under `key`, such as its session's id.
inline std::string first_value(std::string_view output, std::string_view key) {
  for (const Json& event : json_lines(output)) {
    if (event[key].is_string()) {
      return event[key].string();
    }
  }
  throw Error::refused("the last turn printed no " + std::string(key));
}

struct Launch {
  Strings argv;
  StringMap env{};     ///< Added to HOME, PATH, LANG and TMPDIR; there are no others.
  StringMap files{};   ///< Path to content. Relative paths start at the home.
  std::string input{}; ///< Standard input, closed after the last byte.
  std::string drive{}; ///< For a wf::DrivenHarness: "stdio" or "port".
  std::string model{}; ///< The model's name as the program is told it, which /v1/models then lists.
  std::string record_file{}; ///< Where the program may write its record; see Harness::record.
};

/// The setting `model`, for Turn::model_or. Harnesses choose prompts, tools and limits by the name,
/// so `usual` should be a model that this harness's users run.
inline Member model_setting(const char* usual) {
  return setting("model", "string", "The model's name that it is told, unless the model is live",
                 usual);
}

/// What the scripted model says. For a tool that takes free text, `arguments` is a string.
struct Phrase {
  std::string text{};
  std::string tool{}; ///< One of the harness's own tools, or empty.
  Json arguments = Object{};
  int times = 1; ///< For finishing: how often it must be said.
};

/// An MCP tool that the harness hides behind its tool search.
struct HiddenTool {
  std::string server;
  std::string tool;
  std::string name; ///< As the declared naming gives it.
  std::string description;
  std::string model{}; ///< As Turn::model, for a harness whose tools depend on the model.
};

/// Describes an agent program; the core runs it, in any provider.
class Harness : public Plugin {
public:
  /// The package to install; none if the program is already in the sandbox.
  virtual std::optional<Package> package() const { return std::nullopt; }

  virtual Launch launch(const Turn& turn) const = 0;

  /// How a model makes this harness run a shell command.
  virtual Phrase shell(const std::string& /*command*/) const { throw Error::unsupported(); }

  /// The same, for a harness whose shell tool depends on the model. `model` is as Turn::model.
  virtual Phrase shell_for(const std::string& /*model*/, const std::string& command) const {
    return shell(command);
  }

  /// How a model ends the conversation.
  virtual Phrase finish(const std::string& text) const { return {.text = text}; }

  /// With the feature "tool_search": how a model asks for a hidden tool.
  virtual Phrase search(const HiddenTool& /*wanted*/) const { throw Error::unsupported(); }

  /// How it then calls that tool. By default, by the tool's own name.
  virtual Phrase call(const HiddenTool& /*found*/, const Json& /*arguments*/) const {
    throw Error::unsupported();
  }

  /// The reason if the program failed. `out` and `err` are the last bytes of stdout and stderr.
  virtual std::optional<std::string> failure(const Finished& exit) const {
    if (exit.code == 0) {
      return std::nullopt;
    }
    return "exit status " + std::to_string(exit.code);
  }

  /// What the program itself says of the turn, for the seam `record`; null if it says nothing:
  /// {calls?: [{name, arguments}], reward?, tokens?: {input, output}}. With `exit.cut`, the start
  /// of its output is missing.
  virtual Json record(const Finished& /*exit*/) const { return {}; }

  Json describe() const override {
    Json description = Plugin::describe();
    if (const auto wanted = package()) {
      description.set("package", wanted->to_json());
    }
    return description;
  }

  template <class Class>
  static void attach_api(wf_plugin& plugin);
};

namespace detail::harness {

inline McpServer server_of(const Json& server) {
  return {server["name"].string(), server["url"].string_or(), server["command"].strings(),
          server["sse"].is_bool() && server["sse"].boolean()};
}

inline Turn turn_of(const Json& request) {
  Turn turn{request["prompt"].string(),
            request["prompt_file"].string(),
            request["model_url"].string(),
            request["token"].string(),
            {},
            request["program"].strings(),
            request["package_dir"].string_or(),
            request["home"].string(),
            request["workspace"].string(),
            request["conversation"].string_or(),
            request["previous"].is_null() ? std::nullopt
                                          : std::optional(request["previous"].string()),
            static_cast<int>(request["port"].integer_or(0)),
            request["model"].string_or()};
  for (const Json& server : request["mcp_servers"].array()) {
    turn.mcp_servers.push_back(server_of(server));
  }
  if (request["mcp_joined"].is_object()) {
    turn.mcp_joined = server_of(request["mcp_joined"]);
  }
  for (const Json& file :
       request["attachments"].is_null() ? Array{} : request["attachments"].array()) {
    turn.attachments.push_back(
        {file["media_type"].string(), file["path"].string(), file["data"].string()});
  }
  turn.messages = request["messages"].is_null() ? Array{} : request["messages"].array();
  turn.beside_dirs = request["beside_dirs"].strings();
  turn.serve_url = request["serve_url"].string_or();
  return turn;
}

inline Json launch(Harness& self, const Json& request) {
  const Launch wanted = self.launch(turn_of(request));
  Json files = Array{};
  for (const auto& [path, content] : wanted.files) {
    files.push(Object{{"path", path}, {"content", content}});
  }
  return Object{{"argv", wanted.argv},
                {"env", wanted.env},
                {"files", files},
                {"input", wanted.input},
                {"drive", wanted.drive},
                {"model", wanted.model},
                {"record_file", wanted.record_file}};
}

inline Phrase phrase_for(const Harness& self, const Json& step, const std::string& model) {
  const std::string& kind = step["kind"].string();
  if (kind == "shell") {
    return self.shell_for(model, step["command"].string());
  }
  if (kind == "finish") {
    return self.finish(step["text"].string());
  }
  if (kind != "search" && kind != "call") {
    throw Error::unsupported();
  }
  const HiddenTool hidden{step["server"].string(), step["tool"].string(), step["name"].string(),
                          step["description"].string_or(), model};
  return kind == "search" ? self.search(hidden) : self.call(hidden, step["arguments"]);
}

inline Json phrase(Harness& self, const Json& request) {
  const Phrase reply = phrase_for(self, request["step"], request["model"].string_or());
  Json calls = Array{};
  if (!reply.tool.empty()) {
    calls.push(Object{{"name", reply.tool}, {"arguments", reply.arguments}});
  }
  return Object{{"text", reply.text}, {"calls", calls}, {"times", reply.times}};
}

inline Json judge_exit(Harness& self, const Json& request) {
  Finished exit{.code = static_cast<int>(request["code"].integer()),
                .out = request["out"].string(),
                .err = request["err"].string()};
  exit.cut = request["cut"].is_bool() && request["cut"].boolean();
  const auto failure = self.failure(exit);
  return Object{{"failure", failure ? Json(*failure) : Json()}, {"record", self.record(exit)}};
}

inline constexpr wf_harness_api api{sizeof(wf_harness_api),
                                    method<Harness, launch>,
                                    method<Harness, phrase>,
                                    method<Harness, judge_exit>,
                                    nullptr,
                                    nullptr};

} // namespace detail::harness

template <class Class>
void Harness::attach_api(wf_plugin& plugin) {
  plugin.harness = &detail::harness::api;
}

} // namespace wf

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
};

/// Whether `version` comes before `other`, by their dotted numbers. "latest" is before none.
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

struct McpServer {
  std::string name;
  std::string url;
};

/// All that a harness must be told. Paths and URLs are as the sandbox sees them.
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

  /// `model_url` without /v1.
  std::string origin() const { return model_url.substr(0, model_url.rfind('/')); }

  StringMap bearer_header() const { return {{"Authorization", "Bearer " + token}}; }

  Strings program_with(const Strings& arguments) const {
    Strings argv = program;
    argv.insert(argv.end(), arguments.begin(), arguments.end());
    return argv;
  }
};

struct Launch {
  Strings argv;
  StringMap env{};     ///< Added to HOME, PATH, LANG and TMPDIR; there are no others.
  StringMap files{};   ///< Path to content. Relative paths start at the home.
  std::string input{}; ///< Standard input, closed after the last byte.
};

/// What the scripted model says.
struct Phrase {
  std::string text{};
  std::string tool{}; ///< One of the harness's own tools, or empty.
  Json arguments = Object{};
};

/// Describes an agent program; the core runs it, in any provider.
class Harness : public Plugin {
public:
  /// Nothing, if the program is already in the sandbox.
  virtual std::optional<Package> package() const { return std::nullopt; }

  virtual Launch launch(const Turn& turn) const = 0;

  /// How a model makes this harness run a shell command.
  virtual Phrase shell(const std::string& /*command*/) const { throw Error::unsupported(); }

  /// How a model ends the conversation.
  virtual Phrase finish(const std::string& text) const { return {.text = text}; }

  /// Why this exit is no success, if it is none. `out` and `err` are the ends of the streams.
  virtual std::optional<std::string> failure(const Finished& exit) const {
    if (exit.code == 0) {
      return std::nullopt;
    }
    return "exit status " + std::to_string(exit.code);
  }

  Json describe() const final {
    Json description = Plugin::describe();
    if (const auto wanted = package()) {
      description.set("package", Object{{"source", wanted->source},
                                        {"name", wanted->name},
                                        {"version", wanted->version},
                                        {"program", wanted->program},
                                        {"interpreter", wanted->interpreter},
                                        {"extras", wanted->extras}});
    }
    return description;
  }

  static void attach_api(wf_plugin& plugin);
};

namespace detail::harness {

inline Json launch(Harness& self, const Json& request) {
  Turn turn{request["prompt"].string(),
            request["prompt_file"].string(),
            request["model_url"].string(),
            request["token"].string(),
            {},
            request["program"].strings(),
            request["package_dir"].string_or(),
            request["home"].string(),
            request["workspace"].string()};
  for (const Json& server : request["mcp_servers"].array()) {
    turn.mcp_servers.push_back({server["name"].string(), server["url"].string()});
  }
  const Launch wanted = self.launch(turn);
  Json files = Array{};
  for (const auto& [path, content] : wanted.files) {
    files.push(Object{{"path", path}, {"content", content}});
  }
  return Object{
      {"argv", wanted.argv}, {"env", wanted.env}, {"files", files}, {"input", wanted.input}};
}

inline Json phrase(Harness& self, const Json& request) {
  const Json& step = request["step"];
  const std::string& kind = step["kind"].string();
  if (kind != "shell" && kind != "finish") {
    throw Error::unsupported();
  }
  const Phrase said =
      kind == "shell" ? self.shell(step["command"].string()) : self.finish(step["text"].string());
  Json calls = Array{};
  if (!said.tool.empty()) {
    calls.push(Object{{"name", said.tool}, {"arguments", said.arguments}});
  }
  return Object{{"text", said.text}, {"calls", calls}};
}

inline Json judge_exit(Harness& self, const Json& request) {
  const auto failure = self.failure({.code = static_cast<int>(request["code"].integer()),
                                     .out = request["out"].string(),
                                     .err = request["err"].string()});
  return Object{{"failure", failure ? Json(*failure) : Json()}};
}

inline constexpr wf_harness_api api{sizeof(wf_harness_api), method<Harness, launch>,
                                    method<Harness, phrase>, method<Harness, judge_exit>};

} // namespace detail::harness

inline void Harness::attach_api(wf_plugin& plugin) {
  plugin.harness = &detail::harness::api;
}

} // namespace wf

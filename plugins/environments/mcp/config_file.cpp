#include "config_file.hpp"

#include "config_variables.hpp"
#include "jsonc.hpp"
#include "support/fd.hpp"

#include <wfcore/spelling.hpp>

#include <sys/un.h>

#include <filesystem>
#include <iterator>
#include <set>
#include <sstream>

namespace mcp {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_servers = 64;

/// The project that the file belongs to.
std::string workspace_of(const Settings& settings) {
  const fs::path folder = fs::path(settings.config).parent_path();
  const bool nested = wfcore::has({".vscode", ".cursor"}, folder.filename().string());
  return !settings.folder.empty() ? settings.folder
                                  : (nested ? folder.parent_path() : folder).string();
}

std::string without_tilde(const std::string& word) {
  return word == "~" || word.starts_with("~/") ? host_value("HOME") + word.substr(1) : word;
}

Remote::Dial unix_dial(const std::string& path) {
  return [path](const wfcore::Url& /*url*/, Clock::time_point /*deadline*/) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(std::data(address.sun_path), sizeof address.sun_path - 1);
    wfcore::Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
      throw http::Failure(http::Failure::Kind::unreachable,
                          path + ": " + std::generic_category().message(errno));
    }
    return std::make_unique<http::Socket>(socket.release());
  };
}

/// One server's object in the file. Messages quote none of its values, which may be secrets.
class ServerEntry {
public:
  ServerEntry(const JsoncFile& file, Strings keys, const Json& entry)
      : file_(file), keys_(std::move(keys)), entry_(entry) {
    if (!entry.is_object()) {
      throw error("", "must be an object");
    }
  }

  const std::string& name() const { return keys_.back(); }
  bool disabled() const {
    return is_true(entry_["disabled"]) ||
           (entry_["enabled"].is_bool() && !entry_["enabled"].boolean());
  }

  Error error(const std::string& key, const std::string& cause) const {
    Strings keys = keys_;
    keys.push_back(key);
    return file_.error(keys, "the server " + quote(name()) +
                                 (key.empty() ? " " : ": `" + key + "` ") + cause);
  }

  ServerSpec read(const Json& given, ConfigVariables& variables, Settings& settings) const {
    ServerSpec server{
        .name = portable_name(name()), .cwd = workspace_of(settings), .timeout = settings.timeout};
    if (entry_["timeout"].is_number()) { // Claude Code's, in milliseconds
      const double seconds = std::clamp(entry_["timeout"].number() / 1000, 0.0, 86400.0);
      server.timeout = std::max(server.timeout, std::chrono::seconds(std::llround(seconds)));
    }
    const std::string type = text("type");
    if (!wfcore::has({"", "stdio", "local", "http", "streamable-http", "streamableHttp", "sse"},
                     type)) {
      throw error("type", R"(must be "stdio", "http" or "sse")");
    }
    if (type == "stdio" || type == "local" || (type.empty() && !text("command").empty())) {
      read_variables(variables, server, settings);
      read_command(variables, server);
    } else {
      read_remote(variables, server);
      read_credentials(given, variables, server.remote);
    }
    return server;
  }

private:
  std::string text(const std::string& key) const {
    if (!entry_[key].is_null() && !entry_[key].is_string()) {
      throw error(key, "must be a string");
    }
    return entry_[key].string_or();
  }

  std::string scalar(const std::string& key, const Json& value) const {
    if (value.is_null() || value.is_array() || value.is_object()) {
      throw error(key, "must hold strings");
    }
    std::string written = value.is_string() ? value.string() : value.dump();
    if (written.find('\0') != std::string::npos) {
      throw error(key, "holds a NUL character");
    }
    return written;
  }

  const Object& table(const std::string& key) const {
    if (!entry_[key].is_null() && !entry_[key].is_object()) {
      throw error(key, "must be an object");
    }
    return members_of(entry_[key]);
  }

  void read_variables(ConfigVariables& variables, ServerSpec& server, Settings& settings) const {
    if (const std::string name = text("envFile"); !name.empty()) {
      const std::string path = fs::path(server.cwd) / without_tilde(variables.filled(name));
      if (std::error_code absent; !fs::is_regular_file(path, absent)) {
        throw Error::broken("its envFile " + path + " does not exist", "write that file");
      }
      server.variables = read_env_file(path);
      settings.private_paths.push_back(path);
    }
    for (const wf::Member& variable : table("env")) {
      if (variable.value.is_null()) {
        server.variables.erase(variable.key);
      } else {
        server.variables[variable.key] = variables.filled(scalar("env", variable.value));
      }
    }
    for (const auto& [name, value] : server.variables) {
      variables.note_secret(name, value);
    }
    // What MCP's own client libraries pass on, and where to find certificates.
    for (const char* name : {"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG",
                             "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"}) {
      if (const std::string value = host_value(name);
          !value.empty() && entry_["env"][name].is_null()) {
        server.variables.emplace(name, value);
      }
    }
    server.variables.emplace("CLAUDE_PROJECT_DIR", server.cwd);
  }

  void read_command(ConfigVariables& variables, ServerSpec& server) const {
    if (const std::string cwd = without_tilde(variables.filled(text("cwd"))); !cwd.empty()) {
      server.cwd = cwd.starts_with(scratch_mark)
                       ? cwd
                       : (fs::path(server.cwd) / cwd).lexically_normal().string();
    }
    const std::string program = without_tilde(variables.filled(text("command")));
    if (common::trim(program).empty()) {
      throw error("command", "is missing or empty");
    }
    server.command = {program};
    // Cursor takes a whole command line there.
    if (std::error_code absent; !fs::exists(fs::path(server.cwd) / program, absent)) {
      std::istringstream words(program);
      server.command.assign(std::istream_iterator<std::string>(words), {});
    }
    if (!entry_["args"].is_null() && !entry_["args"].is_array()) {
      throw error("args", "must be a list");
    }
    for (const Json& word : items_of(entry_["args"])) {
      server.command.push_back(
          without_tilde(variables.filled(scalar("args", word), server.variables)));
    }
    variables.note_secret_arguments(server.command);
  }

  void read_remote(ConfigVariables& variables, ServerSpec& server) const {
    Remote& remote = server.remote;
    for (const char* key : {"httpUrl", "serverUrl", "url"}) {
      remote.url = text(key).empty() ? remote.url : variables.filled(text(key));
    }
    if (remote.url.empty()) {
      throw error("", text("type").empty() ? "needs `command` or `url`" : "needs `url`");
    }
    variables.note_secret("url", remote.url);
    if (constexpr std::string_view scheme = "unix://"; remote.url.starts_with(scheme)) {
      const std::size_t mark = std::min(remote.url.find('#'), remote.url.size());
      remote.dial = unix_dial(remote.url.substr(scheme.size(), mark - scheme.size()));
      remote.url = "http://localhost" + remote.url.substr(std::min(mark + 1, remote.url.size()));
    }
    if (!is_http_url(remote.url)) {
      throw error("url", "must be http[s]://HOST[:PORT][/PATH], with no user's name or password");
    }
    remote.protocol = text("type") == "sse" ? Remote::Protocol::sse : Remote::Protocol::either;
    for (const wf::Member& header : table("headers")) {
      remote.headers[header.key] = variables.filled(scalar("headers", header.value));
      variables.note_secret(header.key, remote.headers[header.key]);
    }
    server.headers_helper = text("headersHelper");
  }

  /// Cursor's `auth` may hold a secret. Claude Code and VS Code keep theirs outside the file.
  void read_credentials(const Json& given, ConfigVariables& variables, Remote& remote) const {
    const auto first_of = [&](const Json& preferred, const Json& other) {
      const Json& value = preferred.is_null() ? other : preferred;
      Strings words{text_of(value)};
      for (const Json& word : items_of(value)) {
        words.push_back(text_of(word));
      }
      return variables.filled(common::trim(wfcore::join(words, " ")));
    };
    const Json& auth = entry_["auth"];
    const Json& oauth = entry_["oauth"];
    ClientCredentials client{.id = first_of(auth["CLIENT_ID"], oauth["clientId"]),
                             .secret = given["client_secrets"][name()].string_or(),
                             .scope = first_of(auth["scopes"], oauth["scopes"]),
                             .issuer = given["issuer"].string_or(),
                             .metadata_url = first_of(oauth["authServerMetadataUrl"], {})};
    if (client.secret.empty()) {
      client.secret = first_of(auth["CLIENT_SECRET"], oauth["clientSecret"]);
      variables.note_secret("CLIENT_SECRET", client.secret, "credential");
    }
    if (client.secret.empty()) {
      return;
    }
    client.id = client.id.empty() ? given["client_id"].string_or() : client.id;
    client.scope = client.scope.empty() ? given["scope"].string_or() : client.scope;
    if (client.id.empty()) {
      throw error("", "has a client secret and no id; set `client_id` in the matrix");
    }
    remote.credentials = std::move(client);
  }

  const JsoncFile& file_;
  Strings keys_;
  const Json& entry_;
};

std::vector<ServerEntry> entries_of(const JsoncFile& file) {
  std::vector<ServerEntry> entries;
  // The last is how VS Code's settings.json holds them.
  for (Strings keys : {Strings{"mcpServers"}, Strings{"servers"}, Strings{"mcp", "servers"}}) {
    const Json& table = (keys.size() > 1 ? file.root()["mcp"] : file.root())[keys.back()];
    if (!table.is_null() && !table.is_object()) {
      throw file.error(keys,
                       "`" + keys.back() + "` must be an object, with a member for each server");
    }
    keys.emplace_back();
    for (const wf::Member& member : members_of(table)) {
      keys.back() = member.key;
      entries.emplace_back(file, keys, member.value);
    }
  }
  if (entries.empty()) {
    throw file.error({}, "there is no server under `mcpServers` or `servers`");
  }
  return entries;
}

void check_server_names(const Json& given, const std::vector<ServerEntry>& entries) {
  Strings known;
  for (const ServerEntry& entry : entries) {
    known.push_back(entry.name());
  }
  const auto require = [&known](const char* setting, const std::string& name) {
    if (!wfcore::has(known, name)) {
      throw Error::bad_setting(setting, "`config` has no server '" + name + "'" +
                                            wf::did_you_mean(name, known));
    }
  };
  for (const std::string& name : given["servers"].strings()) {
    require("servers", name);
  }
  for (const wf::Member& secret : members_of(given["client_secrets"])) {
    require("client_secrets", secret.key);
  }
}

} // namespace

void read_config(const Json& given, Settings& settings) {
  const JsoncFile file(settings.config);
  const Json& root = file.root();
  ConfigVariables variables(workspace_of(settings),
                            root["inputs"].is_null() ? root["mcp"]["inputs"] : root["inputs"],
                            given["inputs"].string_map());
  const std::vector<ServerEntry> entries = entries_of(file);
  check_server_names(given, entries);
  const Strings chosen = given["servers"].strings();
  std::set<std::string> names;
  for (const ServerEntry& entry : entries) {
    if (chosen.empty() ? entry.disabled() : !wfcore::has(chosen, entry.name())) {
      continue;
    }
    if (entry.name().empty() || !names.insert(portable_name(entry.name())).second) {
      throw entry.error("", "needs a name of its own, in letters, digits, `_` and `-`");
    }
    if (names.size() > max_servers) {
      throw entry.error("", "is one more than the limit of 64; choose some with `servers`");
    }
    try {
      settings.servers.push_back(entry.read(given, variables, settings));
    } catch (const Error& error) {
      if (error.status != WF_BROKEN) {
        throw;
      }
      throw Error::broken(entry.error("", std::string("cannot start: ") + error.what()).what(),
                          error.fix + ", or leave the server out with `servers`");
    }
  }
  if (settings.servers.empty()) {
    throw file.error({}, "every server is disabled");
  }
  settings.secrets = variables.secrets();
}

} // namespace mcp

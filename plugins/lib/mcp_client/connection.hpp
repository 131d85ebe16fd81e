#pragma once

// How to reach one MCP server. The owner decides where it runs, and how bytes get there.

#include "support/http/socket.hpp"
#include "values.hpp"

#include <optional>

namespace mcp {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;
using namespace std::chrono_literals;

/// Stands for Connection::scratch in settings, tasks and all that the agent sees.
inline constexpr std::string_view scratch_mark = "{scratch}";

/// A stdio server that has been started.
class Program {
public:
  Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  virtual ~Program() = default;

  /// A socket, so that writing to a dead server raises no SIGPIPE. It may be output() too.
  virtual int input() const = 0;
  virtual int output() const = 0;
  /// The end of its stderr.
  virtual std::string last_words() const = 0;
  /// Returns the exit status, or 128 + the signal. May be called again.
  virtual int end() = 0;
};

/// For OAuth's client credentials grant.
struct ClientCredentials {
  std::string id{};
  std::string secret{};
  std::string scope{};        ///< Default: what the server asks for.
  std::string issuer{};       ///< Default: the first that the server's metadata names.
  std::string metadata_url{}; ///< Of the issuer's metadata. Default: its well-known places.
};

/// A server behind a URL.
struct Remote {
  /// `either` tries streamable HTTP, and then the older HTTP+SSE.
  enum class Protocol { streamable, sse, either };
  /// Throws http::Failure.
  using Dial = std::function<std::unique_ptr<http::Socket>(const wfcore::Url&, Clock::time_point)>;

  std::string url{}; ///< wfcore::parse_url() must take it.
  StringMap headers{};
  Protocol protocol = Protocol::either;
  Dial dial{}; ///< Default: from the host.
  std::optional<ClientCredentials> credentials{};
  Strings tokens{}; ///< Secrets among the headers that the core does not know of.
};

struct Connection {
  std::string name{}; ///< For harnesses and messages. A server that is alone needs none.
  std::unique_ptr<Program> program{};
  Remote remote{};                    ///< Unless there is a program.
  std::chrono::seconds timeout = 30s; ///< For one answer.
  std::string scratch{};              ///< A folder whose path differs in each episode, if any.
  std::string fix{};                  ///< What the user can do if the server fails.
};

} // namespace mcp

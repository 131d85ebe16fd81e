#pragma once

#include "scratch.hpp"
#include "transport.hpp"

#include <wfcore/environment.hpp>

#include <optional>

namespace mcp {

/// A session with the user's server, which is started for it if it is a command. Whatever goes in
/// or comes out has `{scratch}` for the scratch folder, and no secret comes out. A server that
/// misbehaves is Error::broken, then and in every later call.
class Server {
public:
  /// `files` are written to the scratch folder before the server starts.
  Server(Settings settings, const StringMap& files);

  const std::string& name() const { return name_; }
  /// From every page.
  std::vector<wf::Tool> tools();
  /// A CallToolResult. What the server says or asks meanwhile goes to `client`.
  Json call(const std::string& tool, const Json& arguments, const wf::Client* client);

private:
  void greet();
  /// The whole response.
  Json request(const std::string& method, Json params, const wf::Client* client);
  Json result_of(const std::string& method, Json params);
  /// `{result}` or `{error}`, for a request or notification of the server's.
  Json relay(const Json& message, const wf::Client* client) const;
  std::string masked(std::string text) const;
  Json masked_json(const Json& value) const;
  [[noreturn]] void blame(const std::string& method, const Failure& failure);

  Settings settings_;
  std::optional<Scratch> scratch_;
  std::unique_ptr<Transport> transport_;
  std::string name_;
  std::int64_t last_id_ = 0;
  std::string failure_;
};

} // namespace mcp

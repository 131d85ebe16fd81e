#pragma once

#include <boost/json/value.hpp>

#include <map>
#include <memory>
#include <set>
#include <string>

namespace agent {

namespace json = boost::json;

/// Posts JSON over one kept connection to an http://IPV4:PORT/PATH URL. It uses Boost.Beast
/// directly, because the shared client needs TLS and a resolver, which a static program cannot
/// carry.
class Endpoint {
public:
  Endpoint(const std::string& url, const std::string& token);
  ~Endpoint();

  void set_header(const std::string& name, const std::string& value) { headers_[name] = value; }

  /// Null for an empty body; of an event stream, the last event. Throws unless the status is 2xx.
  json::value post(const json::value& body);

  /// Whether an event before the last had this `method`, since this was last asked.
  bool take_notification(const std::string& method) { return notified_.erase(method) != 0; }

private:
  struct Connection;
  std::unique_ptr<Connection> connection_;
  std::string path_;
  std::map<std::string, std::string> headers_;
  std::set<std::string> notified_;
};

json::value parse_json(std::string_view text);

} // namespace agent

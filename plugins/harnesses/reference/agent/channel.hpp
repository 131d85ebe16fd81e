#pragma once

#include <boost/json/value.hpp>

#include <set>
#include <string>

namespace agent {

namespace json = boost::json;

/// Carries JSON to another program, and brings back its answer.
class Channel {
public:
  Channel() = default;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  virtual ~Channel() = default;

  /// Null if there is no answer, as to a notification. Throws if the other side fails.
  virtual json::value post(const json::value& body) = 0;
  /// For HTTP only.
  virtual void set_header(const std::string& /*name*/, const std::string& /*value*/) {}

  /// Whether a notification had this `method`, since this was last asked.
  bool take_notification(const std::string& method) { return notified_.erase(method) != 0; }

protected:
  void note_notification(std::string_view method) { notified_.emplace(method); }

private:
  std::set<std::string> notified_;
};

} // namespace agent

#pragma once

#include "web.hpp"

#include <wfcore/driven_harness.hpp>

namespace protocol {

/// Where an agent listens: on a port in the sandbox, or deployed at the setting `url`.
class Peer {
public:
  static wf::Object settings();

  /// `scheme` is "http" or "ws", to which an "s" may be added. Throws Error::bad_setting.
  Peer(const wf::Json& settings, const std::string& scheme);

  bool deployed() const { return url_.has_value(); }
  /// Empty if there is none, or the host lacks the variable.
  std::string key() const;
  /// Throws, with a fix, if a key is asked for and cannot be sent.
  void require_key() const;

  Url url(const wf::Turn& turn) const;
  std::unique_ptr<Socket> connect(const wf::DrivenTurn& turn, Clock::time_point deadline) const;
  /// Those of every request: the host and the credentials.
  wf::StringMap headers(const wf::Turn& turn) const;

private:
  void check_deployed() const;

  wf::Json settings_;
  std::string scheme_;
  std::optional<Url> url_;
};

} // namespace protocol

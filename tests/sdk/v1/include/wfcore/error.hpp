#pragma once

#include <wfcore/abi.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace wf {

/// Thrown from any plugin method; it crosses the ABI as a status and a message.
class Error : public std::runtime_error {
public:
  Error(wf_status code, const std::string& message, std::string remedy = {}, std::string key = {})
      : std::runtime_error(message), status(code), fix(std::move(remedy)), setting(std::move(key)) {
  }

  /// A file that the user gave is wrong. Begin the message with "FILE:LINE: ".
  static Error bad_input(const std::string& message) { return {WF_BAD_INPUT, message}; }
  /// The core adds the matrix file and the line of `setting`.
  static Error bad_setting(std::string setting, const std::string& message) {
    return {WF_BAD_INPUT, message, {}, std::move(setting)};
  }
  /// The real system said no, so the episode fails.
  static Error refused(const std::string& message, std::string fix = {}) {
    return {WF_REFUSED, message, std::move(fix)};
  }
  /// The machinery is down, so the episode is an error and has no reward.
  static Error broken(const std::string& message, std::string fix = {}) {
    return {WF_BROKEN, message, std::move(fix)};
  }
  static Error unsupported() { return {WF_UNSUPPORTED, "not supported"}; }

  wf_status status;
  std::string fix;
  std::string setting;
};

} // namespace wf

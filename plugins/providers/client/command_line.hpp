#pragma once

#include <wfcore/host.hpp>

namespace client {

/// One of the settings that are a command line with placeholders.
class CommandLine {
public:
  /// It may use the placeholders `allowed`, and must use those of `required`, where "a|b" is
  /// either. Throws Error::bad_setting.
  CommandLine(const wf::Json& settings, std::string key, const wf::Strings& allowed,
              const wf::Strings& required);

  bool given() const { return !items_.empty(); }
  const std::string& key() const { return key_; }
  const std::string& program() const { return items_.front(); }

  /// `argv` is for {argv} and {command}.
  wf::Strings filled(wf::StringMap values, const wf::Strings& argv = {}) const;

private:
  std::string key_;
  wf::Strings items_;
};

/// A command line that sets the command's variables and folder, and then becomes it.
wf::Strings self_contained(const wf::Command& command);

} // namespace client

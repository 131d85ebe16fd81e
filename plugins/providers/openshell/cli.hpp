#pragma once

#include <wfcore/host.hpp>

#include <optional>

namespace openshell {

/// The `openshell` program, tied to one gateway. The gateway is chosen once, here, and named on
/// every command line, so that no variable can send a later call elsewhere.
class Cli {
public:
  explicit Cli(const wf::Json& settings);

  /// The settings that choose this same gateway in a process with other variables.
  wf::Object pinned_settings() const;

  /// The gateway's URL or name; empty if none is chosen.
  const std::string& gateway() const { return endpoint_.empty() ? gateway_ : endpoint_; }

  /// The whole command line, with only the host variables that the program needs.
  wf::Command command(const wf::Strings& arguments) const;
  wf::Finished run(const wf::Strings& arguments) const;
  /// Returns standard output, or throws failure().
  std::string must(const wf::Strings& arguments) const;
  /// The gateway's record of a sandbox, whoever made it.
  std::optional<wf::Json> find(const std::string& name) const;
  /// The names of all sandboxes with this label, which is KEY=VALUE.
  wf::Strings list(const std::string& label) const;
  /// The gateway's, which may differ from the program's.
  std::string version() const;

private:
  std::string program_;
  std::string gateway_;
  std::string endpoint_;
  std::string workspace_;
  std::string config_home_;
  wf::Strings passed_variables_;
};

/// Error::refused if the gateway said no, and Error::broken if it could not be asked.
wf::Error failure(const wf::Finished& finished);

/// The program colours its output even for a pipe, and whatever NO_COLOR says.
std::string without_colours(std::string_view text);

/// Empty if it is not set.
std::string host_variable(const std::string& name);

} // namespace openshell

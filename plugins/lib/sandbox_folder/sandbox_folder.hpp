#pragma once

#include <wfcore/json.hpp>

#include <filesystem>

namespace daemonless {

namespace fs = std::filesystem;

/// All that exists of a sandbox between commands: its writable folders and its runtime's arguments.
class SandboxFolder {
public:
  /// Throws if `name` could reach outside `root`.
  SandboxFolder(const fs::path& root, const std::string& name);

  fs::path operator/(const char* part) const { return path_ / part; }

  /// Throws Error::refused if it exists.
  void make() const;
  void write(const char* file, std::string_view content) const;

  void store_arguments(const wf::Strings& arguments) const;
  /// Throws Error::refused if there is no such sandbox.
  wf::Strings arguments() const;

  /// Ends every command that runs in it, and removes it.
  void remove() const;

  static wf::Strings names_in(const fs::path& root);

private:
  void end_commands() const;

  fs::path path_;
};

} // namespace daemonless

#pragma once

// Drives the built wfcore as a user does.

#include "kit/kit.hpp"

namespace wfcore::test {

struct Ran {
  int code = 0;
  std::string out;
  std::string err;
  std::vector<json::value> lines; ///< results.jsonl
  fs::path folder;

  /// The only line. Fails the test if there is not exactly one.
  const json::value& only() const;
  /// The only line of this harness.
  const json::value& of(std::string_view harness) const;
  std::string evidence(const json::value& line, const std::string& file) const;
};

/// A folder with a matrix, and a journal and sandboxes of its own.
class Project : public TempDir {
public:
  /// Lists are TOML without their brackets; `tables` follows the [matrix] table's three lists.
  void matrix(std::string_view providers, std::string_view harnesses, std::string_view environments,
              std::string_view tables = "") const;

  /// wfcore with the test plugins.
  Command command(const Strings& arguments) const;
  Ran wfcore(const Strings& arguments) const;
  /// `run` into a fresh folder.
  Ran run(const Strings& options = {});
  /// Fails the test if the matrix's harnesses cannot be installed.
  void install() const;

  Strings sandboxes() const;
  Strings journal() const;

  /// Put before wfcore on its command line.
  Strings wrapper;
  fs::path plugins = build_dir() / "test-plugins/doubles";

private:
  int runs_ = 0;
};

/// Installs the program of one harness of `matrix`, or else a bundled one, and returns its folder.
fs::path installed_package(const std::string& harness, fs::path matrix = {});

/// [harness.NAME] for the test agent with these faults, which are TOML strings.
std::string agent_table(std::string_view name, std::string_view faults = "");

inline constexpr const char* real_harnesses = R"("hermes", "claude-code", "codex")";

/// The line's calls without `seen_as`.
json::value canonical_calls(const json::value& line);

void check_passed(const json::value& line);
/// Also checks that the reward is null exactly if the seam is tool-call or earlier.
void check_failed(const json::value& line, const std::string& seam, const std::string& reason);
void check_error(const json::value& line, const std::string& reason);
void check_skipped(const json::value& line, const std::string& code, const std::string& reason);

} // namespace wfcore::test

#pragma once

// Where a package's own code runs while it is installed: npm's scripts, the build of a source
// distribution, and any interpreter that the package may have changed.

#include "install/installer.hpp"

namespace wfcore {

/// A bwrap sandbox with the system's programs and the runtime being built. It has no network, and
/// none of the user's files or variables.
class BuildSandbox {
public:
  /// `tools` are programs of the host that must work inside, such as the interpreter.
  BuildSandbox(const InstallJob& job, const std::vector<fs::path>& tools);

  /// False if this machine cannot make the sandbox.
  bool works() const { return problem_.empty(); }
  /// The error for code that cannot run without it. `code` is what the package needs to run.
  Error refusal(std::string_view code) const;

  /// Runs `argv` inside, with the runtime writable. `readable` is one more host folder to show.
  Finished run(const Strings& argv, const fs::path& readable = {}) const;

  /// For an installer that starts the code itself: WFCORE_BUILD_SANDBOX, a JSON list with bwrap and
  /// its options, under which the runtime is read-only. The list is empty if there is no sandbox.
  StringMap variable() const;

private:
  const InstallJob& job_;
  Strings bwrap_;
  std::string problem_;
};

/// What an installer's guard prints before the code that it refused to run.
inline constexpr std::string_view guard_refusal = "wfcore refuses to run ";

/// The code that the guard refused to run, if `output` tells of any.
std::optional<std::string> refused_code(std::string_view output);

/// Removes `relative` from a runtime whose package may have left links in it, and follows none.
void remove_from_runtime(const fs::path& root, const fs::path& relative);

} // namespace wfcore

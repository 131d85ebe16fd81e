#pragma once

// Runs test cases among the real runtimes of scripts/with-providers.

#include "kit/project.hpp"

#include <ostream>

/// Ends the case here after running it again under scripts/with-providers, where it goes on. There
/// it has no network, so whatever needs one comes before.
#define AMONG_PROVIDERS()                                                                          \
  if (!wfcore::test::among_providers()) {                                                          \
    return wfcore::test::rerun_among_providers();                                                  \
  }

namespace wfcore::test {

inline bool among_providers() {
  return host_variable("WFCORE_PROVIDERS").has_value();
}

inline void rerun_among_providers() {
  constexpr int impossible = 77;
  std::string filter = doctest::getContextOptions()->currentTest->m_name;
  std::replace(filter.begin(), filter.end(), ',', '?');
  const Finished inside = run_process(
      {.argv = {source_dir() / "scripts/with-providers", own_executable(), "--test-case=" + filter},
       .env = {{"WFCORE_BUILD", build_dir()}}});
  const std::string said = inside.out.text() + inside.err.text();
  SKIP_UNLESS(inside.code != impossible, said);
  CHECK_MESSAGE(inside.ok(), said);
}

/// Installs the harnesses while there is still a network.
inline void install_beforehand(std::string_view harnesses) {
  if (!among_providers()) {
    const Project project;
    project.matrix("'bubblewrap'", harnesses, "'workplace'");
    project.install();
  }
}

/// What the command printed. Fails the test if it fails.
inline std::string output_of(const Strings& argv) {
  const Finished finished = run_process({argv});
  REQUIRE_MESSAGE(finished.ok(), join(argv, " "), ": ", finished.err.text());
  return finished.out.text();
}

enum class User { root, ordinary };

/// A project whose wfcore runs as `user`.
struct UserProject : Project {
  explicit UserProject(User user) {
    if (user == User::ordinary) {
      output_of({"chown", "wfcore-user", path()});
      // That user has wfcore on its PATH, and may not be able to read the checkout.
      wrapper = {"as-user", "sh", "-c", R"(shift 3; exec wfcore "$@")", "sh"};
    }
  }
};

} // namespace wfcore::test

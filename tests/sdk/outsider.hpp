#pragma once

#include "kit/project.hpp"

namespace wfcore::test {

/// A team outside the checkout. It has an installed wfcore on PATH, moved since it was installed.
class Outsider : public TempDir {
public:
  Outsider() {
    must(shell_words({"cmake", "--install", build_dir(), "--prefix", path() / "first"}));
    fs::rename(path() / "first", prefix());
  }

  fs::path prefix() const { return path() / "moved"; }

  /// Stops at the first command that fails.
  Finished shell(const std::string& script) const {
    return run_process(
        {.argv = {"bash", "-euo", "pipefail", "-c", script},
         .env = {{"PATH", (prefix() / "bin").string() + ":" + host_variable("PATH").value_or("")},
                 {"PKG_CONFIG_PATH", prefix() / "lib/pkgconfig"},
                 {"WFCORE_STATE", path() / "state"},
                 {"TMPDIR", path()}},
         .cwd = path()});
  }

  std::string must(const std::string& script) const {
    const Finished finished = shell(script);
    REQUIRE_MESSAGE(finished.ok(), script, "\n", finished.out.tail(), finished.err.tail());
    return finished.out.text();
  }

  /// Runs `wfcore new`, and then the commands that it printed.
  void generate_and_follow(const std::string& arguments) const {
    const std::string said = must("wfcore new " + arguments);
    must(said.substr(said.find('\n')));
  }

  /// The results of the one run that was made in `folder`.
  std::vector<json::value> results(const std::string& folder) const {
    return parse_lines(must("cat " + folder + "/out/*/results.jsonl"));
  }

  void check_one_episode_passed(const std::string& folder, const std::string& id) const {
    const auto lines = results(folder);
    REQUIRE(lines.size() == 1);
    CHECK(text_at(lines.front(), "id").starts_with(id));
    check_passed(lines.front());
  }
};

inline void check_exports_only_the_entry(const fs::path& plugin) {
  INFO(plugin.string());
  CHECK(run_process({{"nm", "--dynamic", "--defined-only", "--format=just-symbols", plugin}})
            .out.text() == "wf_plugin_entry\n");
}

/// It must load on a machine whose C++ runtime is older than its compiler's.
inline void check_stands_alone(const fs::path& plugin) {
  check_exports_only_the_entry(plugin);
  const std::string needs = run_process({{"readelf", "--dynamic", plugin}}).out.text();
  INFO(needs);
  CHECK(contains(needs, "[libc.so"));
  for (const char* library : {"[libstdc++", "[libc++", "[libboost"}) {
    CHECK(!contains(needs, library));
  }
}

} // namespace wfcore::test

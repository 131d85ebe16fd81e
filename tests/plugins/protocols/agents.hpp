#pragma once

#include "kit/project.hpp"

namespace wfcore::test {

inline fs::path protocol_tests_dir() {
  return source_dir() / "tests/plugins/protocols";
}

/// [harness.NAME] for the stand-in of `plugin`. `faults` are TOML strings.
inline std::string stand_in_table(std::string_view name, std::string_view plugin,
                                  std::string_view faults = "") {
  return fmt::format("[harness.{0}]\nplugin = '{1}'\nfolder = '{2}'\n"
                     "argv = ['python3', '{{folder}}/{1}_agent.py', {3}]\n"
                     "shell_tool = 'sh'\nshell_argument = 'line'\n"
                     "constraints = {{ mcp = [], features = ['shell', 'resume'] }}\n",
                     name, plugin, (protocol_tests_dir() / "agents").string(), faults);
}

/// The checklist's lines by their ids.
struct Checked {
  Ran ran;
  std::map<std::string, json::value> items;

  Strings with_status(std::string_view status) const {
    Strings ids;
    for (const auto& [id, line] : items) {
      if (text_at(line, "status") == status) {
        ids.push_back(id);
      }
    }
    return ids;
  }
  std::string reason(const std::string& id) const { return text_at(items.at(id), "reason"); }
};

inline Checked check_harness(const Project& project, const std::string& name,
                             const std::string& only = "protocol.*",
                             const fs::path& matrix = "matrix.toml") {
  Checked checked{
      project.wfcore({"check", "harness", name, "--matrix", matrix, "--only", only, "--json"})};
  for (const json::value& line : parse_lines(checked.ran.out)) {
    checked.items[text_at(line, "id")] = line;
  }
  REQUIRE_MESSAGE(!checked.items.empty(), checked.ran.err);
  return checked;
}

/// From now on wfcore runs beside this agent, on a loopback of their own; see deploy.py.
inline void deploy(Project& project, const Strings& agent) {
  project.wrapper = {"bwrap",
                     "--dev-bind",
                     "/",
                     "/",
                     "--unshare-net",
                     "--die-with-parent",
                     "/usr/bin/python3",
                     protocol_tests_dir() / "deploy.py",
                     "HOME=" + project.path().string(),
                     "PYTHONDONTWRITEBYTECODE=1"};
  project.wrapper.insert(project.wrapper.end(), agent.begin(), agent.end());
  project.wrapper.emplace_back("--");
}

} // namespace wfcore::test

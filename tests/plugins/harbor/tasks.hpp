#pragma once

#include "kit/project.hpp"

#include <ostream>

namespace wfcore::test {

/// A project with Harbor tasks in tasks/.
struct HarborProject : Project {
  /// A task that adds up numbers.txt. `changes` replaces its files, and `toml` follows the
  /// [environment] table's first key.
  void task(const std::string& id, const std::string& toml = "", StringMap changes = {}) const {
    changes.insert(
        {{"task.toml", "[environment]\nnetwork_mode = 'no-network'\n" + toml},
         {"instruction.md", "<!-- canary 1234 -->\n\nWrite the sum of numbers.txt to sum.txt.\n"},
         {"environment/Dockerfile", "FROM debian:12\nWORKDIR /app\nCOPY numbers.txt .\n"},
         {"environment/numbers.txt", "40 + 2\n"},
         {"solution/solve.sh", "#!/bin/bash\necho $(($(cat numbers.txt))) > sum.txt\n"},
         {"tests/test.sh", rewards_if(R"sh([[ $(cat /app/sum.txt) == 42 && $PWD == /app ]])sh")}});
    for (const auto& [name, content] : changes) {
      write(fs::path("tasks") / id / name, content);
    }
  }

  static std::string rewards_if(const std::string& condition) {
    return "#!/bin/bash\nif " + condition +
           "; then echo 1; else echo 0; fi > /logs/verifier/reward.txt\n";
  }

  void choose(std::string_view providers, const std::string& settings,
              std::string_view harnesses = "'reference'") const {
    matrix(providers, harnesses, "'harbor'",
           "[environment.harbor]\npath = 'tasks'\ntasks = 'all'\n" + settings);
  }

  /// By task.
  std::map<std::string, json::value> results() {
    const Ran ran = run();
    REQUIRE_MESSAGE(!ran.lines.empty(), ran.out, ran.err);
    std::map<std::string, json::value> lines;
    for (const json::value& line : ran.lines) {
      lines[text_at(line, "task")] = line;
    }
    return lines;
  }
};

inline constexpr const char* without_images = "use_images = false\n";

} // namespace wfcore::test

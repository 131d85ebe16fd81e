#include "sdk/outsider.hpp"

namespace wfcore::test {
namespace {

void check_resized_plugins_pass(const std::string& size) {
  Project project;
  project.plugins = build_dir() / "test-plugins" / size;
  std::string agent = agent_table("mine");
  agent.insert(agent.find("command"), "resized-");
  project.matrix("'resized-bubblewrap'", "'mine'", "'resized-workplace'", agent);
  check_passed(project.run().only());
  CHECK(project.sandboxes().empty());
}

TEST_CASE("plugins with shorter structs run, and nothing past struct_size is touched") {
  check_resized_plugins_pass("shorter");
}

TEST_CASE("plugins with longer structs run") {
  check_resized_plugins_pass("longer");
}

TEST_CASE("every bundled plugin exports one symbol") {
  int plugins = 0;
  for (const auto& entry : fs::directory_iterator(build_dir() / "lib/wfcore/plugins")) {
    if (entry.path().extension() == ".so") {
      check_exports_only_the_entry(entry.path());
      ++plugins;
    }
  }
  CHECK(plugins >= 7);
}

TEST_CASE("a plugin that clang built with libc++ runs, and its exceptions stay inside") {
  const std::string clang = find_program("clang++-16") ? "clang++-16" : "clang++";
  SKIP_UNLESS(find_program(clang), "clang++ is absent; scripts/setup test installs it");
  const Outsider team;
  team.must("wfcore new provider acme acme; cd acme\n"
            "CXX=" +
            clang +
            " CXXFLAGS='-stdlib=libc++ -Wall -Wextra -Werror' cmake -S . -B build\n"
            "cmake --build build\n"
            "wfcore --plugins-dir build/plugins run matrix.toml");
  team.check_one_episode_passed("acme", "acme/reference/");
  check_stands_alone(team / "acme/build/plugins/acme.so");
  CHECK_CONTAINS(team.must("nm acme/build/plugins/acme.so"), "St3__1"); // libc++'s namespace

  const Finished thrown = team.shell("cd acme; echo 'token = \"${NO_TOKEN}\"' >>matrix.toml\n"
                                     "wfcore --plugins-dir build/plugins run matrix.toml 2>&1");
  CHECK(thrown.code == 3);
  CHECK_CONTAINS(thrown.out.text(), "NO_TOKEN is not set");

  team.must("printf '#include <wfcore/%s.hpp>\\n' harness environment spelling | " + clang +
            " -stdlib=libc++ -std=c++20 $(pkg-config --cflags wfcore) -fsyntax-only -x c++ -");
}

} // namespace
} // namespace wfcore::test

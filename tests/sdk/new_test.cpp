#include "sdk/outsider.hpp"

namespace wfcore::test {
namespace {

TEST_CASE("a generated harness passes the smoke task by the commands that new prints") {
  const Outsider team;
  team.generate_and_follow("harness my-plugin-2 'deep/a folder'");
  team.check_one_episode_passed("'deep/a folder'", "bubblewrap/my-plugin-2/workplace/");
  check_stands_alone(team / "deep/a folder/build/plugins/my-plugin-2.so");
}

TEST_CASE("a generated environment passes, scores 0 for nothing, and answers a bad call") {
  const Outsider team;
  // `all` is a target of CMake's own, and an empty folder is as good as a new one.
  fs::create_directory(team / "notes");
  team.generate_and_follow("environment all notes");
  team.check_one_episode_passed("notes", "bubblewrap/reference/all/");

  Project project;
  project.plugins = team / "notes/build/plugins";
  project.matrix("'bubblewrap'", "'reference'", "'all'",
                 "models = ['past']\n[model.past]\nkind = 'replay'\nfile = 'past.jsonl'");
  const auto replay = [&project](const std::string& calls) {
    project.write("past.jsonl", R"({"task": "milk", "calls": [)" + calls + "]}\n");
    json::value line = project.run().only();
    check_passed(line);
    CHECK(number_at(line, "reward") == 0.0);
    return line;
  };
  replay("");
  const json::value line = replay(R"({"name": "add_note", "arguments": {"text": 7}},)"
                                  R"({"name": "add_note", "arguments": {"text": ""}})");
  REQUIRE(array_at(line, "calls").size() == 2);
  for (const json::value& call : array_at(line, "calls")) {
    CHECK(flag_at(call, "is_error"));
  }
}

TEST_CASE("the wfcore of a build tree points to a CMake package that is there") {
  const Project project;
  const Ran ran = project.wfcore({"new", "harness", "acme", "acme"});
  const std::string option = shell_words({"-DCMAKE_PREFIX_PATH=" + build_dir().string()});
  CHECK_CONTAINS(ran.out, option + "\n");
  const Finished configure =
      run_process({.argv = {"sh", "-c", "cmake -S . -B build " + option}, .cwd = project / "acme"});
  CHECK_MESSAGE(configure.ok(), configure.err.text());
}

TEST_CASE("new refuses a bad kind or name, and writes nothing") {
  const Project project;
  const auto refusal = [&project](const std::string& kind, const std::string& name) {
    const Ran ran = project.wfcore({"new", kind, name, "made"});
    CHECK_MESSAGE(ran.code == 2, name);
    CHECK(!fs::exists(project / "made"));
    return ran.err;
  };
  for (const std::string& name :
       Strings{"", "Acme", "a_b", "a b", "../up", "9lives", "a\"b", std::string(65, 'a')}) {
    CHECK_CONTAINS(refusal("provider", name), "cannot be a plugin's name");
  }
  CHECK_CONTAINS(refusal("provider", "bubblewrap"), "bundled plugin");
  CHECK_CONTAINS(refusal("model", "acme"), "provider");
}

TEST_CASE("new overwrites nothing") {
  const Project project;
  project.write("used/README.md", "mine");
  project.write("hidden/.git", "mine");
  project.write("file", "mine");
  for (const char* folder : {"used", "hidden", "file", "file/below", ""}) {
    CHECK_MESSAGE(project.wfcore({"new", "harness", "acme", folder}).code == 2, folder);
    CHECK(!fs::exists(project / folder / "harness.cpp"));
  }
  CHECK(read_file(project / "used/README.md") == "mine");
  CHECK(read_file(project / "file") == "mine");
}

} // namespace
} // namespace wfcore::test

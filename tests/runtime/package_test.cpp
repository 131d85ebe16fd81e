#include "install/interpreter.hpp"
#include "install/store.hpp"
#include "runtime/machine.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

Package described(const std::string& source, const char* key, const json::value& value) {
  json::object description{
      {"source", source}, {"name", "tool"}, {"version", "1.2.3"}, {"program", "tool"}};
  description[key] = value;
  return package_from_json(description);
}

Error refusal(const std::string& source, const char* key, const json::value& value) {
  INFO(source, " ", key, " ", dump(value));
  Error error = error_of([&] { described(source, key, value); });
  CHECK(error.status == WF_BAD_INPUT);
  return error;
}

} // namespace

TEST_CASE("the names and versions that registries use are accepted") {
  CHECK(described("npm", "name", "@openai/codex").label() == "@openai/codex 1.2.3");
  CHECK(described("pypi", "extras", json::array{"mcp", "acp"}).label() == "tool[mcp,acp] 1.2.3");
  for (const char* version : {"latest", "2026.9.6", "1.0.0-alpha.1"}) {
    CHECK(described("npm", "version", version).version == version);
  }
  for (const char* version : {"latest", "0.19", "1!2.0rc1.post2.dev3+cpu.1"}) {
    CHECK(described("pypi", "version", version).version == version);
  }
}

TEST_CASE("no word of a package can be an option or a URL or a range or a path") {
  for (const char* source : {"npm", "pypi"}) {
    for (const char* name : {"", "-g", "../x", "/x", ".", "user/repo", "a b", "a@1", "a==1", "a\n",
                             "file:x", "x.tgz", "x.tar.gz", "x.whl", "a[b]"}) {
      CHECK(refusal(source, "name", name).setting.empty());
    }
    for (const char* version : {"", "--pre", "^1.2.3", ">=1", "1.x", "1.*", "1.2.3 || 2.0.0",
                                "next", "file:x", "../1", "1.2.3-a.tgz", "1+a.zip", "1.2.3;x"}) {
      CHECK(refusal(source, "version", version).setting == "version");
    }
    CHECK(refusal(source, "version", 1.5).setting == "version");
    CHECK_CONTAINS(refusal(source, "name", json::value(std::string(100000, 'a'))).what(), "name");
    CHECK_CONTAINS(refusal(source, "program", "../sh").what(), "program");
    CHECK_CONTAINS(refusal(source, "interpreter", ">=18").what(), "interpreter");
    CHECK_CONTAINS(refusal(source, "extras", to_json(Strings{"a],b"})).what(), "extra");
    CHECK_CONTAINS(refusal(source, "extras", "mcp").what(), "list of strings");
  }
  CHECK(refusal("npm", "version", "1.2").setting == "version"); // a range, to npm
  CHECK_CONTAINS(refusal("cargo", "name", "x").what(), "npm, pypi or folder");
}

TEST_CASE("a further package is a name with an exact version or an upper bound") {
  const auto list = [](const char* word) { return to_json(Strings{word}); };
  for (const char* other : {"mcp", "mcp<2", "mcp==1.9.0", "google-adk[a2a,mcp]<1.20"}) {
    CHECK(described("pypi", "with", list(other)).with == Strings{other});
  }
  for (const char* other : {"zod", "zod@4.1.0", "zod@<5", "@scope/name@1.0.0-rc.1"}) {
    CHECK(described("npm", "with", list(other)).with == Strings{other});
  }
  for (const char* source : {"npm", "pypi"}) {
    for (const char* word : {"", "-e", "./x", "user/repo", "a>=1", "a@^1.0.0", "a@1", "a@file:x",
                             "a<2;x", "a.whl[b]", "a.tgz", "a==1.*", "a b", "channel::a"}) {
      CHECK_CONTAINS(refusal(source, "with", list(word)).what(), "`with`");
      CHECK_CONTAINS(refusal(source, "programs", list(word)).what(), "system program");
    }
  }
}

TEST_CASE("further packages and programs are part of the key") {
  const auto key = [](const char* part, const Strings& words) {
    return runtime_key(described("pypi", part, to_json(words)), Flavour::self_contained);
  };
  CHECK(key("with", {"a"}) != key("with", {}));
  CHECK(key("programs", {"a"}) != key("programs", {}));
  CHECK(key("with", {"a"}) != key("programs", {"a"}));
  CHECK(key("with", {"a", "b"}) == key("with", {"b", "a"}));
}

TEST_CASE("the usual interpreter is chosen unless the package needs a later one") {
  const Language python{.conda_name = "python", .usual_series = "3.12"};
  CHECK(conda_requirement(python, "") == "python 3.12.*");
  CHECK(conda_requirement(python, "3.9") == "python 3.12.*,>=3.9");
  CHECK(conda_requirement(python, "3.13.1") == "python 3.13.*,>=3.13.1");
  CHECK(conda_requirement({.conda_name = "nodejs", .usual_series = "24"}, "26.1") ==
        "nodejs 26.*,>=26.1");
}

TEST_CASE("a folder is used in place and its key follows its content") {
  const Machine machine;
  const Package package{.source = "folder", .name = machine.dir() / "agent", .program = "bin/run"};
  CHECK_FALSE(find_runtime(package, machine.cache()));
  CHECK_CONTAINS(machine.failure(package).what(), "no such folder");
  machine.dir().write("agent/notes", "");
  CHECK_CONTAINS(machine.failure(package).what(), "no program \"bin/run\"");

  machine.dir().write("agent/bin/run", "one");
  const Runtime first = find_runtime(package, machine.cache()).value();
  CHECK(first.dir == package.name);
  CHECK(first.program == Strings{"bin/run"});
  CHECK(machine.install(package).key == first.key);
  machine.dir().write("agent/bin/run", "longer");
  CHECK(machine.install(package).key != first.key);
  CHECK_FALSE(fs::exists(machine.cache()));
  CHECK(
      machine.failure({.source = "folder", .name = package.name, .program = "a/../../b"}).status ==
      WF_BAD_INPUT);
}

TEST_CASE("a runtime survives JSON") {
  const Runtime runtime{"/cache/x", "x",   "1.0",      {"bin/python", "bin/x"},
                        {"bin"},    false, {"/opt/p"}, {{"NODE_PATH", "node_modules"}}};
  const Runtime read = decode<Runtime>(encode(runtime));
  CHECK(encode(read) == encode(runtime));
  CHECK(read.host_dirs == runtime.host_dirs);
  CHECK(read.path_variables == runtime.path_variables);
}

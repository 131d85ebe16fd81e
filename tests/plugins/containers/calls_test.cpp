// Calls that no matrix can bring about, made straight on the plugins.

#include "kit/background.hpp"
#include "kit/provider.hpp"
#include "providers.hpp"

#include <future>

using namespace wfcore;
using namespace wfcore::test;

namespace {

json::object defaults(const TempDir& folder) {
  return {{"mounts", true}, {"root", (folder / "root").string()}};
}

std::string test_image() {
  return host_variable("WFCORE_IMAGE").value_or("");
}

} // namespace

TEST_CASE("a mount is read-only whatever its path holds, and a command has next to no rights") {
  AMONG_PROVIDERS();
  const TempDir folder;
  const std::string odd = "a b,c:d\"e";
  fs::create_directory(folder / odd);
  folder.write(odd + "/file", "content");
  for (const std::string name : {"podman", "docker", "apptainer"}) {
    CAPTURE(name);
    const Provider provider(name, defaults(folder));
    provider.create("odd", json::array(1, json::object{{"source", (folder / odd).string()},
                                                       {"target", "/mnt/" + odd}}));
    CHECK(provider.shell("odd", "cat '/mnt/" + odd + "/file'").out.text() == "content");
    CHECK_CONTAINS(provider.shell("odd", "touch /mnt/a*/file").err.text(), "Read-only");
    const std::string status = provider.shell("odd", "cat /proc/self/status").out.text();
    CHECK_CONTAINS(status, "NoNewPrivs:\t1");
    CHECK_CONTAINS(status, fmt::format("CapBnd:\t{:016}", name == "apptainer" ? 0 : 2));
    destroy_sandbox(provider, "odd");
  }
}

TEST_CASE("a container that wfcore did not make is untouched, even under a sandbox's name") {
  AMONG_PROVIDERS();
  const TempDir folder;
  for (const std::string name : {"podman", "docker"}) {
    CAPTURE(name);
    output_of({name, "run", "-d", "--network=none", "--name=taken", test_image(), "sleep", "900"});
    const Provider provider(name, defaults(folder));
    CHECK(provider.list().empty());
    CHECK(error_of([&] { provider.create("taken"); }).status == WF_REFUSED);
    CHECK(error_of([&] {
            provider.call("stop", provider.library().provider.stop, {{"name", "taken"}});
          }).status == WF_REFUSED);
    destroy_sandbox(provider, "taken");
    CHECK(output_of({name, "ps", "--format={{.Names}}"}) == "taken\n");
  }
}

TEST_CASE("an image's own user, entrypoint and workspace do not get in the way") {
  AMONG_PROVIDERS();
  const TempDir folder;
  for (const std::string name : {"podman", "docker"}) {
    CAPTURE(name);
    output_of({name, "run", "--network=none", "--name=draft", test_image(), "install", "-d", "-m",
               "700", "-o", "sandbox", "/workspace"});
    output_of({name, "commit", "--change=USER nobody", R"(--change=ENTRYPOINT ["false"])", "draft",
               "localhost/awkward"});
    const Provider provider(name, defaults(folder));
    provider.call("create", provider.library().provider.create,
                  {{"name", "box"}, {"image", "localhost/awkward"}, {"mounts", json::array()}});
    CHECK(provider.shell("box", "touch /workspace/new").ok());
    destroy_sandbox(provider, "box");
  }
}

TEST_CASE("Apptainer unpacks an image that is given by a URI") {
  AMONG_PROVIDERS();
  const TempDir folder;
  output_of({"docker", "save", "--output", folder / "image.tar", test_image()});
  json::object settings = defaults(folder);
  settings["image"] = "docker-archive://" + (folder / "image.tar").string();
  const Provider provider("apptainer", settings);
  provider.create("box");
  CHECK(provider.shell("box", "test -d /sandbox").ok());
  destroy_sandbox(provider, "box");
}

TEST_CASE("Apptainer is tried before a run even if its image is in a registry") {
  AMONG_PROVIDERS();
  for (const User user : {User::root, User::ordinary}) {
    const UserProject project(user);
    project.matrix("'apptainer'", "'reference'", "'workplace'",
                   fmt::format("[provider.apptainer]\nimage = 'localhost/absent:1'\n{}",
                               user == User::root ? "memory_mb = 256" : ""));
    CHECK_CONTAINS(project.wfcore({"plan", "matrix.toml"}).out, "RUN   apptainer/");
  }

  Project project;
  project.wrapper = {"bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns"};
  project.matrix("'apptainer'", "'reference'", "'toy'",
                 "[provider.apptainer]\nimage = 'localhost/absent:1'");
  const Ran ran = project.run();
  check_skipped(ran.only(), "unusable", "namespace");
  CHECK_CONTAINS(text_at(ran.only(), "fix"), "user namespaces");
}

TEST_CASE("a Docker daemon that stops under a sandbox makes every call an error") {
  AMONG_PROVIDERS();
  const TempDir folder;
  const Provider provider("docker", defaults(folder));
  provider.create("box");
  // The daemon that scripts/with-providers started for this case.
  REQUIRE(::kill(std::stoi(read_file("/run/docker.pid")), SIGTERM) == 0);
  wait_until([] { return !fs::exists("/run/docker.pid"); });
  CHECK(error_of([&] { provider.shell("box", "true"); }).status == WF_BROKEN);
  CHECK(error_of([&] { provider.create("other"); }).status == WF_BROKEN);
  CHECK(error_of([&] { destroy_sandbox(provider, "box"); }).status == WF_BROKEN);
}

TEST_CASE("local's destroy ends orphans and children without variables, and no other sandbox's") {
  const TempDir folder;
  const Provider provider("local", defaults(folder));
  const fs::path workspace = text_at(provider.create("doomed"), "workspace");
  provider.create("spared");
  const auto runs = [](std::string_view id) {
    return !run_process({{"cat", fmt::format("/proc/{}/cmdline", trim(id))}}).out.text().empty();
  };
  const std::string spared = provider.shell("spared", "sleep 60 >&- 2>&- & echo $!").out.text();
  auto exec = std::async(std::launch::async, [&] {
    return provider.shell("doomed", "(setsid sleep 60 & echo $! > ids); env -i sleep 60 & "
                                    "echo $! >> ids; mv ids ready; wait");
  });
  wait_until([&] { return fs::exists(workspace / "ready"); });
  const std::string doomed = read_file(workspace / "ready");
  destroy_sandbox(provider, "doomed");
  CHECK(exec.get().code == 137);
  for (const std::string_view id : split_lines(doomed)) {
    CHECK(!runs(id));
  }
  CHECK(runs(spared));
  destroy_sandbox(provider, "spared");
  CHECK(!runs(spared));
}

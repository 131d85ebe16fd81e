#include "providers.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

/// No item may fail, and exactly these are skipped, so that a lost feature cannot hide as a skip.
void check_checklist(const std::string& provider, User user, Strings skipped) {
  const UserProject project(user);
  const Ran ran = project.wfcore({"check", "provider", provider, "--json"});
  CHECK_MESSAGE(ran.code == 0, ran.err);
  CHECK(!fs::exists(project / "oom"));
  const auto items = parse_lines(ran.out);
  CHECK(items.size() >= 45);
  skipped.insert(skipped.end(), {"declared.concurrency", "declared.call-time",
                                 "isolation.denial-reported", "isolation.other-sandbox"});
  for (const json::value& item : items) {
    INFO(dump(item));
    CHECK(text_at(item, "status") == (has(skipped, text_at(item, "id")) ? "skip" : "pass"));
  }
}

const Strings without_daemon{"lifecycle.destroy-stopped", "lifecycle.stop", "lifecycle.stop-start",
                             "lifecycle.diagnostics"};

Strings with(Strings items, const Strings& more) {
  items.insert(items.end(), more.begin(), more.end());
  return items;
}

} // namespace

TEST_CASE("rootful Podman passes the checklist") {
  AMONG_PROVIDERS();
  check_checklist("podman", User::root, {"declared.host-usr"});
}

TEST_CASE("rootless Podman passes the checklist") {
  AMONG_PROVIDERS();
  // Nothing delegates a cgroup to the ordinary user here.
  check_checklist("podman", User::ordinary,
                  {"declared.host-usr", "declared.memory-limit", "declared.process-limit"});
}

TEST_CASE("Docker passes the checklist") {
  AMONG_PROVIDERS();
  check_checklist("docker", User::root, {"declared.host-usr"});
}

TEST_CASE("Apptainer passes the checklist") {
  AMONG_PROVIDERS();
  check_checklist("apptainer", User::root, with(without_daemon, {"declared.host-usr"}));
}

TEST_CASE("local passes the checklist") {
  AMONG_PROVIDERS();
  check_checklist(
      "local", User::root,
      with(without_daemon,
           {"lifecycle.failed-create", "files.mounts", "declared.memory-limit",
            "declared.process-limit", "isolation.other-listener", "isolation.no-default-route",
            "isolation.host-files", "isolation.host-etc", "isolation.mounted-secrets"}));
}

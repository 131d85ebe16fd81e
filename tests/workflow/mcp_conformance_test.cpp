#include "kit/project.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

void check_scenarios(const std::string& settings, const Strings& scenarios) {
  Project project;
  project.plugins = build_dir() / "test-plugins/conformance";
  // The last is for resources, which the endpoint does not serve: it shows that the suite can fail.
  project.matrix("'bubblewrap'", "'conformance-suite'", "'conformance-tools'",
                 fmt::format("[run]\ntimeout_seconds = 300\n[harness.conformance-suite]\n{}\n"
                             "scenarios = ['{}', 'resources-list']",
                             settings, join(scenarios, "', '")));
  const Ran installed = project.wfcore({"install", "matrix.toml"});
  SKIP_UNLESS(installed.code == 0 || find_program("micromamba"),
              "the suite needs Node 22 or micromamba: " + installed.err);
  REQUIRE_MESSAGE(installed.code == 0, installed.err);

  const Ran ran = project.run();
  INFO(ran.evidence(ran.only(), "harness.stderr"));
  CHECK(ran.evidence(ran.only(), "harness.stdout") == join(scenarios, "\n") + "\n");
}

} // namespace

TEST_CASE("the MCP endpoint passes the official lifecycle and tools scenarios") {
  check_scenarios("release = '0.1.16'",
                  {"server-initialize", "ping", "logging-set-level", "tools-list",
                   "tools-call-simple-text", "tools-call-image", "tools-call-audio",
                   "tools-call-embedded-resource", "tools-call-mixed-content", "tools-call-error",
                   "tools-call-with-logging", "tools-call-with-progress", "tools-call-sampling",
                   "tools-call-elicitation"});
}

TEST_CASE("the MCP endpoint passes the official scenarios of the stateless revision") {
  check_scenarios("release = '0.2.0-alpha.12'\nrevision = '2026-07-28'",
                  {"server-stateless", "tools-list", "tools-call-mixed-content", "tools-call-error",
                   "tools-call-with-progress", "http-header-validation",
                   "http-custom-header-server-validation", "input-required-result-basic-sampling"});
}

#include "kit/project.hpp"

using namespace wfcore;
using namespace wfcore::test;

TEST_CASE("a schema that the API refuses fails a harness that passes it on, and not reference") {
  Project project;
  const std::string toy = R"([environment.toy]
last_schema = '''{"anyOf": [{"properties": {"text": {"type": "string"}}, "required": ["text"]},
                            {"properties": {"rows": {"type": "array"}}}], "type": "object"}'''
)";
  project.matrix("'bubblewrap'", "'reference', 'mine'", "'toy'", toy + agent_table("mine"));
  const Ran ran = project.run();
  CHECK(text_at(ran.of("reference"), "status") == "pass"); // with a warning of the lost anyOf
  check_failed(ran.of("mine"), "tool-delivery", "has anyOf at its root");
}

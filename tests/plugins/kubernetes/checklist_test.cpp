#include "cluster.hpp"

using namespace wfcore;
using namespace wfcore::test;

TEST_CASE("the checklist passes over the real API server and a stand-in node") {
  if (ran_beside_api_server()) {
    return;
  }
  const Cluster cluster;
  const Ran ran = cluster.wfcore({"check", "provider", "kubernetes", "--json"});
  Strings passed;
  for (const json::value& item : parse_lines(ran.out)) {
    CHECK_MESSAGE(has({"pass", "skip"}, text_at(item, "status")), dump(item));
    if (text_at(item, "status") == "pass") {
      passed.push_back(text_at(item, "id"));
    }
  }
  CHECK_MESSAGE(ran.code == 0, ran.err);
  for (const char* id :
       {"lifecycle.failed-create", "exec.streaming", "declared.memory-limit", "workflow.episode"}) {
    CHECK_MESSAGE(has(passed, id), std::string(id));
  }
  CHECK(objects().empty());
}

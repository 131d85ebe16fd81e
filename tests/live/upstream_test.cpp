// How wfcore reaches a live model's server, and what it makes of that server's errors.

#include "endpoints/model/live/probe.hpp"
#include "endpoints/model/live/proxy.hpp"
#include "endpoints/model/live/upstream_call.hpp"
#include "live/live_project.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

/// tests/live/responses_agent.py as the harness `mine`.
std::string responses_agent(const std::string& mode) {
  return fmt::format("[harness.mine]\nplugin = 'command'\nfolder = '{}'\n"
                     "constraints.model_apis = ['openai-responses']\n"
                     "argv = ['python3', '-B', '{{folder}}/responses_agent.py', '{}']\n",
                     (source_dir() / "tests/live").string(), mode);
}

} // namespace

TEST_CASE("a retry follows the server's headers, and outlasts a limit per minute") {
  const auto pause = [](const FailedAttempt& failed, int attempt = 1) {
    return pause_before_retry(failed, attempt, 0ms).value_or(-1ms).count();
  };
  CHECK(pause({503}) == 500);
  CHECK(pause({503}, 4) == -1);
  CHECK(pause({429, "90"}) == 90000);
  CHECK(pause({429, "121"}) == -1);
  CHECK(pause({429, "nan"}) == 500);
  CHECK(pause({.status = 429, .retry_after = "9", .retry_after_ms = "250"}) == 250);
  CHECK(pause({.status = 500, .x_should_retry = "false"}) == -1);
  CHECK(pause({.status = 400, .x_should_retry = "true"}) == 500);
  CHECK(pause({400}) == -1);
  const std::time_t soon = std::time(nullptr) + 100;
  std::array<char, 64> date{};
  std::tm parts{};
  REQUIRE(std::strftime(date.data(), date.size(), "%a, %d %b %Y %T GMT", gmtime_r(&soon, &parts)));
  CHECK(pause({429, date.data()}) > 90000);

  Milliseconds waited = 0ms;
  for (int attempt = 1; const auto next = pause_before_retry({429}, attempt, waited); ++attempt) {
    waited += *next;
  }
  CHECK(waited == 63500ms);
}

TEST_CASE("the proxy variables choose a proxy, but not for the loopback or a host in no_proxy") {
  const auto proxy = [](const char* url, const StringMap& variables) {
    const auto found = proxy_for(parse_url(url).value(), [&](const char* name) {
      return variables.contains(name) ? variables.at(name).c_str() : nullptr;
    });
    return found ? found->host : "";
  };
  CHECK(proxy("https://a.test", {{"HTTPS_PROXY", "p:1"}, {"all_proxy", "q:1"}}) == "p");
  CHECK(proxy("http://a.test", {{"HTTPS_PROXY", "p:1"}, {"all_proxy", "q:1"}}) == "q");
  CHECK(proxy("http://127.0.0.1", {{"http_proxy", "p:1"}}) == "");
  CHECK(proxy("http://b.a.test", {{"http_proxy", "p:1"}, {"NO_PROXY", "x, .A.test"}}) == "");
  CHECK(proxy("http://ba.test", {{"http_proxy", "p:1"}, {"no_proxy", "a.test,"}}) == "p");
  CHECK_CONTAINS(error_of([&] {
                   proxy("http://a.test", {{"all_proxy", "socks5://p:1"}});
                 }).what(),
                 "all_proxy does not name an http:// proxy");
}

TEST_CASE("a model is reached through a proxy, whose password its server never sees") {
  const TempDir folder;
  const std::string pem = self_signed_pem(folder, "DNS:model.invalid");
  LiveProject project(pem, true);
  const std::string proxy = "http://me:pw@127.0.0.1:" + read_file(project.mock / "port");
  project.wrapper.insert(project.wrapper.end(), {"http_proxy=" + proxy, "https_proxy=" + proxy,
                                                 "no_proxy=", "SSL_CERT_FILE=" + pem});
  for (const std::string scheme : {"http", "https"}) {
    project.url = scheme + "://model.invalid/v1";
    project.use("solve");
    check_passed(project.run().only());
    CHECK(contains(read_file(project.mock / "headers"), "bWU6cHc=") == (scheme == "http"));
  }
  project.wrapper.push_back("https_proxy=127.0.0.1:" + read_file(project.mock / "port"));
  check_error(project.run().only(), "answered 407");
}

TEST_CASE("tools that the API itself runs reach a live model only if the matrix allows them") {
  const StringMap bodies{
      {"anthropic-messages", R"({"tools": [{"type": "web_search_20250305"}, {"name": "mine"}],
                                 "mcp_servers": [{"name": "search"}]})"},
      {"openai-chat", R"({"tools": [{"function": {"name": "mine"}}], "web_search_options": {}})"},
      {"openai-responses",
       R"({"tools": [{"type": "function", "name": "mine"}, {"type": "web_search"}],
        "input": [{"type": "additional_tools", "tools": [{"type": "file_search"}]}]})"},
      {"gemini",
       R"({"tools": [{"google_search": {}}, {"functionDeclarations": {"name": "mine"}}]})"}};
  for (const auto& [id, body] : bodies) {
    httplib::Request request;
    request.body = body;
    for (const bool allowed : {false, true}) {
      const LiveModel model{.url = "http://127.0.0.1/v1", .model = "m", .hosted_tools = allowed};
      const std::string sent = upstream_request(model, *find_model_api(id), {}, request).body;
      CHECK_CONTAINS(sent, "mine");
      CHECK_MESSAGE(contains(sent, "search") == allowed, sent);
    }
  }
}

TEST_CASE("an Azure deployment gets the URL's query, and the key in its own header") {
  LiveProject project;
  project.url += "?api-version=2024-10-21";
  project.use("solve", "key_header = 'api-key'");
  check_passed(project.run().only());
  CHECK(!contains(read_file(project.mock / "headers"), "Bearer"));
}

TEST_CASE("a rate limit and one error inside a stream cost no reward") {
  for (const char* mode : {"limited", "fails-once"}) {
    LiveProject project;
    project.use(mode);
    const Ran ran = project.run();
    check_passed(ran.only());
    CHECK(number_at(ran.only(), "reward") == 1);
  }
}

TEST_CASE(
    "an error late in a stream goes to the harness, and is the model's unless it asks again") {
  LiveProject retrying;
  retrying.harnesses = "'mine'";
  retrying.use("fails-late", responses_agent("retries"));
  check_passed(retrying.run().only());

  LiveProject giving_up;
  giving_up.harnesses = "'mine'";
  giving_up.use("fails-late", responses_agent("previous"));
  check_error(giving_up.run().only(), "failed in mid-answer: no: [key]");
}

TEST_CASE("a refusal reaches the harness with its code and param") {
  LiveProject project;
  project.use("too-long");
  const Ran ran = project.run();
  CHECK(text_at(ran.only(), "status") == "fail");
  CHECK_CONTAINS(ran.evidence(ran.only(), "harness.stderr"),
                 R"("code":"context_length_exceeded","param":"messages")");
}

TEST_CASE("a harness may leave its history to the Responses API, scripted or live") {
  LiveProject project;
  project.harnesses = "'mine'";
  for (const char* mode : {"previous", "conversation", "references", "compacts"}) {
    CAPTURE(std::string(mode));
    project.matrix("'bubblewrap'", "'mine'", "'toy'", responses_agent(mode));
    const Ran scripted = project.run();
    check_passed(scripted.only());
    CHECK(number_at(scripted.only(), "reward") == 1);
    project.use("solve", responses_agent(mode));
    const Ran live = project.run();
    check_passed(live.only());
    CHECK(number_at(live.only(), "reward") == 1);
  }
  CHECK_CONTAINS(read_file(project.mock / "requests"), "/v1/responses/compact");
}

TEST_CASE("the probe tells a server that cannot call tools from one that can, in every API") {
  const LiveProject project;
  for (const ModelApi& api : model_apis()) {
    CAPTURE(std::string(api.id));
    const auto probe = [&](const char* mode) {
      return probe_live_model({.name = "real", .url = project.url, .model = mode, .key = mock_key},
                              api);
    };
    CHECK_FALSE(probe("solve"));
    const Problem silent = probe("no-tool-parser").value();
    CHECK(silent.code == "model-makes-no-calls");
    CHECK(silent.culprit == CulpritKind::model);
    CHECK_CONTAINS(silent.reason, "made none, and said \"My key is [key].\"");
    CHECK(probe("401").value().code == "model-probe-failed");

    json::object asked =
        api.request_call({{.name = "f"}, "", parse_json(R"({"type": "object", "properties": {}})")},
                         "Call.", true)
            .as_object();
    api.address_to("m", {}, asked);
    CHECK(api.decode(asked).breaches.empty());
  }
}

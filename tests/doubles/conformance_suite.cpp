// The official MCP conformance suite as a harness, so that it meets an episode's real endpoint.

#include <wfcore/harness.hpp>

namespace {

/// The suite has no option for a token.
constexpr const char* add_token = R"(
const plain = globalThis.fetch;
globalThis.fetch = (url, options = {}) => {
  const headers = new Headers(options.headers);
  headers.set("Authorization", `Bearer ${process.env.TOKEN}`);
  return plain(url, {...options, headers});
};
import http from "node:http";
const request = http.request;
http.request = (...given) => request(...given).setHeader("Authorization", `Bearer ${process.env.TOKEN}`);
)";

constexpr const char* run_each = R"(
for scenario; do
  if "$SUITE" server --url "$URL" --scenario "$scenario" ${REVISION:+--spec-version "$REVISION"} >&2; then echo "$scenario"; fi
done
)";

class ConformanceSuite : public wf::Harness {
public:
  static wf::Manifest manifest() {
    return {"conformance-suite", "1", "Prints the scenarios that pass",
            wf::Object{wf::required_setting("scenarios", "strings", ""),
                       wf::required_setting("release", "string", ""),
                       wf::setting("revision", "string", "")}};
  }

  explicit ConformanceSuite(const wf::Config& config)
      : scenarios_(config.settings["scenarios"].strings()),
        release_(config.settings["release"].string()),
        revision_(config.settings["revision"].string_or()) {}

  std::optional<wf::Package> package() const override {
    return wf::Package{"npm", "@modelcontextprotocol/conformance", release_, "conformance", "22"};
  }

  wf::Json constraints() const override { return wf::Object{{"mcp", wf::Strings{"http"}}}; }

  wf::Launch launch(const wf::Turn& turn) const override {
    wf::Strings argv{"sh", "-c", run_each, "sh"};
    argv.insert(argv.end(), scenarios_.begin(), scenarios_.end());
    return {.argv = argv,
            .env = {{"SUITE", turn.program.back()},
                    {"URL", turn.mcp_servers.at(0).url},
                    {"TOKEN", turn.token},
                    {"REVISION", revision_},
                    {"NODE_OPTIONS", "--import=" + turn.home + "/token.mjs"}},
            .files = {{"token.mjs", add_token}}};
  }

private:
  wf::Strings scenarios_;
  std::string release_;
  std::string revision_;
};

} // namespace

WF_PLUGIN(ConformanceSuite)

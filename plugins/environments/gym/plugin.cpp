#include "catalog.hpp"
#include "verification.hpp"

namespace gym {
namespace {

/// For requests that do no work, so that a stuck server holds up neither planning nor cleanup.
constexpr std::chrono::seconds quick_limit{10};

/// One session on the server, closed with this object.
class GymEpisode : public wf::Episode {
public:
  GymEpisode(Connection server, std::chrono::seconds limit, const wf::Task& task,
             std::string server_name)
      : server_(std::move(server)), limit_(limit), row_(task.data["row"].string()),
        server_name_(std::move(server_name)) {}

  /// A server that keeps nothing under the cookie answers 404 or 422, which is no fault.
  ~GymEpisode() override {
    try {
      wf::log("/close_session answered " +
              server_.post("/close_session", "{}", quick_limit).summary());
    } catch (const std::exception& failure) {
      wf::log(failure.what());
    }
  }

  /// Apart from the constructor, so that a session that was half seeded is closed too.
  void seed() {
    const Reply reply = server_.post("/seed_session", row_, limit_);
    if (!reply.ok()) {
      throw wf::Error::broken("/seed_session answered " + reply.summary(),
                              "read the server's log, and check that `url` is the resources "
                              "server for these rows");
    }
    if (const wf::Json name = reply.json()["mcp"]["server_name"]; name.is_string()) {
      server_name_ = name.string();
    }
  }

  wf::ToolResult call(const std::string& tool, const wf::Json& arguments) override {
    if (!is_tool_route(tool)) {
      return {.text = "there is no such tool", .is_error = true, .status = 404};
    }
    const Reply reply = server_.post("/" + tool, arguments.dump(), limit_);
    wf::ToolResult result{reply.body, !reply.ok(), {}, reply.status >= 400 ? reply.status : 0};
    if (reply.status >= 500) {
      // Gym answers with the exception, which is for the author and not for the agent.
      wf::log("/" + tool + " answered " + reply.summary());
      result.text = "the tool failed with HTTP " + std::to_string(reply.status);
    }
    calls_.push_back({tool, arguments, result.text});
    return result;
  }

  wf::Verdict verify(const wf::Array& ledger) override { return verify_with(ledger, ""); }

  wf::Verdict verify_with(const wf::Array& ledger, const std::string& answer) override {
    take_shown_names(ledger, calls_);
    const double reward = reward_of(
        server_.post("/verify", verify_request(row_, calls_, server_name_, answer), limit_));
    // The server never shows its state, so the reward is all that episodes can be compared by.
    return {reward, reward, reward < 1 ? explain_shortfall(calls_) : ""};
  }

private:
  Connection server_;
  std::chrono::seconds limit_;
  std::string row_;

  std::string server_name_;
  std::vector<Call> calls_;
};

class Gym : public wf::Environment {
public:
  static wf::Manifest manifest() {
    return {"gym", WFCORE_VERSION, "A running NeMo Gym resources server and its task rows",
            wf::Object{
                wf::required_setting("url", "string", "The resources server, as http://HOST:PORT"),
                wf::required_setting("tasks_file", "path", "Its task rows, as JSONL"),
                wf::setting("server_name", "string", "The MCP server name for harnesses", "gym"),
                wf::setting("shown_names", "boolean",
                            "Send /verify the tool names as the model saw them", false),
                wf::setting("request_seconds", "integer", "How long to wait for a reply", 60)}};
  }

  explicit Gym(const wf::Config& config)
      : settings_(config.settings), server_(settings_["url"].string()),
        limit_(settings_["request_seconds"].integer()) {
    if (limit_ < std::chrono::seconds(1) || limit_ > std::chrono::hours(24)) {
      throw wf::Error::bad_setting("request_seconds", "request_seconds must be from 1 to 86400");
    }
    if (settings_["server_name"].string().empty()) {
      throw wf::Error::bad_setting("server_name", "server_name must not be empty");
    }
  }

  wf::Json constraints() const override {
    wf::Json declared = wf::Object{{"shown_names", settings_["shown_names"]},
                                   {"evaluator_names", wf::Strings{"NeMo Gym", "nemo_gym"}}};
    if (settings_["shown_names"].boolean()) {
      declared.set("exposures", wf::Strings{"tools"}); // on the others, no harness names a tool
    }
    return declared;
  }

  /// Gym does not tell its version. A 404 will do, since a server need not have this route.
  std::string probe() override {
    if (const Reply reply = Connection(server_).get("/health", quick_limit); reply.status >= 500) {
      throw wf::Error::broken("/health answered " + reply.summary(),
                              "read the server's log, and start it again");
    }
    return {};
  }

  wf::Catalog catalog() override {
    const std::string& tasks_file = settings_["tasks_file"].string();
    wf::Catalog offered = read_catalog(tasks_file);
    offered.server = settings_["server_name"].string();
    if (offered.tools.empty()) {
      offered.tools = listed_tools(server_, quick_limit);
    }
    // Such rows are scored by the model's text, which an environment is not given.
    if (offered.tools.empty()) {
      throw wf::Error::bad_input(tasks_file +
                                 ":1: no row has responses_create_params.tools, and the server "
                                 "lists none; add them, or set its expose_tools_over_mcp");
    }
    return offered;
  }

  std::unique_ptr<wf::Episode> open(const wf::Task& task, wf::Sandbox /*sandbox*/) override {
    auto episode =
        std::make_unique<GymEpisode>(server_, limit_, task, settings_["server_name"].string());
    episode->seed();
    return episode;
  }

private:
  wf::Json settings_;
  Connection server_; ///< Only ever copied, so that it has no cookie.
  std::chrono::seconds limit_;
};

} // namespace
} // namespace gym

WF_PLUGIN(gym::Gym)

// Does what Gym's gymnasium_agent does, with a harness between the server and the model.

#include "common/lenient.hpp"
#include "common/text.hpp"
#include "row.hpp"
#include "session.hpp"
#include "verification.hpp"

namespace gym {
namespace {

class SteppedEpisode : public wf::Episode {
public:
  explicit SteppedEpisode(Session session) : session_(std::move(session)) {
    const Reply reply = session_.post("/reset", session_.row);
    if (reply.status == 404) {
      throw seed_failure("/seed_session answered HTTP 404, and /reset", reply);
    }
    if (!reply.ok()) {
      throw seed_failure("/reset", reply);
    }
    reset_ = reply.json();
  }

  ~SteppedEpisode() override {
    if (common::is_true(reset_["info"]["supports_explicit_close"])) {
      session_.close("/close", "{}");
    }
  }

  std::optional<std::string> opening() override { return common::text_of(reset_["observation"]); }

  wf::ToolResult call(const std::string& tool, const wf::Json& arguments) override {
    wf::Strings parts;
    if (!is_over_) {
      const wf::Json& reply =
          step(call_item("call_" + std::to_string(steps_.size()), tool, arguments));
      for (const wf::Json& result : common::items_of(reply["info"]["tool_outputs"])) {
        parts.push_back(common::text_of(result["output"]));
      }
      parts.push_back(common::text_of(reply["observation"]));
    }
    parts.emplace_back(is_over_ ? "The task is over. Make no more calls." : "");
    std::erase(parts, "");
    return {common::join(parts, "\n\n")};
  }

  std::optional<std::string> follow_up(const std::string& answer) override {
    has_answered_ = true;
    if (is_over_) {
      return std::nullopt;
    }
    const std::string observation =
        common::text_of(step(text_item("msg_0", answer))["observation"]);
    if (is_over_) {
      return std::nullopt;
    }
    // Gym would ask the model again with nothing new, but a harness needs a text.
    return common::trim(observation).empty() ? "Go on." : observation;
  }

  wf::Verdict verify(const wf::Array& ledger) override { return verify_with(ledger, ""); }

  wf::Verdict verify_with(const wf::Array& /*ledger*/, const std::string& answer) override {
    if (!has_answered_ && !answer.empty()) {
      follow_up(answer);
    }
    return {.reward = reward_,
            .state = reward_,
            .detail = is_over_ ? "" : "the server had not ended the task",
            .report = wf::Object{{"reset", reset_}, {"steps", steps_}}};
  }

private:
  const wf::Json& step(const wf::Json& action) {
    wf::Object more{{"response", response_of(wf::Array{action})}};
    if (common::is_true(reset_["info"]["supports_step_idempotency"])) {
      more.push_back({"_ng_step_request_id", fresh_id()});
    }
    const wf::Json& reply = steps_.emplace_back(
        scored_reply("/step", session_.post("/step", with_members(session_.row, more))));
    reward_ += reply["reward"].number();
    is_over_ = common::is_true(reply["terminated"]) || common::is_true(reply["truncated"]) ||
               steps_.size() == session_.max_steps;
    return reply;
  }

  Session session_;
  wf::Json reset_;
  wf::Array steps_;
  double reward_ = 0;
  bool is_over_ = false;
  bool has_answered_ = false;
};

} // namespace

std::unique_ptr<wf::Episode> open_stepped(Session session) {
  return std::make_unique<SteppedEpisode>(std::move(session));
}

} // namespace gym

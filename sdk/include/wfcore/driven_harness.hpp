#pragma once

// For an agent that takes its turns over a protocol, and not by being started once for each.

#include <wfcore/harness.hpp>

namespace wf {

/// The running program. Its streams end when it does, which is at the deadline at the latest.
class Agent {
public:
  explicit Agent(const wf_agent* handle) : handle_(handle) {}

  /// A blocking socket to its stdin and stdout, which the caller closes. Call this only once.
  int stdio() const { return connect(0); }
  /// A socket to this port inside the sandbox. Waits until something listens there.
  int connect(int port) const {
    if (handle_ == nullptr) {
      throw Error::broken("a deployed agent has no program to connect to");
    }
    int socket = -1;
    std::string error;
    detail::throw_unless_ok(handle_->connect(handle_, port, &socket, detail::sink_into(error)),
                            error);
    return socket;
  }

  /// Whether this turn's prompt has reached the model. Always false for a deployed agent.
  bool model_asked() const { return handle_ != nullptr && handle_->model_asked(handle_) != 0; }

  /// For a wf::ServingHarness. See `call` and `verify` of wf_agent in abi.h.
  Json call(const std::string& tool, const Json& arguments) const {
    return ask(&wf_agent::call, Object{{"tool", tool}, {"arguments", arguments}});
  }
  double verify(const Json& submission) const {
    return ask(&wf_agent::verify, submission)["reward"].number();
  }

private:
  Json ask(decltype(wf_agent::call) wf_agent::*service, const Json& request) const {
    if (handle_ == nullptr || !WF_HAS_FIELD(wf_agent, handle_, verify)) {
      throw Error::unsupported();
    }
    std::string reply;
    detail::throw_unless_ok(
        (handle_->*service)(handle_, detail::bytes(request.dump()), detail::sink_into(reply)),
        reply);
    return parse_json(reply);
  }

  const wf_agent* handle_;
};

/// One turn to drive. `previous` is the `state` of the conversation's last turn, which another
/// program may have taken.
struct DrivenTurn : Turn {
  Agent agent;
  std::chrono::milliseconds timeout; ///< What is left until the deadline.
  /// For a wf::ServingHarness: the tools as a catalog has them, and the task's {id, data}.
  Json tools{};
  Json task{};
};

struct Driven {
  std::string state{}; ///< What the conversation's next turn needs, such as a session's id.
  std::string log{};   ///< For the evidence.
  Json record{};       ///< As Harness::record gives it.
  std::string fault{}; ///< What the plugin made fail on purpose, as in "the seed failed".
};

/// An item of the checklist's protocol tier.
struct ProtocolCheck {
  std::string id; ///< "protocol.NAME".
  std::string rule;
  /// What the model does with the turn's prompt: it "answers", "calls" the shell (or without one an
  /// MCP tool) and then answers, or "hangs" until the request is dropped.
  std::string model = "answers";
};

/// `launch` sets Launch::drive. With the feature "deployed" nothing is launched, the agent has its
/// own model, and only the protocol's items run.
class DrivenHarness : public Harness {
public:
  /// Throws Error::refused if the agent does not end the turn with success.
  virtual Driven drive(const DrivenTurn& turn) = 0;

  virtual std::vector<ProtocolCheck> checks() const { return {}; }
  /// Passes by returning. Throws Error::refused to fail, and WF_UNSUPPORTED with a fix to skip.
  virtual void check(const std::string& /*id*/, const DrivenTurn& /*turn*/) {
    throw Error::unsupported();
  }

  Json describe() const override {
    Json description = Harness::describe();
    Json items = Array{};
    for (const ProtocolCheck& item : checks()) {
      items.push(Object{{"id", item.id}, {"rule", item.rule}, {"model", item.model}});
    }
    description.set("checks", items);
    return description;
  }

  template <class Class>
  static void attach_api(wf_plugin& plugin);
};

namespace detail::harness {

inline wf_status drive(void* self, const wf_call* call) noexcept {
  return answer(call, [self, call](const Json& request) -> Json {
    auto& harness = instance<DrivenHarness>(self);
    const DrivenTurn turn{turn_of(request), Agent(call->agent),
                          std::chrono::milliseconds(request["timeout_ms"].integer()),
                          request["tools"], request["task"]};
    if (!request["check"].is_null()) {
      harness.check(request["check"].string(), turn);
      return {};
    }
    const Driven taken = harness.drive(turn);
    return Object{{"state", taken.state},
                  {"log", taken.log},
                  {"record", taken.record},
                  {"fault", taken.fault}};
  });
}

inline constexpr wf_harness_api driven_api{sizeof(wf_harness_api), api.launch, api.phrase,
                                           api.judge_exit,         drive,      nullptr};

} // namespace detail::harness

template <class Class>
void DrivenHarness::attach_api(wf_plugin& plugin) {
  plugin.harness = &detail::harness::driven_api;
}

} // namespace wf

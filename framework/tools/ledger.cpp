#include "tools/ledger.hpp"

namespace wfcore {

json::value no_client(const json::value& message) {
  if (!text_at(message, "method").starts_with("notifications/")) {
    throw Error::refused("the client cannot be asked: it takes no event stream for this call");
  }
  return nullptr;
}

ToolResult Ledger::call(const std::string& tool, const json::value& arguments,
                        const ClientChannel& client) {
  const auto at = Clock::now();
  const std::lock_guard lock(mutex_);
  if (closed_ || arrivals_.size() >= max_calls) {
    count_refusal();
    throw closed_
        ? CallFailure(409, "the episode has ended")
        : CallFailure(429, fmt::format("an episode may make at most {} calls", max_calls));
  }
  Arrival& arrival = arrivals_.emplace_back(Arrival{tool, arguments, "", true, at});
  if (toolset_.find(tool) == nullptr) {
    count_refusal();
    arrival.result = "Unknown tool: " + tool;
    throw CallFailure(404, arrival.result);
  }
  try {
    ToolResult result = backend_(tool, arguments, client);
    arrival.result = result.text;
    arrival.is_error = result.is_error;
    return result;
  } catch (const Error& error) {
    const bool in_sandbox = dynamic_cast<const SandboxFailure*>(&error) != nullptr;
    if (!fault_) {
      fault_ =
          Error::broken(fmt::format("the {} failed in {}: {}",
                                    in_sandbox ? "sandbox" : "environment", tool, error.what()),
                        error.fix);
    }
    arrival.result = in_sandbox ? "the workspace could not be reached" : "internal error";
    throw CallFailure(in_sandbox ? 502 : 500, arrival.result);
  }
}

void Ledger::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
}

} // namespace wfcore

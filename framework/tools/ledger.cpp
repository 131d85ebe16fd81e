#include "tools/ledger.hpp"

namespace wfcore {

ToolResult Ledger::call(const std::string& tool, const json::value& arguments,
                        const ClientChannel& client) {
  const auto at = Clock::now();
  const std::lock_guard lock(mutex_);
  if (closed_) {
    throw Error::refused("the episode has ended");
  }
  if (arrivals_.size() >= max_calls) {
    throw Error::refused(fmt::format("an episode may make at most {} calls", max_calls));
  }
  Arrival& arrival = arrivals_.emplace_back(Arrival{tool, arguments, "", true, at});
  if (toolset_.find(tool) == nullptr) {
    arrival.result = "Unknown tool: " + tool;
    throw Error::bad_input(arrival.result);
  }
  try {
    ToolResult result = backend_(tool, arguments, client);
    arrival.result = result.text;
    arrival.is_error = result.is_error;
    return result;
  } catch (const Error& error) {
    if (!fault_) {
      fault_ = Error::broken(fmt::format("the environment failed in {}: {}", tool, error.what()),
                             error.fix);
    }
    arrival.result = "internal error";
    throw Error::broken(arrival.result);
  }
}

void Ledger::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
}

} // namespace wfcore

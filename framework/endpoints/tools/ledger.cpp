#include "endpoints/tools/ledger.hpp"

#include "base/json_shape.hpp"

namespace wfcore {

json::value no_client(const json::value& message) {
  if (!text_at(message, "method").starts_with("notifications/")) {
    throw Error::refused("the client cannot be asked: it takes no event stream for this call");
  }
  return nullptr;
}

std::optional<CallFailure> Ledger::admit(const std::string& tool, const json::value& arguments) {
  if (closed_) {
    return CallFailure(409, "the episode has ended");
  }
  if (arrivals_.size() >= max_calls) {
    return CallFailure(429, fmt::format("an episode may make at most {} calls", max_calls));
  }
  if (result_bytes_ >= max_result_bytes) {
    return CallFailure(
        429, fmt::format("an episode's results may have at most {} bytes", max_result_bytes));
  }
  const std::string text = dump(arguments);
  const JsonShape shape = shape_of(text);
  if (shape.depth > max_argument_depth) {
    return CallFailure(400, fmt::format("arguments may nest at most {} deep", max_argument_depth));
  }
  const std::size_t bytes = argument_bytes_ + tool.size() + text.size();
  if (bytes > max_argument_bytes || argument_values_ + shape.values > max_argument_values) {
    return CallFailure(429,
                       fmt::format("an episode's arguments may have at most {} bytes and {} values",
                                   max_argument_bytes, max_argument_values));
  }
  argument_bytes_ = bytes;
  argument_values_ += shape.values;
  return std::nullopt;
}

ToolResult Ledger::call(const std::string& tool, const json::value& arguments,
                        const ClientChannel& client) {
  const auto at = Clock::now();
  const std::lock_guard lock(mutex_);
  if (const auto refusal = admit(tool, arguments)) {
    count_refusal();
    throw CallFailure(*refusal);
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
    result_bytes_ += result.text.size();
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

#pragma once

#include "base/clock.hpp"
#include "base/error.hpp"
#include "domain/tool_traffic.hpp"

#include <atomic>
#include <functional>
#include <mutex>

namespace wfcore {

/// Sends {method, params} to the client that made a call; see wf_client in abi.h.
using ClientChannel = std::function<json::value(const json::value& message)>;

/// For a caller that takes no messages: notifications are dropped, and requests refused.
json::value no_client(const json::value& message);

/// Thrown by a backend whose call failed because the sandbox did.
struct SandboxFailure : Error {
  explicit SandboxFailure(const Error& cause) : Error(cause) {}
};

/// Why a call has no result. Its text is fit for the agent to see.
struct CallFailure : std::runtime_error {
  CallFailure(int status, const std::string& text)
      : std::runtime_error(text), http_status(status) {}
  int http_status;
};

/// The one door to the environment's tools, whatever the exposure. Calls pass one at a time.
class Ledger {
public:
  using Backend = std::function<ToolResult(const std::string& tool, const json::value& arguments,
                                           const ClientChannel& client)>;
  static constexpr std::size_t max_calls = 10000;
  /// Of all calls together, since each is kept and goes into the episode's result.
  static constexpr std::size_t max_argument_bytes = std::size_t{8} << 20;
  static constexpr std::size_t max_argument_values = 250000;
  static constexpr std::size_t max_result_bytes = std::size_t{32} << 20;
  /// A result wraps the arguments in more levels, and must still be readable.
  static constexpr std::size_t max_argument_depth = max_json_depth / 2;

  Ledger(Toolset toolset, Backend backend)
      : toolset_(std::move(toolset)), backend_(std::move(backend)) {}

  const Toolset& toolset() const { return toolset_; }

  /// Throws CallFailure: 404 for an unknown tool, which is recorded too; 400 for arguments that
  /// nest too deep; 409 once the ledger is closed, 429 once it is full; 500 if the environment
  /// fails, and 502 if the sandbox does.
  ToolResult call(const std::string& tool, const json::value& arguments,
                  const ClientChannel& client);

  /// For a call that a route turns away before it gets here.
  void count_refusal() { ++refusals_; }
  std::size_t refusals() const { return refusals_; }

  /// Waits for a call under way and refuses later ones. The two below may be read only after it.
  void close();
  const std::vector<Arrival>& arrivals() const { return arrivals_; }
  /// The first failure of the environment itself.
  const std::optional<Error>& fault() const { return fault_; }

private:
  /// Counts the call against the limits, or says why it is refused.
  std::optional<CallFailure> admit(const std::string& tool, const json::value& arguments);

  Toolset toolset_;
  Backend backend_;
  std::mutex mutex_;
  bool closed_ = false;
  std::atomic<std::size_t> refusals_ = 0;
  std::vector<Arrival> arrivals_;
  std::size_t argument_bytes_ = 0;
  std::size_t argument_values_ = 0;
  std::size_t result_bytes_ = 0;
  std::optional<Error> fault_;
};

} // namespace wfcore

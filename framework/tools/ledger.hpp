#pragma once

#include "plugin/catalog.hpp"
#include "support/clock.hpp"
#include "support/error.hpp"

#include <functional>
#include <mutex>

namespace wfcore {

struct ToolResult {
  std::string text;
  bool is_error = false;
  json::array content{}; ///< MCP content blocks; empty if the result is only text.
};

/// Sends {method, params} to the client that made a call; see wf_client in abi.h.
using ClientChannel = std::function<json::value(const json::value& message)>;

/// A call as it reached the environment.
struct Arrival {
  std::string tool;
  json::value arguments;
  std::string result;
  bool is_error = false;
  Clock::time_point at{};
};

/// The one door to the environment's tools, whatever the exposure. Calls pass one at a time.
class Ledger {
public:
  using Backend = std::function<ToolResult(const std::string& tool, const json::value& arguments,
                                           const ClientChannel& client)>;
  static constexpr std::size_t max_calls = 10000;

  Ledger(Toolset toolset, Backend backend)
      : toolset_(std::move(toolset)), backend_(std::move(backend)) {}

  const Toolset& toolset() const { return toolset_; }

  /// Throws Error::bad_input for an unknown tool, which is recorded too; Error::refused once the
  /// ledger is closed or full; and Error::broken, without the cause, if the environment fails.
  ToolResult call(const std::string& tool, const json::value& arguments,
                  const ClientChannel& client);

  /// Waits for a call under way and refuses later ones. The two below may be read only after it.
  void close();
  const std::vector<Arrival>& arrivals() const { return arrivals_; }
  /// The first failure of the environment itself.
  const std::optional<Error>& fault() const { return fault_; }

private:
  Toolset toolset_;
  Backend backend_;
  std::mutex mutex_;
  bool closed_ = false;
  std::vector<Arrival> arrivals_;
  std::optional<Error> fault_;
};

} // namespace wfcore

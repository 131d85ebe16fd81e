#pragma once

// The connection between a worker and the run's dispatcher. It lasts for one of the harness's
// requests, and carries lines of JSON:
//
//   worker       a Ticket
//   dispatcher   true, once no request that could be taken for this one is inside the gateway
//   dispatcher   an UpstreamRequest, as often as the gateway asks
//   worker       an UpstreamAnswer to each, but for strays

#include "base/clock.hpp"
#include "base/described.hpp"
#include "domain/conversation.hpp"
#include "domain/model_fault.hpp"
#include "support/fd.hpp"

#include <variant>

namespace wfcore {

/// How the dispatcher knows a request when it comes out of the gateway.
struct Ticket {
  std::string secret{};
  std::string key{};   ///< A text that one of its messages holds.
  bool marked = false; ///< The key is a mark that no other episode's request has.
  std::string text{};  ///< Of all its messages.
};
BOOST_DESCRIBE_STRUCT(Ticket, (), (secret, key, marked, text))

struct UpstreamRequest {
  std::string api{};
  ModelRequest request{};
  std::string body{};
  /// For a stray, which holds no ticket's key: the dispatcher's own answer. Every worker hears of
  /// it, and the one whose harness would get that answer knows that the request was its own.
  std::string stray_answer{};
};

using UpstreamAnswer = std::variant<ModelReply, ModelFailure>;

/// One thread may send while another receives.
class DispatcherLine {
public:
  explicit DispatcherLine(Fd socket) : socket_(std::move(socket)) {}

  /// These return false once the other end has gone.
  bool send(const json::value& message);
  bool send(const UpstreamRequest& request);
  bool send(const UpstreamAnswer& answer);

  /// Nothing at the deadline, or once the line has ended.
  std::optional<json::value> receive(Clock::time_point deadline = never);
  std::optional<UpstreamRequest> receive_request();
  std::optional<UpstreamAnswer> receive_answer();

  /// Whether either end has hung up, which it awaits until the deadline. It reads nothing.
  bool ended(Clock::time_point deadline) const;
  /// Any thread. What has arrived can still be received.
  void hang_up();

private:
  Fd socket_;
  std::string unread_;
};

/// The reply or the failure as JSON, for the line and for the evidence.
json::value to_json(const UpstreamAnswer& answer);

} // namespace wfcore

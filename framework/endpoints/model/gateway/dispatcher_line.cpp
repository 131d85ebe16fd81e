#include "endpoints/model/gateway/dispatcher_line.hpp"

#include <poll.h>

namespace wfcore {

// The parts of a conversation that cross the line.
BOOST_DESCRIBE_ENUM(ToolKind, function, freeform, search)
BOOST_DESCRIBE_ENUM(Role, system, user, assistant, tool)
BOOST_DESCRIBE_ENUM(RuleBreach::Subject, tools, history, other)
BOOST_DESCRIBE_STRUCT(ToolName, (), (space, name))
BOOST_DESCRIBE_STRUCT(ShownTool, (), (name, description, schema, kind, place))
BOOST_DESCRIBE_STRUCT(ToolCall, (), (id, name, arguments))
BOOST_DESCRIBE_STRUCT(Attachment, (), (media_type, data))
BOOST_DESCRIBE_STRUCT(Message, (), (role, text, calls, call_id, attachments, signatures, place))
BOOST_DESCRIBE_STRUCT(RuleBreach, (), (rule, message, subject, status, param, code))
BOOST_DESCRIBE_STRUCT(ReasoningRequest, (), (wanted, with_text, with_signature))
BOOST_DESCRIBE_STRUCT(ModelRequest, (),
                      (model, stream, tools, messages, breaches, forbids_tools, compacts,
                       reasoning))
BOOST_DESCRIBE_STRUCT(ModelReply, (), (text, calls, signatures, reasoning, text_after_calls))
BOOST_DESCRIBE_STRUCT(ModelFailure, (), (status, message, code, param))
BOOST_DESCRIBE_STRUCT(UpstreamRequest, (), (api, request, body, stray_answer))

json::value to_json(const UpstreamAnswer& answer) {
  return std::visit([](const auto& one) { return encode(one); }, answer);
}

bool DispatcherLine::send(const json::value& message) {
  const std::string line = dump(message) + "\n";
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL));
    if (count < 0) {
      return false;
    }
    rest.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

bool DispatcherLine::send(const UpstreamRequest& request) {
  return send(encode(request));
}

bool DispatcherLine::send(const UpstreamAnswer& answer) {
  return send(to_json(answer));
}

std::optional<json::value> DispatcherLine::receive(Clock::time_point deadline) {
  constexpr std::size_t longest_line = std::size_t{64} << 20;
  ReadBuffer buffer;
  std::size_t end = unread_.find('\n');
  while (end == std::string::npos) {
    pollfd event{socket_.get(), POLLIN, 0};
    if (buffer.ended() || unread_.size() > longest_line ||
        TEMP_FAILURE_RETRY(::poll(&event, 1, poll_timeout(deadline))) <= 0) {
      return std::nullopt;
    }
    const std::size_t searched = unread_.size();
    unread_ += buffer.read(socket_.get());
    end = unread_.find('\n', searched);
  }
  auto message = try_parse_json(std::string_view(unread_).substr(0, end));
  unread_.erase(0, end + 1);
  return message;
}

std::optional<UpstreamRequest> DispatcherLine::receive_request() {
  const auto message = receive();
  return message ? std::optional(decode<UpstreamRequest>(*message)) : std::nullopt;
}

std::optional<UpstreamAnswer> DispatcherLine::receive_answer() {
  const auto message = receive();
  if (!message) {
    return std::nullopt;
  }
  return integer_at(*message, "status") ? UpstreamAnswer(decode<ModelFailure>(*message))
                                        : UpstreamAnswer(decode<ModelReply>(*message));
}

bool DispatcherLine::ended(Clock::time_point deadline) const {
  pollfd event{socket_.get(), POLLRDHUP, 0};
  return TEMP_FAILURE_RETRY(::poll(&event, 1, poll_timeout(deadline))) != 0;
}

void DispatcherLine::hang_up() {
  ::shutdown(socket_.get(), SHUT_RDWR);
}

} // namespace wfcore

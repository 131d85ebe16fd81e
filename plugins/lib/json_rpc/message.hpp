#pragma once

// JSON-RPC 2.0 messages, whatever carries them.

#include "common/lenient.hpp"

#include <optional>

namespace json_rpc {

using wf::Json;

inline constexpr int parse_error = -32700;
inline constexpr int method_not_found = -32601;
inline constexpr int invalid_params = -32602;
inline constexpr int internal_error = -32603;

inline Json notification(const std::string& method, const Json& params) {
  return wf::Object{{"jsonrpc", "2.0"}, {"method", method}, {"params", params}};
}

inline Json request(std::int64_t id, const std::string& method, const Json& params) {
  return wf::Object{{"jsonrpc", "2.0"}, {"id", id}, {"method", method}, {"params", params}};
}

/// What a request comes to: a result, or else an error.
struct Outcome {
  Json result{};
  Json error{};

  static Outcome failure(int code, const std::string& message) {
    return {.error = wf::Object{{"code", code}, {"message", message}}};
  }
  bool failed() const { return error.is_object(); }
  bool failed_with(int code) const { return common::is_number(error["code"], code); }
  std::string error_text() const { return common::text_of(error["message"]); }
};

inline Json response(const Json& id, const Outcome& outcome) {
  return wf::Object{
      {"jsonrpc", "2.0"},
      {"id", id},
      {outcome.failed() ? "error" : "result", outcome.failed() ? outcome.error : outcome.result}};
}

/// A message from the other side.
class Message {
public:
  /// Nothing unless the text is a JSON-RPC 2.0 object.
  static std::optional<Message> parse(std::string_view text) {
    Message message;
    message.json_ = common::json_or_null(text);
    const bool is_rpc = common::text_of(message.json_["jsonrpc"]) == "2.0";
    return is_rpc ? std::optional(std::move(message)) : std::nullopt;
  }

  const Json& json() const { return json_; }
  /// Null for a notification, and for an error about a request that could not be read.
  const Json& id() const { return json_["id"]; }
  std::string method() const { return common::text_of(json_["method"]); }
  const Json& params() const { return json_["params"]; }
  Outcome outcome() const { return {json_["result"], json_["error"]}; }

  bool is_response() const { return !json_["method"].is_string(); }
  /// Whether it is an error that names no request.
  bool is_anonymous_error() const {
    return is_response() && id().is_null() && json_["error"].is_object();
  }
  /// For a channel that carries a single request, where an anonymous error can mean no other.
  bool answers(const Json& request_id) const {
    return is_anonymous_error() || (is_response() && id().dump() == request_id.dump());
  }

private:
  Json json_;
};

/// Cuts a byte stream into lines, each of which is one message.
class LineBuffer {
public:
  void feed(std::string_view bytes) { unread_ += bytes; }

  /// Nothing until a whole line has arrived.
  std::optional<std::string> next() {
    const std::size_t end = unread_.find('\n', searched_);
    searched_ = end == std::string::npos ? unread_.size() : 0;
    if (end == std::string::npos) {
      return std::nullopt;
    }
    std::string line = unread_.substr(0, end);
    unread_.erase(0, end + 1);
    return line;
  }

  /// The bytes that next() has not returned yet, for callers that bound them.
  std::size_t held() const { return unread_.size(); }

private:
  std::string unread_;
  std::size_t searched_ = 0;
};

} // namespace json_rpc

#pragma once

// Reads a real model's answer, plain or streamed, in any of the APIs. Pure.

#include "domain/result.hpp"
#include "endpoints/model/codecs/api.hpp"

namespace wfcore {

/// An answer, as far as it has come.
struct Reading {
  ModelReply reply{};
  std::optional<TokenCount> tokens{}; ///< Nothing if the server gave no count.
  std::optional<std::string> error{}; ///< One that came with status 200.
  bool whole = false;                 ///< The model has said why it stopped.
  bool closed = false;                ///< The stream's last event has come. Gemini marks none.
};

Reading read_plain_reply(const ModelApi& api, const json::value& body);

class StreamReader {
public:
  explicit StreamReader(const ModelApi& api) : api_(api) {}

  /// Takes the data of one server-sent event.
  void add(std::string_view data);
  Reading reading() const;
  bool ended() const { return reading_.closed || reading_.error; }

private:
  struct PartialCall {
    ToolCall call;
    std::string arguments;
  };

  void add_anthropic(const json::value& event);
  void add_responses(const json::value& event);
  void add_chat(const json::value& chunk);
  void add_gemini(const json::value& chunk);

  const ModelApi& api_;
  Reading reading_;
  std::map<std::int64_t, PartialCall> calls_;
};

/// Removes the first whole event from `buffer`, with the blank line that ends it.
std::optional<std::string> take_event(std::string& buffer);
/// An event's data lines, joined.
std::string event_data(std::string_view event);

/// What an error's body says, however the server words it.
std::string error_message(const json::value& body);

} // namespace wfcore

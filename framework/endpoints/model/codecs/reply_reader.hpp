#pragma once

// Reads a real model's answer, plain or streamed, in any of the APIs. Pure.

#include "domain/result.hpp"
#include "endpoints/model/codecs/api.hpp"

namespace wfcore {

/// An answer, as far as it has come.
struct Reading {
  ModelReply reply{};
  std::optional<TokenCount> tokens{}; ///< Nothing if the server gave no count.
  json::value error{};                ///< The body or event of one that came with status 200.
  bool whole = false;                 ///< The model has said why it stopped.
  bool closed = false;                ///< The stream's last event has come. Gemini marks none.
  bool hit_limit = false;             ///< It stopped because its output tokens ran out.
  json::object to_store{};            ///< For ModelRequest::keep_answer.
};

/// What a codec keeps between the events of a stream.
struct StreamState {
  struct PartialCall {
    ToolCall call;
    std::string arguments;
  };

  Reading reading;
  std::map<std::int64_t, PartialCall> calls{}; ///< By their index in the stream.
  bool only_usage = false; ///< The last event had token counts alone, which come only on request.
};

Reading read_plain_reply(const ModelApi& api, const json::value& body);

class StreamReader {
public:
  explicit StreamReader(const ModelApi& api) : api_(api) {}

  /// Takes the data of one server-sent event.
  void add(std::string_view data);
  Reading reading() const;
  bool failed() const { return !state_.reading.error.is_null(); }
  bool ended() const { return state_.reading.closed || failed(); }
  bool last_was_only_usage() const { return state_.only_usage; }

private:
  const ModelApi& api_;
  StreamState state_;
};

/// What an error's body says, however the server words it.
std::string error_message(const json::value& body);

namespace codec {

/// Empty text stands for no arguments.
json::value answer_arguments(const std::string& text);
/// The counts are the sums of these members of `usage`. In a stream they are running totals.
void read_usage(const json::value& usage, const Strings& input, const Strings& output,
                Reading& reading);
/// The first item of the array at `key`, or null.
const json::value& first_at(const json::value& object, std::string_view key);
/// Adds to the reply's reasoning. An empty signature is none.
void note_reasoning(const std::string& text, const std::string& signature, ModelReply& reply);

} // namespace codec
} // namespace wfcore

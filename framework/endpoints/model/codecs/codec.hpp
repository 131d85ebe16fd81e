#pragma once

// What the codecs share. Everything else reaches them through api.hpp.
//
// No codec checks that each call has its result, though the real APIs do: the tool-call seam
// reports a lost result, and says more than a refusal could.

#include "endpoints/model/codecs/api.hpp"

namespace wfcore::codec {

ModelApi anthropic_messages();
ModelApi openai_responses();
ModelApi openai_chat();
ModelApi gemini();

/// A value in a request, with its place for refusals. Its readers refuse a wrong type, and take
/// null as absent.
class Part {
public:
  explicit Part(const json::value& value, std::string where = {})
      : value_(&value), where_(std::move(where)) {}

  const json::value& value() const { return *value_; }
  bool absent() const { return value_->is_null(); }
  /// Throws Error::bad_input, as in "tools[2].name: CAUSE".
  [[noreturn]] void refuse(std::string_view cause) const;

  /// Refuses unless this is an object.
  Part operator[](std::string_view key) const;
  /// Refuses if this is absent.
  Part required() const;
  std::string text() const;
  bool flag() const;
  std::vector<Part> items() const;

private:
  const json::value* value_;
  std::string where_;
};

/// The model's name and whether to stream, for the APIs that have them in the body.
ModelRequest start_request(const Part& body);
/// The items of `messages`, of which there must be one.
std::vector<Part> messages_of(const Part& body);
/// "system" or "developer", "user", "assistant".
Role speaker(const Part& role);
/// A string, or the text of a list of blocks. Images and the like are left out.
std::string content_text(const Part& content);
void append_line(std::string& text, std::string_view line);

/// ToolCall::arguments from their text on the wire, and back.
json::value parse_arguments(const std::string& text);
std::string arguments_text(const ToolCall& call);
/// ToolKind::function for a tool that the request did not show.
ToolKind kind_of(const ModelRequest& request, const ToolCall& call);

/// Estimated, since harnesses use the counts to decide when to compact.
struct Usage {
  std::size_t input;
  std::size_t output;
};
Usage usage_of(const ModelRequest& request, const ModelReply& reply);

std::string fresh_id(std::string_view prefix);
std::int64_t unix_time();

/// Text in the pieces of a stream, cut between characters. Most texts give several, so that a
/// harness's code for joining them runs.
Strings stream_pieces(const std::string& text);
/// A server-sent event that is named after its data's "type".
std::string named_event(const json::object& data);

json::value openai_error(int status, std::string_view message);

} // namespace wfcore::codec

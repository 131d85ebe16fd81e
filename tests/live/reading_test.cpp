#include "endpoints/model/live/live_conversation.hpp"
#include "kit/kit.hpp"
#include "support/event_stream.hpp"

using namespace wfcore;

namespace {

const ToolCall first{
    "call_1", {"", "first"}, json::object{{"text", "a \"long\" line\n日本語 and more"}}};
const ToolCall second{"call_2", {"", "second"}, json::object()};

Reading whole(ModelReply reply) {
  return {.reply = std::move(reply), .whole = true};
}

} // namespace

TEST_CASE("an answer reads the same plain and streamed, a byte at a time, in every API") {
  const ModelRequest request{.model = "m", .stream_usage = true};
  const ModelReply reply{"Let me look at both of them.", {first, second}, {"c2ln"}, "Hm."};
  for (const ModelApi& api : model_apis()) {
    StreamReader reader(api);
    EventStreamParser parser;
    for (const char byte : api.encode_events(request, reply)) {
      CHECK(!reader.ended());
      parser.feed(byte == '\n' ? std::string("\r\n") : std::string(1, byte));
      if (const auto event = parser.next()) {
        reader.add(event->data);
      }
    }
    for (const Reading& read :
         {reader.reading(), read_plain_reply(api, api.encode(request, reply))}) {
      CHECK(read.whole);
      CHECK(read.reply.signatures == (api.id == "openai-chat" ? Strings() : reply.signatures));
      CHECK(read.reply.text == reply.text);
      CHECK(read.tokens.value_or(TokenCount()).output > 1);
      REQUIRE(read.reply.calls.size() == 2);
      CHECK(read.reply.calls[0].arguments == first.arguments);
      CHECK(read.reply.calls[1].arguments == second.arguments);
      CHECK(read.reply.calls[1].id == second.id);
    }
  }
}

TEST_CASE("a live conversation survives a title, a nudge, a retry and rewritten ids") {
  const ModelApi& api = *find_model_api("openai-chat");
  LiveConversation conversation({.prompt = "Do it.", .toolset = {"toy", {{"first", "One.", {}}}}},
                                10);
  const auto exchange = [&](const ModelRequest& request, const ModelReply& reply) {
    conversation.answered(conversation.begin(api, request), request, whole(reply));
  };
  const Transcript& transcript = conversation.transcript();
  ModelRequest request{.messages = {{Role::user, "Give a title to: Do it."}}};
  exchange(request, {"A title"});
  CHECK(!transcript.finished());

  request.tools = {{first.name, "One.", {}}};
  exchange(request, {"I will."});
  CHECK(transcript.finished());
  request.messages.push_back({Role::user, "Go on."});
  exchange(request, {"", {second}});
  CHECK(!transcript.finished());
  exchange(request, {"", {first}});

  request.messages.push_back({Role::assistant, "", {{"renamed", first.name, first.arguments}}});
  request.messages.push_back({Role::tool, "the result", {}, "renamed"});
  exchange(request, {"Done."});
  CHECK(transcript.finished());
  REQUIRE(transcript.calls.size() == 1);
  CHECK(transcript.calls[0].intent.has_value());
  CHECK(transcript.calls[0].answer.value_or("") == "the result");
}

#include "endpoints/model/gateway/gateway_call.hpp"

#include "base/text.hpp"
#include "endpoints/http/server.hpp"
#include "endpoints/model/live/redaction.hpp"
#include "endpoints/model/live/upstream_call.hpp"
#include "endpoints/model/sending.hpp"
#include "judge/text_search.hpp"
#include "support/event_stream.hpp"

#include <boost/algorithm/string/predicate.hpp>

namespace wfcore {
namespace {

/// Those that hold the episode's token, or belong to the connection.
bool is_own_header(std::string_view name) {
  return has({"authorization", "x-api-key", "x-goog-api-key", "api-key", "host", "connection",
              "keep-alive", "content-length", "transfer-encoding", "accept-encoding", "expect",
              "te", "upgrade", "http2-settings"},
             lower_case(name));
}

bool mark_text_in(json::value& value, bool is_text, std::string_view key, const std::string& mark) {
  if (json::string* text = value.if_string()) {
    const bool fits = is_text && carries_text(*text, key);
    text->append(fits ? "\n\n" + mark : "");
    return fits;
  }
  if (json::array* items = value.if_array()) {
    return std::ranges::any_of(
        *items, [&](json::value& item) { return mark_text_in(item, false, key, mark); });
  }
  return value.is_object() && std::ranges::any_of(value.get_object(), [&](auto& member) {
           const bool holds_text = has({"content", "text", "input"}, member.key());
           return (holds_text || has({"messages", "contents", "parts"}, member.key())) &&
                  mark_text_in(member.value(), holds_text, key, mark);
         });
}

/// Reads the body's next piece. Empty at its end.
std::string next_piece(http::Call& call, std::size_t& received) {
  std::string piece = call.read();
  received += piece.size();
  if (received > UpstreamCall::max_reply_bytes) {
    throw http::Failure(http::Failure::Kind::malformed, "the answer is too large");
  }
  return piece;
}

void read_events(http::Call& call, StreamReader& reader, const std::string& key,
                 GatewayAnswer& answer) {
  EventStreamParser parser;
  std::size_t received = 0;
  for (bool dry = false; !dry && !reader.ended();) {
    const std::string piece = next_piece(call, received);
    dry = piece.empty();
    parser.feed(dry && parser.held() > 0 ? "\n\n" : piece);
    while (const auto event = parser.next()) {
      reader.add(without_key(event->data, key));
      answer.pieces.push_back(reader.failed() ? without_key_parts(event->text, key)
                                              : without_key(event->text, key));
    }
  }
}

void read_whole(http::Call& call, const ModelApi& api, const std::string& key,
                GatewayAnswer& answer) {
  std::string body;
  std::size_t received = 0;
  for (std::string piece; !(piece = next_piece(call, received)).empty();) {
    body += piece;
  }
  answer.pieces = {answer.status == 200 ? without_key(body, key) : without_key_parts(body, key)};
  if (const auto parsed = try_parse_json(answer.pieces.front()); parsed && parsed->is_object()) {
    answer.reading = read_plain_reply(api, *parsed);
  }
}

} // namespace

http::Request gateway_request(const Gateway& gateway, const ModelApi& api,
                              const ModelRequest& decoded, const httplib::Request& original) {
  LiveModel server = gateway.server;
  server.hosted_tools = true;
  // A gateway without a key of its own may well pass its client's on.
  server.key = server.key.empty() ? gateway.dispatcher.token : server.key;
  // With `stream_usage`, no request for token counts is added.
  const ModelRequest form{
      .stream = decoded.stream, .stream_usage = true, .by_compact_route = decoded.by_compact_route};
  http::Request request = upstream_request(server, api, form, original);
  for (const auto& [name, value] : original.headers) {
    const std::string& given = name;
    if (!is_own_header(given) && !boost::iequals(given, server.key_header)) {
      std::erase_if(request.headers,
                    [&](const auto& header) { return boost::iequals(header.first, given); });
      request.headers[given] = value;
    }
  }
  return request;
}

bool add_mark(http::Request& request, std::string_view key, const std::string& mark) {
  json::value body = parse_json(request.body);
  if (!mark_text_in(body, false, key, mark)) {
    return false;
  }
  request.body = dump(body);
  return true;
}

std::string GatewayAnswer::body() const {
  return join(pieces, "");
}

std::string GatewayAnswer::complaint() const {
  const json::value error =
      reading.error.is_null() ? try_parse_json(body()).value_or(nullptr) : reading.error;
  return error.is_null() ? body() : error_message(error);
}

GatewayAnswer ask_gateway(const Gateway& gateway, const ModelApi& api, const http::Request& request,
                          std::function<bool()> cancelled) {
  GatewayAnswer answer;
  StreamReader reader(api);
  try {
    http::Socket socket(parse_url(gateway.server.url).value(), "", never, std::move(cancelled));
    http::Call call(socket, request);
    answer.status = call.status();
    for (const char* name : {"Content-Type", "Retry-After", "retry-after-ms", "x-should-retry"}) {
      if (std::string value = call.header(name); !value.empty()) {
        answer.headers[name] = std::move(value);
      }
    }
    answer.streams = call.is_event_stream();
    if (answer.streams) {
      read_events(call, reader, gateway.server.key, answer);
    } else {
      read_whole(call, api, gateway.server.key, answer);
    }
  } catch (const http::Failure& failure) {
    answer.cut = failure;
  }
  if (answer.streams) {
    answer.reading = reader.reading();
  }
  return answer;
}

void deliver(const GatewayAnswer& answer, const ModelRequest& request,
             httplib::Response& response) {
  if (answer.is_reply()) {
    keep_answer(request, answer.reading.to_store);
  }
  response.status = answer.status;
  for (const auto& [name, value] : answer.headers) {
    if (name != "Content-Type" || !answer.streams) {
      response.set_header(name, value);
    }
  }
  if (!answer.streams) {
    response.body = answer.body();
    return;
  }
  send_stream(response, answer.headers.at("Content-Type"),
              [events = answer.pieces, whole = !answer.cut](std::size_t /*offset*/,
                                                            httplib::DataSink& sink) {
                const bool sent = std::ranges::all_of(events, [&](const std::string& event) {
                  return sink.write(event.data(), event.size());
                });
                if (sent && whole) {
                  sink.done();
                }
                return sent && whole;
              });
}

} // namespace wfcore

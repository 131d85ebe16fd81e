#include "endpoints/model/sending.hpp"

#include "endpoints/model/codecs/reply_reader.hpp"
#include "support/event_stream.hpp"

namespace wfcore {

void keep_answer(const ModelRequest& request, const json::value& answer) {
  if (request.keep_answer) {
    request.keep_answer(answer);
  }
}

void send_reply(const ModelApi& api, const ModelRequest& request, const ModelReply& reply,
                httplib::Response& response) {
  if (!request.stream) {
    const json::value body = api.encode(request, reply);
    keep_answer(request, body);
    return send_json(response, 200, body);
  }
  EventStreamParser parser;
  parser.feed(api.encode_events(request, reply));
  StreamReader reader(api);
  Strings events;
  while (auto event = parser.next()) {
    if (request.keep_answer) {
      reader.add(event->data);
    }
    events.push_back(std::move(event->text));
  }
  keep_answer(request, reader.reading().to_store);
  if (!api.keep_alive.empty()) {
    events.emplace(events.begin() + 1, api.keep_alive);
  }
  send_stream(response, "text/event-stream",
              [events = std::move(events)](std::size_t /*offset*/, httplib::DataSink& sink) {
                const bool sent = std::ranges::all_of(events, [&](const std::string& event) {
                  return sink.write(event.data(), event.size());
                });
                sink.done();
                return sent;
              });
}

void send_failure(const ModelApi& api, ModelFailure failure, httplib::Response& response) {
  if (failure.status == 402) {
    failure.status = api.no_credit_status;
  } else if (failure.status == 429) {
    response.set_header("Retry-After", "1");
  }
  send_json(response, failure.status, api.encode_error(failure));
}

void send_cut(const ModelApi& api, const ModelRequest& request, httplib::Response& response) {
  constexpr std::string_view start = "This answer breaks";
  const ModelReply reply{std::string(start) + " off."};
  const std::string whole =
      request.stream ? api.encode_events(request, reply) : dump(api.encode(request, reply));
  const std::string sent = whole.substr(0, whole.find(start) + start.size());
  send_stream(response, request.stream ? "text/event-stream" : "application/json",
              [sent](std::size_t /*offset*/, httplib::DataSink& sink) {
                sink.write(sent.data(), sent.size());
                return false;
              });
}

} // namespace wfcore

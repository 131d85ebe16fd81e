#include "endpoints/model/sending.hpp"

#include "endpoints/model/codecs/reply_reader.hpp"

namespace wfcore {

void send_reply(const ModelApi& api, const ModelRequest& request, const ModelReply& reply,
                httplib::Response& response) {
  if (!request.stream) {
    return send_json(response, 200, api.encode(request, reply));
  }
  Strings events;
  for (std::string rest = api.encode_events(request, reply); auto event = take_event(rest);) {
    events.push_back(std::move(*event));
  }
  if (!api.keep_alive.empty()) {
    events.emplace(events.begin() + 1, api.keep_alive);
  }
  response.set_chunked_content_provider(
      "text/event-stream",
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
  response.set_chunked_content_provider(request.stream ? "text/event-stream" : "application/json",
                                        [sent](std::size_t /*offset*/, httplib::DataSink& sink) {
                                          sink.write(sent.data(), sent.size());
                                          return false;
                                        });
}

} // namespace wfcore

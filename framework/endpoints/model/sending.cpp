#include "endpoints/model/sending.hpp"

namespace wfcore {

void send_reply(const ModelApi& api, const ModelRequest& request, const ModelReply& reply,
                httplib::Response& response) {
  if (request.stream) {
    response.set_content(api.encode_events(request, reply), "text/event-stream");
  } else {
    send_json(response, 200, api.encode(request, reply));
  }
}

void send_failure(const ModelApi& api, const ModelFailure& failure, httplib::Response& response) {
  send_json(response, failure.status, api.encode_error(failure.status, failure.message));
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

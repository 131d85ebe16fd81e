#include "endpoints/model/endpoint.hpp"

#include "base/error.hpp"

#include <sys/eventfd.h>

namespace wfcore {
namespace {

/// Sends the start of an answer, up to the middle of its text, and drops the connection.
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

} // namespace

ModelEndpoint::ModelEndpoint()
    : finished_(checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")) {}

void ModelEndpoint::refuse_unreadable(const ModelApi& api, const std::string& cause,
                                      httplib::Response& response) {
  const std::lock_guard lock(mutex_);
  const ModelFailure failure{400, cause};
  note_unreadable(failure);
  send_failure(api, failure, response);
}

void ModelEndpoint::send_reply(const ModelApi& api, const ModelRequest& request,
                               const ModelReply& reply, httplib::Response& response) {
  if (request.stream) {
    response.set_content(api.encode_events(request, reply), "text/event-stream");
  } else {
    send_json(response, 200, api.encode(request, reply));
  }
}

void ModelEndpoint::send_failure(const ModelApi& api, const ModelFailure& failure,
                                 httplib::Response& response) {
  send_json(response, failure.status, api.encode_error(failure.status, failure.message));
}

void ModelEndpoint::announce() {
  if (current().finished() || current().lost()) {
    ::eventfd_write(finished_.get(), 1);
  } else {
    eventfd_t drained = 0;
    ::eventfd_read(finished_.get(), &drained);
  }
}

Transcript ModelEndpoint::transcript() const {
  const std::lock_guard lock(mutex_);
  return current();
}

Clock::time_point ModelEndpoint::finished_at() const {
  const std::lock_guard lock(mutex_);
  return current().finished_at;
}

bool ModelEndpoint::lost() const {
  const std::lock_guard lock(mutex_);
  return current().lost();
}

void ScriptedEndpoint::answer(const ModelApi& api, const ModelRequest& decoded,
                              const httplib::Request& /*request*/, httplib::Response& response) {
  std::unique_lock lock(mutex());
  const auto said = model_.answer(api, decoded);
  const auto* failure = std::get_if<ModelFailure>(&said);
  if (failure == nullptr) {
    announce();
    return send_reply(api, decoded, std::get<ModelReply>(said), response);
  }
  switch (failure->kind) {
  case FaultKind::status:
    return send_failure(api, *failure, response);
  case FaultKind::empty:
    return send_reply(api, decoded, {}, response);
  case FaultKind::cut:
    return send_cut(api, decoded, response);
  case FaultKind::hang:
    closing_.wait(lock, [this] { return closed_; });
    return send_failure(api, {503, "The episode is over."}, response);
  }
}

void ScriptedEndpoint::close() {
  const std::lock_guard lock(mutex());
  closed_ = true;
  closing_.notify_all();
}

} // namespace wfcore

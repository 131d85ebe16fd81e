#include "endpoints/model/live/live_endpoint.hpp"

#include "base/text.hpp"
#include "endpoints/model/live/redaction.hpp"
#include "endpoints/model/sending.hpp"
#include "support/event_stream.hpp"

#include <fmt/format.h>

#include <thread>
#include <utility>

namespace wfcore {
namespace {

const ModelFailure no_usable_answer{502, "the model gave no usable answer"};
/// A stream's start is held back this long, so that an early error can be retried unseen.
constexpr Milliseconds stream_hold = 1s;
constexpr Milliseconds pause_after_stream_error = 500ms;

/// Nothing for an answer that is whole.
std::optional<UpstreamFailure> failure_in(const Reading& reading, const LiveModel& model) {
  if (!reading.error.is_null()) {
    return upstream_failure(model, 200, dump(reading.error));
  }
  if (!reading.whole) {
    return UpstreamFailure{.reason = "broke off in mid-answer",
                           .fix = fix_for(UpstreamFault::transient)};
  }
  return std::nullopt;
}

bool is_passing_stream_error(const UpstreamFailure& failure) {
  return failure.status == 200 && failure.fault == UpstreamFault::transient;
}

} // namespace

/// A request on its way.
struct LiveEndpoint::Exchange {
  const ModelApi& api;
  ModelRequest request;
  LiveConversation::Turn turn;
  std::unique_ptr<UpstreamCall> call;
};

/// Reads a live stream, and keeps the events that the harness is yet to get.
class LiveEndpoint::StreamRelay {
public:
  StreamRelay(const Exchange& exchange, const std::string& key)
      : exchange_(exchange), key_(key), reader_(exchange.api) {}

  /// Takes the next piece of the stream. False at its end, or at the deadline.
  bool read(Clock::time_point deadline = never) {
    const auto piece =
        ended() || Clock::now() > deadline ? std::nullopt : exchange_.call->read(deadline);
    if (!piece) {
      return false;
    }
    dry_ = piece->empty();
    parser_.feed(dry_ ? "\n\n" : *piece);
    // Whole events only, so that a key that lies across two pieces is still found.
    for (auto event = parser_.next(); event && !reader_.ended(); event = parser_.next()) {
      reader_.add(without_key(event->data, key_));
      if (reader_.ended()) {
        last_event_ = reader_.failed() ? without_key_parts(event->text, key_)
                                       : without_key(event->text, key_);
      } else if (!dry_ && (exchange_.request.stream_usage || !reader_.last_was_only_usage())) {
        unsent_.push_back(without_key(event->text, key_));
      }
    }
    return true;
  }

  /// Writes what has come, but for the event that ends the stream.
  bool write(httplib::DataSink& sink) {
    return std::ranges::all_of(std::exchange(unsent_, {}), [&](const std::string& event) {
      return sink.write(event.data(), event.size());
    });
  }

  void write_end(httplib::DataSink& sink) const {
    if (!last_event_.empty()) {
      sink.write(last_event_.data(), last_event_.size());
    }
    sink.done();
  }

  bool ended() const { return dry_ || reader_.ended(); }
  const StreamReader& reader() const { return reader_; }

private:
  const Exchange& exchange_;
  const std::string& key_;
  EventStreamParser parser_;
  StreamReader reader_;
  Strings unsent_;
  std::string last_event_;
  bool dry_ = false; ///< The server has sent its last byte.
};

LiveEndpoint::LiveEndpoint(const Script& script, LiveModel model)
    : model_(std::move(model)), conversation_(script, model_.max_turns) {}

void LiveEndpoint::close() {
  const std::lock_guard lock(mutex());
  closed_ = true;
  if (late_error_) {
    conversation_.lost(late_error_->first, late_error_->second);
  }
  for (const auto& weak : exchanges_) {
    const auto exchange = weak.lock();
    if (!exchange) {
      continue;
    }
    if (const auto failure = exchange->call->failure(); failure && current().live->unanswered) {
      conversation_.lost(
          exchange->turn,
          {failure->reason + ", and the episode ended before the next attempt", failure->fix});
    }
    exchange->call->cancel();
  }
}

void LiveEndpoint::note_unreadable(const ModelFailure& failure) {
  conversation_.note_unreadable(failure);
}

void LiveEndpoint::answer(const ModelApi& api, const ModelRequest& decoded,
                          const httplib::Request& request, httplib::Response& response) {
  std::unique_lock lock(mutex());
  if (closed_ || current().live->outage) {
    return send_failure(api, no_usable_answer, response);
  }
  if (!has(model_.apis, api.id)) {
    const ModelFailure failure{400, fmt::format("model {} speaks {}, and this request is in {}",
                                                model_.name, join(model_.apis), api.id)};
    note_unreadable(failure);
    return send_failure(api, failure, response);
  }
  const auto exchange = std::make_shared<Exchange>(Exchange{
      api, decoded, conversation_.begin(api, decoded),
      std::make_unique<UpstreamCall>(model_, upstream_request(model_, api, decoded, request))});
  announce();
  if (exchange->turn.instead) {
    return send_reply(api, decoded, *exchange->turn.instead, response);
  }
  exchanges_.push_back(exchange);
  lock.unlock();

  auto failure = relay(exchange, response);
  if (failure && is_passing_stream_error(*failure)) {
    std::this_thread::sleep_for(pause_after_stream_error);
    failure = relay(exchange, response);
  }
  if (!failure) {
    return;
  }
  if (!note_failure(*exchange, *failure)) {
    send_failure(api, no_usable_answer, response);
  } else if (failure->body.is_object()) {
    // As it came, since harnesses act on its code, such as context_length_exceeded.
    send_json(response, std::max(failure->status, 400), failure->body);
  } else {
    send_failure(api, {failure->status, failure->reason}, response);
  }
}

std::optional<UpstreamFailure> LiveEndpoint::relay(const std::shared_ptr<Exchange>& exchange,
                                                   httplib::Response& response) {
  if (!exchange->call->send()) {
    return exchange->call->failure();
  }
  if (!exchange->call->streams()) {
    return relay_plain(*exchange, response);
  }
  const auto stream = std::make_shared<StreamRelay>(*exchange, model_.key);
  for (const auto held_until = Clock::now() + stream_hold; stream->read(held_until);) {
  }
  // A refusal stays inside its stream, where the harness expects it.
  if (const auto failure =
          stream->reader().failed() ? failure_in(stream->reader().reading(), model_) : std::nullopt;
      failure && failure->fault != UpstreamFault::request) {
    return failure;
  }
  send_stream(response, "text/event-stream",
              [this, exchange, stream](std::size_t /*offset*/, httplib::DataSink& sink) {
                return finish_stream(*exchange, *stream, sink);
              });
  return std::nullopt;
}

std::optional<UpstreamFailure> LiveEndpoint::relay_plain(const Exchange& exchange,
                                                         httplib::Response& response) {
  const std::string body = without_key(exchange.call->read_all(), model_.key);
  if (auto failure = exchange.call->failure()) {
    return failure;
  }
  const auto parsed = try_parse_json(body);
  if (!parsed) {
    constexpr std::size_t most_bytes = 4096;
    const std::string start = without_key_parts(body.substr(0, most_bytes), model_.key);
    return UpstreamFailure{UpstreamFault::address,
                           fmt::format("answered with no JSON: \"{}\"", excerpt(start)),
                           fix_for(UpstreamFault::address)};
  }
  Reading reading = read_plain_reply(exchange.api, *parsed);
  if (auto failure = failure_in(reading, model_)) {
    return failure;
  }
  // Some servers do not stream even when asked to. The stream that we make has one signature.
  if (exchange.request.stream && reading.reply.signatures.size() > 1) {
    reading.reply.signatures.resize(1);
  }
  if (!note_answer(exchange, reading)) {
    send_failure(exchange.api, no_usable_answer, response);
  } else if (exchange.request.stream) {
    send_reply(exchange.api, exchange.request, reading.reply, response);
  } else {
    keep_answer(exchange.request, reading.to_store);
    response.set_content(body, "application/json");
  }
  return std::nullopt;
}

bool LiveEndpoint::finish_stream(const Exchange& exchange, StreamRelay& stream,
                                 httplib::DataSink& sink) {
  while (!stream.ended()) {
    if (!stream.write(sink)) {
      return false;
    }
    stream.read();
  }
  // The last events let the harness ask again, so the transcript must be complete before they go.
  const Reading reading = stream.reader().reading();
  const auto failure = failure_in(reading, model_);
  if (failure ? !note_failure(exchange, *failure, is_passing_stream_error(*failure))
              : !note_answer(exchange, reading)) {
    return false;
  }
  if (!failure) {
    keep_answer(exchange.request, reading.to_store);
  }
  stream.write(sink);
  stream.write_end(sink);
  return true;
}

bool LiveEndpoint::note_answer(const Exchange& exchange, const Reading& reading) {
  const std::lock_guard lock(mutex());
  if (!closed_) {
    conversation_.answered(exchange.turn, exchange.request, reading);
    if (!current().live->unanswered) {
      late_error_.reset();
    }
    announce();
  }
  return !current().live->outage;
}

bool LiveEndpoint::note_failure(const Exchange& exchange, const UpstreamFailure& failure,
                                bool harness_may_retry) {
  const std::lock_guard lock(mutex());
  if (closed_) { // It is our own cancelling.
    return false;
  }
  if (failure.fault == UpstreamFault::request) {
    const json::value& body = failure.body;
    conversation_.refused(exchange.turn, exchange.api, exchange.request,
                          {std::max(failure.status, 400), body.is_string()
                                                              ? std::string(body.get_string())
                                                              : error_message(body)});
    return true;
  }
  if (harness_may_retry && !late_error_) {
    late_error_.emplace(exchange.turn, Outage{failure.reason, failure.fix});
    return true;
  }
  conversation_.lost(exchange.turn, {failure.reason, failure.fix});
  announce();
  return false;
}

} // namespace wfcore

#include "endpoints/model/gateway/gateway_endpoint.hpp"

#include "base/random.hpp"
#include "base/text.hpp"
#include "endpoints/http/connection.hpp"
#include "endpoints/model/live/upstream_errors.hpp"
#include "endpoints/model/sending.hpp"

#include <future>
#include <thread>

namespace wfcore {
namespace {

/// How long an episode waits for other episodes' requests, in all.
constexpr Milliseconds patience_for_turns = 5s;
/// How soon a wait notices that it is in vain.
constexpr Milliseconds waking_interval = 50ms;

/// The task's prompt; or, in a request without it, the longest line of the user's.
std::string ticket_key(const ModelRequest& request, const std::string& prompt) {
  if (carries_prompt(request, prompt)) {
    return prompt;
  }
  std::string_view longest;
  for (const Message& message : request.messages) {
    for (const std::string_view line : split_lines(message.text)) {
      longest = message.role == Role::user && line.size() > longest.size() ? line : longest;
    }
  }
  return std::string(longest);
}

} // namespace

GatewayEndpoint::GatewayEndpoint(Script script, Gateway gateway, std::function<Fd()> dial)
    : gateway_(std::move(gateway)), dial_(std::move(dial)),
      conversation_(std::move(script), gateway_),
      mark_(fmt::format("[wfcore {}]", random_hex(12))) {}

bool GatewayEndpoint::admit_call(const std::string& tool, const json::value& arguments,
                                 const json::value& schema) {
  const std::lock_guard lock(mutex());
  return conversation_.model().admit_call(tool, arguments, schema);
}

std::optional<GatewayRecord> GatewayEndpoint::gateway_record() const {
  const std::lock_guard lock(mutex());
  return conversation_.record();
}

void GatewayEndpoint::note_unreadable(const ModelFailure& failure) {
  conversation_.model().note_unreadable(failure);
}

bool GatewayEndpoint::cancelled() const {
  return closed_ || client_hung_up();
}

bool GatewayEndpoint::outwait(const GatewayAnswer& answer, int attempt,
                              Milliseconds& waited) const {
  StringMap headers = answer.headers;
  const auto pause =
      pause_before_retry({answer.status, headers["Retry-After"], headers["retry-after-ms"],
                          headers["x-should-retry"], answer.body()},
                         attempt, waited);
  waited += pause.value_or(0ms);
  for (const auto end = Clock::now() + pause.value_or(0ms); Clock::now() < end && !cancelled();) {
    std::this_thread::sleep_for(waking_interval);
  }
  return pause && !cancelled();
}

std::optional<DispatcherLine> GatewayEndpoint::take_turn(Passage& passage, http::Request& request) {
  const std::string key = ticket_key(passage.request, conversation_.prompt());
  for (;;) {
    const bool marks = marks_;
    passage.marked = marks && add_mark(request, key, mark_);
    DispatcherLine line(dial_());
    line.send(encode(Ticket{gateway_.dispatcher.secret, passage.marked ? mark_ : key,
                            passage.marked, passage.marked ? "" : text_of(passage.request)}));
    while (marks == marks_) {
      if (line.receive(Clock::now() + waking_interval)) {
        return line;
      }
      if (cancelled() || line.ended(Clock::now())) {
        return std::nullopt;
      }
      waited_ms_ += waking_interval.count();
      if (Milliseconds(waited_ms_) >= patience_for_turns) {
        marks_ = true;
      }
    }
  }
}

void GatewayEndpoint::cross(Passage& passage, DispatcherLine& line, const http::Request& request) {
  constexpr std::size_t most_strays = 64;
  auto upstream = std::async(std::launch::async, [&] {
    while (auto asked = line.receive_request()) {
      if (asked->stray_answer.empty()) {
        std::unique_lock lock(mutex());
        const UpstreamAnswer said = conversation_.answer(passage, std::move(*asked));
        lock.unlock();
        line.send(said);
      } else if (passage.strays.size() < most_strays) {
        passage.strays.push_back(std::move(*asked));
      }
    }
  });
  passage.sent_at = Clock::now();
  passage.answer = ask_gateway(gateway_, passage.api, request, [this] { return cancelled(); });
  line.hang_up();
  upstream.get();
}

void GatewayEndpoint::answer(const ModelApi& api, const ModelRequest& decoded,
                             const httplib::Request& request, httplib::Response& response) {
  if (!has(gateway_.server.apis, api.id)) {
    return refuse_unreadable(api,
                             fmt::format("gateway {} speaks {}, and this request is in {}",
                                         gateway_.name, join(gateway_.server.apis), api.id),
                             response);
  }
  using enum GatewayConversation::Next;
  bool after_cache = false;
  int limited = 0;
  for (Milliseconds waited{}; !lost();) {
    Passage passage{api, decoded, request.body};
    http::Request outgoing = gateway_request(gateway_, api, decoded, request);
    auto line = take_turn(passage, outgoing);
    if (!line) {
      break;
    }
    cross(passage, *line, outgoing);
    passage.marked = passage.marked || after_cache; // It may have had no text to mark.
    std::unique_lock lock(mutex());
    const GatewayConversation::Next next = conversation_.finish(passage);
    announce();
    lock.unlock();
    const GatewayAnswer& answer = passage.answer;
    if (next == ask_again) {
      marks_ = after_cache = true;
    } else if (next == stop || (answer.cut && !answer.streams)) {
      break;
    } else if (next != wait || !outwait(answer, ++limited, waited)) {
      return deliver(answer, decoded, response);
    }
  }
  send_failure(api, {502, "the gateway gave no usable answer"}, response);
}

} // namespace wfcore

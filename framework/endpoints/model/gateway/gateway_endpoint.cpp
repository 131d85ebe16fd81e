#include "endpoints/model/gateway/gateway_endpoint.hpp"

#include "base/random.hpp"
#include "base/text.hpp"
#include "endpoints/http/connection.hpp"
#include "endpoints/model/sending.hpp"

#include <future>

namespace wfcore {
namespace {

/// How long an episode waits for other episodes' requests, in all.
constexpr Milliseconds patience_for_turns = 5s;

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

std::optional<DispatcherLine> GatewayEndpoint::take_turn(Passage& passage, http::Request& request) {
  constexpr Milliseconds interval = 50ms;
  const std::string key = ticket_key(passage.request, conversation_.prompt());
  for (;;) {
    const bool marks = marks_;
    passage.marked = marks && add_mark(request, key, mark_);
    DispatcherLine line(dial_());
    line.send(encode(Ticket{gateway_.dispatcher.secret, passage.marked ? mark_ : key,
                            passage.marked, passage.marked ? "" : text_of(passage.request)}));
    while (marks == marks_) {
      if (line.receive(Clock::now() + interval)) {
        return line;
      }
      if (cancelled() || line.ended(Clock::now())) {
        return std::nullopt;
      }
      if (Milliseconds(waited_ms_ += interval.count()) >= patience_for_turns) {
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
  for (bool again = false; !lost(); again = true) {
    Passage passage{api, decoded, request.body};
    http::Request outgoing = gateway_request(gateway_, api, decoded, request);
    auto line = take_turn(passage, outgoing);
    if (!line) {
      break;
    }
    cross(passage, *line, outgoing);
    passage.marked = passage.marked || again; // It may have had no text to mark.
    const std::lock_guard lock(mutex());
    const GatewayConversation::Next next = conversation_.finish(passage);
    announce();
    const GatewayAnswer& answer = passage.answer;
    if (next == GatewayConversation::Next::ask_again) {
      marks_ = true;
    } else if (next == GatewayConversation::Next::stop || (answer.cut && !answer.streams)) {
      break;
    } else {
      if (answer.is_reply()) {
        keep_answer(decoded, answer.reading.to_store);
      }
      return pass_on(answer, response);
    }
  }
  send_failure(api, {502, "the gateway gave no usable answer"}, response);
}

} // namespace wfcore

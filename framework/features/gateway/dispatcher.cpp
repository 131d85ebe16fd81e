#include "features/gateway/dispatcher.hpp"

#include "base/digest.hpp"
#include "base/random.hpp"
#include "endpoints/http/acceptor.hpp"
#include "endpoints/model/gateway/dispatcher_line.hpp"
#include "endpoints/model/routes.hpp"
#include "endpoints/model/sending.hpp"
#include "sandbox/guest/tcp.hpp"

#include <future>
#include <list>

namespace wfcore {
namespace upstream {

/// A gateway keeps a pool of connections, and some add a /v1 of their own to the URL.
constexpr ServerOptions for_a_gateway{
    .max_connections = 2048, .max_bytes_under_way = std::size_t{256} << 20, .takes_prefixes = true};

/// A worker's line, and the request that it has inside the gateway.
struct WorkerCall {
  explicit WorkerCall(Fd socket) : line(std::move(socket)) {}

  DispatcherLine line;
  Ticket ticket;
  std::mutex speaking; ///< Held from a message to the worker until its answer.
};

/// Whether one request could be taken for the other when it comes out of the gateway.
bool may_be_confused(const Ticket& one, const Ticket& other) {
  if (one.marked || other.marked) {
    return one.key == other.key;
  }
  return carries_text(one.text, other.key) || carries_text(other.text, one.key);
}

class UpstreamEndpoint final : public ModelEndpoint {
public:
  explicit UpstreamEndpoint(std::string secret) : secret_(std::move(secret)) {}

  /// Serves a worker's line on a thread of its own.
  void take(Fd socket) {
    const std::lock_guard lock(mutex());
    lines_.remove_if(
        [](const auto& one) { return one.second.wait_for(0s) == std::future_status::ready; });
    const auto call = std::make_shared<WorkerCall>(std::move(socket));
    try {
      lines_.emplace_back(call, std::async(std::launch::async, [this, call] { serve(call); }));
    } catch (const std::system_error&) { // as under a limit on processes
      call->line.hang_up();
    }
  }

  void close() override {
    std::unique_lock lock(mutex());
    const auto open = std::move(lines_);
    lock.unlock();
    for (const auto& [call, served] : open) {
      call->line.hang_up();
    }
  }

  Strings unreadable() const {
    const std::lock_guard lock(mutex());
    return unreadable_;
  }

private:
  const Transcript& current() const override { return no_transcript_; }
  void note_unreadable(const ModelFailure& failure) override {
    unreadable_.assign(1, "a request that it could not read: " + failure.message);
  }

  void serve(const std::shared_ptr<WorkerCall>& call) {
    const json::value ticket = call->line.receive(Clock::now() + 60s).value_or(nullptr);
    if (same_secret(text_at(ticket, "secret"), secret_)) {
      call->ticket = decode<Ticket>(ticket);
      if (admit(call)) {
        call->line.ended(never);
        const std::lock_guard lock(mutex());
        std::erase(inside_, call);
        left_.notify_all();
      }
    }
    call->line.hang_up();
  }

  /// False if the worker hung up before its turn came.
  bool admit(const std::shared_ptr<WorkerCall>& call) {
    const auto is_in_the_way = [&](const auto& other) {
      return may_be_confused(call->ticket, other->ticket);
    };
    std::unique_lock lock(mutex());
    while (std::ranges::any_of(inside_, is_in_the_way)) {
      left_.wait_for(lock, 200ms);
      if (call->line.ended(Clock::now())) {
        return false;
      }
    }
    inside_.push_back(call);
    call->line.send(json::value(true));
    return true;
  }

  void answer(const ModelApi& api, const ModelRequest& decoded, const httplib::Request& request,
              httplib::Response& response) override {
    std::unique_lock lock(mutex());
    const auto inside = inside_;
    lock.unlock();
    const std::string text = text_of(decoded);
    WorkerCall* owner = nullptr;
    for (const auto& call : inside) {
      // A marked request also holds its prompt, which may be the key of another.
      if ((owner == nullptr || call->ticket.marked) && carries_text(text, call->ticket.key)) {
        owner = call.get();
      }
    }
    UpstreamRequest asked{std::string(api.id), decoded, request.body};
    if (owner == nullptr) { // It may be the gateway's own, such as a check of the model's health.
      asked.stray_answer = "OK " + random_hex(12);
      for (const auto& call : inside) {
        const std::lock_guard speaking(call->speaking);
        call->line.send(asked);
      }
      return send_reply(api, decoded, {asked.stray_answer}, response);
    }
    const std::lock_guard speaking(owner->speaking);
    owner->line.send(asked);
    const UpstreamAnswer said =
        owner->line.receive_answer().value_or(ModelFailure{400, "The request was cancelled."});
    if (const auto* failure = std::get_if<ModelFailure>(&said)) {
      return send_failure(api, *failure, response);
    }
    send_reply(api, decoded, std::get<ModelReply>(said), response);
  }

  std::string secret_;
  Transcript no_transcript_;
  Strings unreadable_;
  std::vector<std::shared_ptr<WorkerCall>> inside_;
  std::condition_variable left_;
  std::list<std::pair<std::shared_ptr<WorkerCall>, std::future<void>>> lines_;
};

} // namespace upstream

struct Dispatcher::Parts {
  explicit Parts(const DispatcherAddress& address)
      : endpoint(std::make_shared<upstream::UpstreamEndpoint>(address.secret)),
        server(address.token, upstream::for_a_gateway), routes(server) {
    routes.add("", endpoint);
  }

  std::shared_ptr<upstream::UpstreamEndpoint> endpoint;
  HttpServer server;
  ModelRoutes routes;
  std::optional<Acceptor> for_gateway;
  std::optional<Acceptor> for_workers;
};

Dispatcher::Dispatcher()
    // Some gateways take only keys that begin like OpenAI's.
    : address_{.secret = random_hex(32), .token = "sk-wf-" + random_hex(32)},
      parts_(std::make_unique<Parts>(address_)) {
  Listener gateway = listen_on("127.0.0.1");
  Listener workers = listen_on("127.0.0.1");
  url_ = fmt::format("http://127.0.0.1:{}/v1", gateway.port);
  address_.port = workers.port;
  parts_->for_gateway.emplace(std::move(gateway.socket),
                              [this](Fd socket) { parts_->server.serve(std::move(socket)); });
  parts_->for_workers.emplace(std::move(workers.socket),
                              [this](Fd socket) { parts_->endpoint->take(std::move(socket)); });
}

Dispatcher::~Dispatcher() {
  parts_->for_gateway.reset();
  parts_->for_workers.reset();
  parts_->endpoint->close();
  parts_->server.close();
}

Strings Dispatcher::refusals() const {
  Strings all = parts_->server.refusals();
  std::ranges::copy(parts_->endpoint->unreadable(), std::back_inserter(all));
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

} // namespace wfcore

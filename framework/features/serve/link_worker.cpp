// The worker's end of an EnvironmentLink.

#include "episode/environment_session.hpp"
#include "features/serve/environment_link.hpp"
#include "plugin/host_services.hpp"
#include "worker/worker_side.hpp"

#include <poll.h>

namespace wfcore {
namespace {

class LinkRequests {
public:
  explicit LinkRequests(const fs::path& fifo)
      : fifo_(checked(::open(fifo.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), "open")) {
    send_event({{"listening", true}});
  }

  /// Sends the event, and returns the line that answers it; null if there will be none.
  json::value ask(const json::object& event) {
    constexpr int heartbeat_ms = 500;
    const std::lock_guard lock(mutex_);
    send_event(event);
    std::string line;
    for (ReadBuffer buffer; !line.ends_with('\n') && !buffer.ended();) {
      pollfd readable{fifo_.get(), POLLIN, 0};
      if (::poll(&readable, 1, heartbeat_ms) > 0) {
        line += buffer.read(fifo_.get());
      } else {
        send_event({{"alive", true}});
      }
    }
    return try_parse_json(line).value_or(nullptr);
  }

  /// The same for a question whose answer may be an error.
  json::value require(const json::object& event) {
    const json::value line = ask(event);
    if (const auto status = integer_at(line, "with")) {
      throw error_from_json(static_cast<wf_status>(*status), field(line, "failed"));
    }
    return field(line, "answer");
  }

private:
  Fd fifo_;
  std::mutex mutex_;
};

/// Makes the sandbox when the environment first uses it. The link destroys it.
class LateSandbox {
public:
  LateSandbox(const LinkJob& job, LinkRequests& requests) : job_(job), requests_(requests) {}

  Sandbox& get() {
    if (!sandbox_) {
      const auto lent = decode<LinkSandbox>(requests_.require({{"needs_sandbox", true}}));
      journal_lock_ = hold_journal_entry(lent.journal_entry);
      auto made = std::make_unique<Sandbox>(std::make_shared<const Instance>(lent.provider.config),
                                            SandboxRequest{.name = lent.name,
                                                           .constraints = lent.provider.constraints,
                                                           .image = job_.task.image,
                                                           .timeout = job_.timeout,
                                                           .setup = setup_of(job_.task)});
      made->start([](Fd) {});
      sandbox_ = std::move(made);
    }
    return *sandbox_;
  }

private:
  const LinkJob& job_;
  LinkRequests& requests_;
  Fd journal_lock_;
  std::unique_ptr<Sandbox> sandbox_;
};

json::value answer_request(const json::value& request, EnvironmentSession& session,
                           LinkRequests& requests) {
  if (field(request, "calls").is_array()) {
    return encode(session.verify(array_at(request, "calls"), text_at(request, "text")));
  }
  return encode(session.call(text_at(request, "tool"), field(request, "arguments"),
                             [&](const json::value& message) {
                               return requests.require({{"for_client", message}});
                             }));
}

} // namespace

void serve_link(const LinkJob& job) {
  LinkRequests requests(job.requests);
  LateSandbox sandbox(job, requests);
  const Instance environment(job.environment);
  std::optional<EnvironmentSession> session;
  try {
    session.emplace(
        environment, job.task, [&]() -> Sandbox& { return sandbox.get(); }, Player::recording, "");
  } catch (const Error& error) {
    throw PluginError(
        Error::broken(fmt::format("task {} could not be seeded: {}", job.task.id, error.what()),
                      error.fix),
        environment.library().manifest);
  }
  for (json::value request; (request = requests.ask({{"ready", true}})).is_object();) {
    try {
      send_event({{"answer", answer_request(request, *session, requests)}});
    } catch (const Error& error) {
      send_event({{"failed", error_to_json(error)}, {"with", error.status}});
    }
  }
}

} // namespace wfcore

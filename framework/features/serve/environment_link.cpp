#include "features/serve/environment_link.hpp"

#include "plugin/host_services.hpp"

#include <sys/stat.h>

namespace wfcore {

EnvironmentLink::~EnvironmentLink() {
  try {
    close();
  } catch (const Error&) { // NOLINT(bugprone-empty-catch): the journal keeps it for `sweep`
  }
}

void EnvironmentLink::start() {
  std::call_once(started_, [this] {
    checked(::mkfifo(job_.requests.c_str(), 0600), "mkfifo");
    worker_ = std::async(std::launch::async, [this] {
      WorkerOutcome outcome;
      try {
        outcome = run_worker(job_, {.silence_limit = job_.timeout,
                                    .interrupt_grace = std::nullopt,
                                    .on_event = [this](const auto& event) { on_event(event); }});
      } catch (const std::exception& error) {
        outcome.error = Error::broken(error.what());
      }
      const std::lock_guard lock(mutex_);
      failure_ = outcome.error ? std::optional(outcome.problem()) : std::nullopt;
      log_ = std::move(outcome.log);
      ended_ = true;
      changed_.notify_all();
    });
  });
}

void EnvironmentLink::on_event(const json::value& event) {
  if (flag_at(event, "listening")) {
    requests_ = Fd(::open(job_.requests.c_str(), O_WRONLY | O_CLOEXEC | O_NONBLOCK));
    ::fcntl(requests_.get(), F_SETFL, 0);
  } else if (flag_at(event, "needs_sandbox")) {
    send(lend_sandbox());
  } else if (!flag_at(event, "alive")) {
    const std::lock_guard lock(mutex_);
    events_.push_back(event);
    changed_.notify_all();
  }
}

json::value EnvironmentLink::lend_sandbox() {
  try {
    const EpisodePlugin provider = provider_();
    sandbox_.emplace(record_fresh_name(provider.config, provider.constraints));
    return {{"answer", encode(LinkSandbox{provider, sandbox_->name(), sandbox_->file()})}};
  } catch (const Error& error) {
    return {{"failed", error_to_json(error)}, {"with", WF_BROKEN}};
  }
}

void EnvironmentLink::send(const json::value& line) {
  write_all(requests_.get(), dump(line) + "\n"); // If the worker is gone, next_event() says so.
}

json::value EnvironmentLink::next_event() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return ended_ || !events_.empty(); });
  if (events_.empty()) {
    return nullptr;
  }
  json::value event = std::move(events_.front());
  events_.pop_front();
  return event;
}

json::value EnvironmentLink::exchange(const json::object& request, const ClientChannel& client) {
  const std::lock_guard one_at_a_time(exchanging_);
  if (closed_) {
    throw Error::broken("the episode has ended");
  }
  start();
  // The worker says when it is ready for each request.
  for (json::value event = next_event(); !event.is_null(); event = next_event()) {
    if (flag_at(event, "ready")) {
      send(request);
    } else if (const json::value& message = field(event, "for_client"); !message.is_null()) {
      try {
        send({{"answer", client(message)}});
      } catch (const Error& error) {
        send({{"failed", error_to_json(error)}, {"with", error.status}});
      }
    } else if (const auto status = integer_at(event, "with")) {
      throw error_from_json(static_cast<wf_status>(*status), field(event, "failed"));
    } else if (event.is_object() && event.get_object().contains("answer")) {
      return std::move(event.at("answer"));
    }
  }
  const Problem cause = failure_.value_or(Problem{.reason = "its worker has ended"});
  throw Error::broken(cause.reason, cause.fix);
}

ToolResult EnvironmentLink::call(const std::string& tool, const json::value& arguments,
                                 const ClientChannel& client) {
  return decode<ToolResult>(exchange({{"tool", tool}, {"arguments", arguments}}, client));
}

Verified EnvironmentLink::verify(json::array calls, const std::string& answer) {
  return decode<Verified>(exchange({{"calls", std::move(calls)}, {"text", answer}}, no_client));
}

void EnvironmentLink::close() {
  const std::lock_guard one_at_a_time(exchanging_);
  if (std::exchange(closed_, true) || !worker_.valid()) {
    return;
  }
  for (json::value event = next_event(); !event.is_null() && !flag_at(event, "ready");) {
    event = next_event();
  }
  send(nullptr);
  worker_.get();
  requests_.close();
  fs::remove(job_.requests);
  if (const auto sandbox = std::exchange(sandbox_, std::nullopt)) {
    sandbox->destroy_and_erase();
  }
}

} // namespace wfcore

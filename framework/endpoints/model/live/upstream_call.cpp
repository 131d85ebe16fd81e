#include "endpoints/model/live/upstream_call.hpp"

#include "base/clock.hpp"

#include <charconv>
#include <utility>

namespace wfcore {
namespace {

constexpr Milliseconds first_pause = 500ms;
constexpr Milliseconds longest_pause = 20s;

std::string describe(httplib::Error error) {
  switch (error) {
  case httplib::Error::Success:
    return "";
  case httplib::Error::Connection:
  case httplib::Error::ConnectionTimeout:
    return "no connection could be made";
  case httplib::Error::SSLConnection:
    return "the TLS handshake failed";
  case httplib::Error::SSLLoadingCerts:
  case httplib::Error::SSLServerVerification:
    return "its TLS certificate is not trusted";
  case httplib::Error::Canceled:
    return "the answer is too large";
  default:
    return "the connection broke";
  }
}

} // namespace

UpstreamCall::UpstreamCall(const std::string& origin, httplib::Request request) : client_(origin) {
  // Connecting cannot be cancelled, so it must end before the worker counts as hung.
  client_.set_connection_timeout(8s);
  // The episode's own deadline ends a longer wait.
  client_.set_read_timeout(24h);
  client_.set_write_timeout(60s);
  client_.set_tcp_nodelay(true);
  thread_ = std::jthread([this, sent = std::move(request)]() mutable { run(std::move(sent)); });
}

UpstreamCall::~UpstreamCall() {
  cancel();
  // stop() does nothing to a request that is only about to start, so it is repeated.
  std::unique_lock lock(mutex_);
  while (!done_) {
    lock.unlock();
    client_.stop();
    lock.lock();
    changed_.wait_for(lock, 20ms, [this] { return done_; });
  }
}

void UpstreamCall::run(httplib::Request request) {
  request.content_receiver = [this](const char* data, std::size_t size, auto, auto) {
    return take_bytes({data, size});
  };
  for (int attempt = 1;; ++attempt) {
    Milliseconds pause = first_pause * (1 << (attempt - 1));
    request.response_handler = [&](const httplib::Response& response) {
      return take_head(response, attempt, pause);
    };
    const httplib::Error error = client_.send(request).error();
    std::unique_lock lock(mutex_);
    const bool hopeless = attempt == max_attempts || error == httplib::Error::SSLServerVerification;
    if (head_.status != 0 || hopeless ||
        changed_.wait_for(lock, pause, [this] { return cancelled_; })) {
      head_.attempts = attempt;
      trouble_ = describe(error);
      done_ = true;
      changed_.notify_all();
      return;
    }
  }
}

bool UpstreamCall::take_head(const httplib::Response& response, int attempt, Milliseconds& pause) {
  if (is_transient(response.status) && attempt < max_attempts) {
    const std::string asked = response.get_header_value("Retry-After");
    if (unsigned seconds = 0;
        std::from_chars(asked.data(), asked.data() + asked.size(), seconds).ec == std::errc()) {
      pause = std::min<Milliseconds>(std::chrono::seconds(seconds), longest_pause);
    }
    return false;
  }
  const std::lock_guard lock(mutex_);
  head_ = {response.status,
           response.get_header_value("Content-Type").starts_with("text/event-stream"), attempt};
  changed_.notify_all();
  return !cancelled_;
}

bool UpstreamCall::take_bytes(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  unread_ += bytes;
  received_ += bytes.size();
  changed_.notify_all();
  return !cancelled_ && received_ <= max_reply_bytes;
}

UpstreamCall::Head UpstreamCall::head() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return head_.status != 0 || done_ || cancelled_; });
  return head_;
}

std::string UpstreamCall::read() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !unread_.empty() || done_ || cancelled_; });
  return std::exchange(unread_, "");
}

std::string UpstreamCall::trouble() {
  const std::lock_guard lock(mutex_);
  return trouble_;
}

void UpstreamCall::cancel() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  changed_.notify_all();
}

} // namespace wfcore

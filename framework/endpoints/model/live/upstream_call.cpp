#include "endpoints/model/live/upstream_call.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "endpoints/model/live/proxy.hpp"
#include "endpoints/model/live/redaction.hpp"

#include <boost/algorithm/string/predicate.hpp>

#include <cstdlib>
#include <utility>

namespace wfcore {
namespace {

constexpr Milliseconds connect_limit = 8s;

std::string in_attempts(int attempts) {
  return attempts > 1 ? fmt::format(" in {} attempts", attempts) : "";
}

/// Only a failure of TLS comes with a fix, and trying again does not mend it.
UpstreamFailure transport_failure(const http::Failure& error, const std::string& circumstances) {
  if (!error.fix.empty()) {
    return {UpstreamFault::address,
            fmt::format("gave no answer{}: {}", circumstances, error.what()),
            "correct its url, or name its authority's file in SSL_CERT_FILE"};
  }
  const bool unreachable = error.kind == http::Failure::Kind::unreachable;
  return {UpstreamFault::transient,
          fmt::format("gave no answer{}: {}{}", circumstances,
                      unreachable ? "no connection could be made: " : "", error.what()),
          fix_for(UpstreamFault::transient)};
}

/// Keeps the body valid JSON, which hiding parts of the key in its text might not.
json::value error_without_key(json::value error, const std::string& key) {
  constexpr std::size_t most_bytes = 4096;
  if (error.is_string()) {
    return json::value(
        without_key_parts(std::string(error.get_string().subview(0, most_bytes)), key));
  }
  if (json::object* members = error.if_object()) {
    for (auto& member : *members) {
      member.value() = error_without_key(std::move(member.value()), key);
    }
  } else if (json::array* items = error.if_array()) {
    for (json::value& item : *items) {
      item = error_without_key(std::move(item), key);
    }
  }
  return error;
}

} // namespace

http::Request upstream_request(const LiveModel& model, const ModelApi& api,
                               const ModelRequest& decoded, const httplib::Request& original) {
  json::object body = parse_json(original.body).as_object();
  if (!model.hosted_tools) {
    api.drop_hosted_tools(body);
  }
  const Url base = parse_url(model.url).value();
  http::Request request{.method = "POST"};
  request.target = base.path() + api.address_to(model.model, decoded, body);
  if (!base.query().empty()) {
    request.target += (contains(request.target, "?") ? "&" : "?") + base.query();
  }
  request.body = dump(body);
  request.headers["Content-Type"] = "application/json";
  request.headers["User-Agent"] = "wfcore/" WFCORE_VERSION;
  for (const char* name : {"anthropic-version", "anthropic-beta", "OpenAI-Beta"}) {
    if (original.has_header(name)) {
      request.headers[name] = original.get_header_value(name);
    }
  }
  for (const auto& name : model.key_header.empty() ? api.key_headers : Strings{model.key_header}) {
    if (!model.key.empty()) {
      request.headers[name] = (boost::iequals(name, "Authorization") ? "Bearer " : "") + model.key;
    }
  }
  return request;
}

UpstreamFailure upstream_failure(const LiveModel& model, int status, const std::string& body,
                                 int attempts) {
  const json::value given =
      try_parse_json(without_key(body, model.key)).value_or(json::value(body));
  const UpstreamFault fault = classify_error(status, given);
  json::value error = error_without_key(given, model.key);
  const std::string message =
      excerpt(error.is_string() ? std::string(error.get_string()) : error_message(error));
  return {fault,
          status == 200 ? "failed in mid-answer: " + message
                        : fmt::format("answered {}{}: {}", status, in_attempts(attempts), message),
          fix_for(fault), status, std::move(error)};
}

UpstreamCall::UpstreamCall(LiveModel model, http::Request request, Clock::time_point deadline)
    : model_(std::move(model)), request_(std::move(request)), deadline_(deadline) {}

bool UpstreamCall::send() {
  std::optional<Url> proxy;
  try {
    proxy = proxy_for(parse_url(model_.url).value(),
                      [](const char* name) { return std::getenv(name); });
  } catch (const Error& error) {
    set_failure({{UpstreamFault::proxy, fmt::format("cannot be reached: {}", error.what()),
                  fix_for(UpstreamFault::proxy)}});
    return false;
  }
  const std::string route = proxy ? " through the proxy " + proxy->authority() : "";
  Milliseconds waited = 0ms;
  for (int attempt = 1;; ++attempt) {
    FailedAttempt failed;
    try {
      start_attempt(proxy);
      if (call_->status() == 200) {
        set_failure(std::nullopt);
        return true;
      }
      failed = {call_->status(), call_->header("Retry-After"), call_->header("retry-after-ms"),
                call_->header("x-should-retry"), read_all()};
      set_failure(upstream_failure(model_, failed.status, failed.body, attempt));
    } catch (const http::Failure& error) {
      set_failure(transport_failure(error, route + in_attempts(attempt)));
      if (!error.fix.empty()) {
        return false;
      }
    }
    const auto pause = pause_before_retry(failed, attempt, waited);
    std::unique_lock lock(mutex_);
    if (!pause || Clock::now() + *pause > deadline_ ||
        cancelling_.wait_for(lock, *pause, [this] { return cancelled_.load(); })) {
      return false;
    }
    waited += *pause;
  }
}

void UpstreamCall::start_attempt(const std::optional<Url>& proxy) {
  const Url server = parse_url(model_.url).value();
  call_.reset();
  received_ = 0;
  socket_.emplace(proxy.value_or(server), "", std::min(deadline_, Clock::now() + connect_limit),
                  [this] { return cancelled_.load(); });
  http::Request request = request_;
  request.headers["Host"] = server.authority();
  if (proxy && server.secure()) {
    call_.emplace(*socket_, tunnel_request(server, *proxy));
    if (call_->status() != 200) {
      return;
    }
    socket_->start_tls(server, "");
  } else if (proxy) {
    request.target = server.origin() + request.target;
    request = with_proxy_login(std::move(request), *proxy);
  }
  socket_->deadline = deadline_;
  call_.emplace(*socket_, request);
}

std::optional<std::string> UpstreamCall::read(Clock::time_point until) {
  try {
    while (until != never && !call_->ready(10ms)) {
      if (Clock::now() >= until) {
        return std::nullopt;
      }
    }
    std::string piece = call_->read();
    received_ += piece.size();
    if (received_ > max_reply_bytes) {
      throw http::Failure(http::Failure::Kind::malformed, "the answer is too large");
    }
    return piece;
  } catch (const http::Failure& error) {
    set_failure(transport_failure(error, ""));
    return "";
  }
}

std::string UpstreamCall::read_all() {
  std::string body;
  for (std::string piece; !(piece = read().value_or("")).empty();) {
    body += piece;
  }
  return body;
}

void UpstreamCall::set_failure(std::optional<UpstreamFailure> failure) {
  const std::lock_guard lock(mutex_);
  failure_ = std::move(failure);
}

std::optional<UpstreamFailure> UpstreamCall::failure() {
  const std::lock_guard lock(mutex_);
  return failure_;
}

void UpstreamCall::cancel() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  cancelling_.notify_all();
}

} // namespace wfcore

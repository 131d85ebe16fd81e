#include "endpoints/tools/call_stream.hpp"

namespace wfcore {

json::value ClientRequests::ask(const std::function<void(std::int64_t id)>& send) {
  std::unique_lock lock(mutex_);
  const std::int64_t id = ++last_id_;
  answers_[id] = nullptr;
  send(id);
  changed_.wait_until(lock, deadline_after(patience_),
                      [&] { return closed_ || !answers_[id].is_null(); });
  const json::value answer = std::move(answers_.extract(id).mapped());
  if (field(answer, "result").is_null()) {
    throw Error::refused(answer.is_null() ? "the client did not answer"
                                          : text_at(field(answer, "error"), "message"));
  }
  return field(answer, "result");
}

void ClientRequests::take_answer(const json::value& response) {
  const std::lock_guard lock(mutex_);
  const auto awaited = answers_.find(integer_at(response, "id").value_or(0));
  if (awaited != answers_.end()) {
    awaited->second = response;
    changed_.notify_all();
  }
}

void ClientRequests::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

CallStream::CallStream(ClientRequests& requests, const json::value& progress_token,
                       std::function<json::value(const ClientChannel&)> call) {
  const ClientChannel client = [this, &requests, progress_token](const json::value& given) {
    const std::string method = text_at(given, "method");
    json::object params = object_at(given, "params");
    if (method == "notifications/progress") {
      if (progress_token.is_null()) {
        return json::value();
      }
      params["progressToken"] = progress_token;
    }
    json::object message{{"jsonrpc", "2.0"}, {"method", method}, {"params", std::move(params)}};
    if (method.starts_with("notifications/")) {
      push(std::move(message));
      return json::value();
    }
    return requests.ask([&](std::int64_t id) {
      message["id"] = id;
      push(message);
    });
  };
  thread_ = std::jthread([this, client, call = std::move(call)] { push(call(client)); });
}

void CallStream::push(json::value message) {
  const std::lock_guard lock(mutex_);
  messages_.push_back(std::move(message));
  changed_.notify_one();
}

json::value CallStream::next() {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, 100ms, [this] { return !messages_.empty(); })) {
    return nullptr;
  }
  json::value message = std::move(messages_.front());
  messages_.pop_front();
  return message;
}

} // namespace wfcore

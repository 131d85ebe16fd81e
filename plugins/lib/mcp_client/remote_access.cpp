#include "remote_access.hpp"

#include <utility>

namespace mcp {

RemoteAccess::RemoteAccess(Remote remote)
    : remote_(std::move(remote)), url_(wfcore::parse_url(remote_.url).value()) {
  if (remote_.credentials) {
    oauth_.emplace(*remote_.credentials, url_);
  }
}

std::unique_ptr<http::Socket> RemoteAccess::dial(Clock::time_point deadline,
                                                 http::OnInterrupt on_interrupt) const {
  auto socket = remote_.dial ? remote_.dial(url_, deadline)
                             : std::make_unique<http::Socket>(url_, "", deadline, on_interrupt);
  socket->deadline = deadline;
  return socket;
}

http::Request RemoteAccess::completed(http::Request request, Clock::time_point deadline) {
  request.headers.insert(remote_.headers.begin(), remote_.headers.end());
  request.headers.emplace("Host", url_.authority());
  if (const std::string token = oauth_ ? oauth_->token(deadline) : ""; !token.empty()) {
    request.headers["Authorization"] = "Bearer " + token;
  }
  return request;
}

bool RemoteAccess::prepare_retry(const http::Call& answered, http::Request& request,
                                 Clock::time_point deadline) {
  const int status = answered.status();
  if (status == 307 || status == 308) { // as from /mcp to /mcp/
    const auto target = target_of(answered.header("Location"));
    request.target = target.value_or(request.target);
    return target.has_value();
  }
  return oauth_ && oauth_->answer_challenge(
                       status, wfcore::join(answered.headers("WWW-Authenticate")), deadline);
}

std::optional<std::string> RemoteAccess::target_of(const std::string& reference) const {
  if (const auto whole = wfcore::parse_url(reference)) {
    return whole->origin() == url_.origin() ? std::optional(whole->target) : std::nullopt;
  }
  const std::string path = url_.target.substr(0, url_.target.find('?'));
  const std::string base = reference.starts_with('/')   ? ""
                           : reference.starts_with('?') ? path
                                                        : path.substr(0, path.rfind('/') + 1);
  const bool usable =
      !reference.empty() && !reference.starts_with("//") && wfcore::is_target(base + reference);
  return usable ? std::optional(base + reference) : std::nullopt;
}

std::string RemoteAccess::without_tokens(std::string text) const {
  for (const std::string& token : remote_.tokens) {
    // A short one would damage other text.
    text = token.size() < 8 ? text : replaced(std::move(text), token, "[value of a header]");
  }
  return oauth_ ? oauth_->without_tokens(std::move(text)) : text;
}

} // namespace mcp

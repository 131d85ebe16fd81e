#include "episode/harness_routes.hpp"

#include "base/text.hpp"
#include "endpoints/tools/shell_routes.hpp"

namespace wfcore {

HarnessRoutes::Lease::Lease(HarnessRoutes& routes, Answer answer) : routes_(routes) {
  const std::lock_guard lock(routes_.mutex_);
  number_ = routes_.slots_.size();
  routes_.slots_.emplace_back().answer = std::move(answer);
}

HarnessRoutes::Lease::~Lease() {
  Slot& slot = *routes_.find_slot(number_);
  const std::lock_guard lock(slot.mutex);
  slot.answer = nullptr;
}

std::string HarnessRoutes::Lease::path() const {
  return fmt::format("/harness/{}", number_);
}

HarnessRoutes::HarnessRoutes(HttpServer& server, Exposure& exposure) : exposure_(exposure) {
  constexpr const char* route = R"(/harness/(\d{1,6})(/.*))";
  const auto handler = [this](const httplib::Request& request, httplib::Response& response) {
    serve(request, response);
  };
  server.Get(route, handler);
  server.Post(route, handler);
}

HarnessRoutes::Slot* HarnessRoutes::find_slot(std::size_t number) {
  const std::lock_guard lock(mutex_);
  return number < slots_.size() ? &slots_[number] : nullptr;
}

void HarnessRoutes::serve(const httplib::Request& request, httplib::Response& response) {
  json::object headers;
  for (const auto& [name, value] : request.headers) {
    headers[lower_case(name)] = value;
  }
  Slot* slot = find_slot(std::stoul(request.matches[1]));
  const auto lock =
      slot != nullptr ? std::unique_lock(slot->mutex) : std::unique_lock<std::mutex>();
  if (slot == nullptr || !slot->answer) {
    return send_json(response, 404, {{"error", {{"message", "no such route"}}}});
  }
  const json::value reply = slot->answer({{"method", request.method},
                                          {"path", request.matches[2].str()},
                                          {"headers", std::move(headers)},
                                          {"body", request.body}});
  response.status = static_cast<int>(integer_at(reply, "status").value_or(200));
  for (const auto& [name, value] : string_map_at(reply, "headers")) {
    response.set_header(name, value);
  }
  const std::string body = text_at(reply, "body");
  response.set_content(body, try_parse_json(body) ? "application/json" : "text/plain");
}

json::value HarnessRoutes::call(const json::value& request) {
  try {
    const ToolResult result = exposure_.call(text_at(request, "tool"), field(request, "arguments"));
    return {{"text", printed_result(result)}, {"status", http_status_of(result)}};
  } catch (const CallFailure& failure) {
    return {{"text", failure.what()}, {"status", failure.http_status}};
  }
}

} // namespace wfcore

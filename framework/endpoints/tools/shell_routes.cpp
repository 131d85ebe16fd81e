#include "endpoints/tools/shell_routes.hpp"

#include "base/text.hpp"
#include "endpoints/http/connection.hpp"
#include "endpoints/tools/command_line.hpp"

#include <future>
#include <sstream>

namespace wfcore {
namespace {

void send_text(httplib::Response& response, int status, const std::string& text) {
  response.status = status;
  response.set_content(text.ends_with('\n') ? text : text + "\n",
                       try_parse_json(text) ? "application/json" : "text/plain; charset=utf-8");
}

void send_call(httplib::Response& response, Ledger& ledger, const std::string& tool,
               const json::value& arguments) {
  try {
    Cancellation cancellation;
    auto running = std::async(
        std::launch::async, [&] { return ledger.call(tool, arguments, no_client, cancellation); });
    while (running.wait_for(100ms) == std::future_status::timeout) {
      if (client_hung_up()) { // as when the harness's shell tool times out
        cancellation.cancel();
      }
    }
    const ToolResult result = running.get();
    send_text(response, http_status_of(result), printed_result(result));
  } catch (const CallFailure& failure) {
    send_text(response, failure.http_status, failure.what());
  }
}

} // namespace

std::string printed_result(const ToolResult& result) {
  std::string text =
      result.text.empty() && !result.structured.is_null() ? dump(result.structured) : result.text;
  for (json::value block : result.content) {
    if (!block.is_object() || text_at(block, "type") == "text") {
      continue;
    }
    block.get_object().erase("data");
    if (json::value* resource = block.get_object().if_contains("resource");
        resource != nullptr && resource->is_object()) {
      resource->get_object().erase("blob");
    }
    text += (text.empty() ? "" : "\n") + dump(block);
  }
  return text;
}

int http_status_of(const ToolResult& result) {
  const bool has_status = result.status >= 400 && result.status <= 599;
  return !result.is_error ? 200 : has_status ? result.status : 400;
}

void serve_command_lines(HttpServer& server, Ledger& ledger) {
  server.Post("/cli", [&ledger](const httplib::Request& request, httplib::Response& response) {
    Strings words;
    std::istringstream body(request.body);
    for (std::string word; std::getline(body, word, '\0');) {
      words.push_back(word);
    }
    try {
      const auto parsed = parse_command_line(ledger.toolset(), words);
      if (const Step* call = std::get_if<Step>(&parsed)) {
        return send_call(response, ledger, call->tool, call->arguments);
      }
      send_text(response, 200, std::get<std::string>(parsed));
    } catch (const Error& error) {
      ledger.count_refusal();
      send_text(response, 400, error.what());
    }
  });
}

void serve_app_endpoints(HttpServer& server, Ledger& ledger) {
  constexpr const char* route = "/apps/([^/]+)/([^/]+)";
  server.Post(route, [&ledger](const httplib::Request& request, httplib::Response& response) {
    const OfferedTool* tool = tool_at(ledger.toolset(), {request.matches[1], request.matches[2]});
    const auto arguments = try_parse_json(trim(request.body).empty() ? "{}" : request.body);
    if (tool != nullptr && arguments && arguments->is_object()) {
      return send_call(response, ledger, tool->name, *arguments);
    }
    ledger.count_refusal();
    send_text(response, tool == nullptr ? 404 : 400,
              tool == nullptr ? "There is no such endpoint." : "The body must be a JSON object.");
  });
  server.Get(route, [&ledger](const httplib::Request&, httplib::Response& response) {
    ledger.count_refusal();
    response.set_header("Allow", "POST");
    send_text(response, 405, "Use POST, with a JSON body.");
  });
}

} // namespace wfcore

#include "server.hpp"

#include "http_headers.hpp"

#include <set>

namespace mcp {
namespace {

constexpr const char* list_method = "tools/list";
constexpr std::size_t max_pages = 1000;
constexpr int max_round_trips = 20;
constexpr int header_mismatch = -32020;

wf::Tool offered_tool(const Json& listed) {
  return {.name = listed["name"].string(),
          .description = text_of(listed["description"]),
          .input_schema = listed["inputSchema"],
          .title = text_of(listed["title"]),
          .output_schema = listed["outputSchema"],
          .annotations = listed["annotations"],
          .extras = without_keys(listed, {"name", "description", "inputSchema", "title",
                                          "outputSchema", "annotations"})};
}

} // namespace

Json failed_call(const std::string& text) {
  Json result = Object{{"isError", true}};
  result.set("content", Array{}).push(Object{{"type", "text"}, {"text", text}});
  return result;
}

Server::Server(Connection connection) : session_(std::move(connection)) {
  list_tools();
  // Some servers add tools as soon as they know the client's capabilities.
  follow_change();
}

void Server::fail_for_lack_of_tools() {
  session_.fail(list_method, Failure("listed no tools"));
}

std::string Server::reported_name() const {
  const Json& introduction = session_.introduction();
  return text_of((session_.is_stateless() ? introduction["_meta"][server_info_key]
                                          : introduction["serverInfo"])["name"]);
}

std::string Server::instructions() const {
  return text_of(session_.for_agent(session_.introduction()["instructions"]));
}

void Server::follow_change() {
  if (session_.take_tool_change(tools_may_change() ? 20ms : 0ms)) {
    list_tools();
  }
}

Array Server::listed_on_every_page() {
  Array listed;
  std::set<std::string> cursors;
  for (Json params = Object{};;) {
    const json_rpc::Outcome page = session_.request(list_method, params);
    if (page.failed_with(json_rpc::method_not_found) &&
        session_.introduction()["capabilities"]["tools"].is_null()) {
      return listed; // It has only resources or prompts.
    }
    if (page.failed()) {
      session_.fail(list_method, Failure("refused", page.error_text()));
    }
    std::ranges::copy(items_of(page.result["tools"]), std::back_inserter(listed));
    // Only the stateless revision says that an empty cursor is a cursor. Older servers end with
    // one.
    const Json& cursor = page.result["nextCursor"];
    if (!cursor.is_string() || (cursor.string().empty() && !session_.is_stateless())) {
      return listed;
    }
    if (!cursors.insert(cursor.string()).second) {
      session_.fail(
          list_method,
          Failure("gave the same cursor twice, so its listing would never end", cursor.string()));
    }
    if (cursors.size() >= max_pages) {
      session_.fail(list_method,
                    Failure("listed more than " + std::to_string(max_pages) + " pages"));
    }
    params.set("cursor", cursor);
  }
}

void Server::list_tools() {
  std::vector<wf::Tool> tools;
  std::set<std::string> names;
  for (const Json& listed : listed_on_every_page()) {
    const Json tool = session_.for_agent(listed);
    const std::string name = text_of(tool["name"]);
    if (name.empty() || !tool["inputSchema"].is_object()) {
      session_.fail(list_method,
                    Failure("listed a tool with no name or no inputSchema", tool.dump()));
    }
    if (!names.insert(name).second) {
      session_.fail(list_method, Failure("listed a tool twice", name));
    }
    if (session_.is_http() && session_.is_stateless() &&
        !has_valid_header_marks(tool["inputSchema"])) {
      wf::log("the tool " + name + " is left out, as by every client: its x-mcp-header is invalid");
    } else {
      tools.push_back(offered_tool(tool));
    }
  }
  tools_ = std::move(tools);
  newly_listed_ = true;
}

json_rpc::Outcome Server::send_call(const Json& params, const wf::Client* client) {
  const auto tool = std::ranges::find(tools_, params["name"].string(), &wf::Tool::name);
  return session_.request("tools/call", params, client,
                          tool == tools_.end()
                              ? StringMap()
                              : parameter_headers(tool->input_schema, params["arguments"]));
}

Json Server::call(const std::string& tool, const Json& arguments, const wf::Client* client) {
  const Json first = Object{{"name", tool}, {"arguments", session_.for_server(arguments)}};
  Json params = first;
  for (int round = 0; round < max_round_trips; ++round) {
    json_rpc::Outcome outcome = send_call(params, client);
    if (outcome.failed_with(header_mismatch)) { // the tool's schema may have changed
      list_tools();
      outcome = send_call(params, client);
    }
    if (outcome.failed()) {
      return session_.for_agent(failed_call(outcome.error_text()));
    }
    const Json& result = outcome.result;
    if (text_of(result["resultType"]) != "input_required") {
      return session_.for_agent(result);
    }
    params = first;
    if (result["requestState"].is_string()) {
      params.set("requestState", result["requestState"]);
    }
    Json& answers = params.set("inputResponses", Object{});
    for (const wf::Member& question : members_of(result["inputRequests"])) {
      const json_rpc::Outcome reply = session_.relay(question.value, client);
      if (reply.result.is_null()) {
        return failed_call(reply.error_text());
      }
      answers.set(question.key, reply.result);
    }
  }
  session_.fail("tools/call",
                Failure("asked for input " + std::to_string(max_round_trips) + " times"));
}

} // namespace mcp

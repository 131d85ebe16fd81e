#include "catalog.hpp"

#include "json_rpc/message.hpp"
#include "task_rows/rows.hpp"

namespace gym {
namespace {

using common::quote;
using task_rows::Part;

constexpr std::size_t tasks_limit_mib = 64;
constexpr int most_tool_pages = 100;

const wf::Tool* find_tool(const std::vector<wf::Tool>& tools, const std::string& name) {
  const auto found = std::find_if(tools.begin(), tools.end(),
                                  [&name](const wf::Tool& tool) { return tool.name == name; });
  return found == tools.end() ? nullptr : &*found;
}

/// As text with the keys in order, since rows need not agree on that.
std::string canonical(const wf::Json& value) {
  if (!value.is_object()) {
    return value.dump();
  }
  wf::Strings members;
  for (const auto& [key, member] : value.object()) {
    members.push_back(wf::Json(key).dump() + canonical(member));
  }
  std::sort(members.begin(), members.end());
  return "{" + common::join(members) + "}";
}

wf::Tool tool_of(const Part& given, const std::string& schema_key) {
  const Part name = given.required("name");
  if (!is_tool_route(name.text())) {
    throw name.error(quote(name.text()) + " cannot be a tool's route on the server");
  }
  const Part description = given.optional("description");
  const Part schema = given.optional(schema_key);
  if (!schema.value.is_null() && !schema.value.is_object()) {
    throw schema.must_be("an object");
  }
  return {name.text(), description.value.is_null() ? "" : description.text(),
          schema.value.is_null()
              ? wf::Json(wf::Object{{"type", "object"}, {"properties", wf::Object{}}})
              : schema.value};
}

void add_tools(const Part& listed, std::vector<wf::Tool>& tools) {
  if (listed.value.is_null()) {
    return;
  }
  for (const Part& given : listed.items()) {
    if (const Part type = given.required("type"); type.text() != "function") {
      throw type.must_be("\"function\"");
    }
    wf::Tool tool = tool_of(given, "parameters");
    const wf::Tool* known = find_tool(tools, tool.name);
    if (known == nullptr) {
      tools.push_back(std::move(tool));
    } else if (known->description != tool.description ||
               canonical(known->input_schema) != canonical(tool.input_schema)) {
      throw given.error("defines " + quote(tool.name) +
                        " differently than before; put such rows in files of their own");
    }
  }
}

/// Each server gives `ground_truth` its own meaning, such as an expected answer. Only a list of
/// calls is a solution; one with either key of a call is taken as meant to be, so a typo shows.
bool lists_calls(const Part& ground_truth) {
  wf::Json value;
  try {
    value = ground_truth.unwrapped();
  } catch (const wf::Error&) {
    return false;
  }
  const auto is_call = [](const wf::Json& item) {
    return !item["name"].is_null() || !item["arguments"].is_null();
  };
  return value.is_array() && (value.array().empty() || is_call(value.array().front()));
}

} // namespace

bool is_tool_route(std::string_view name) {
  static const wf::Strings reserved{"verify", "seed_session", "close_session", "aggregate_metrics",
                                    "mcp"};
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '.';
  };
  return !name.empty() && !name.starts_with('.') && !common::has(reserved, name) &&
         std::all_of(name.begin(), name.end(), is_plain);
}

wf::Catalog read_catalog(const std::string& tasks_file) {
  wf::Catalog catalog;
  const auto read_rest = [&catalog](const Part& row, std::string_view text, wf::Task& task) {
    add_tools(row.required("responses_create_params").optional("tools"), catalog.tools);
    const Part ground_truth = row.optional("ground_truth");
    if (lists_calls(ground_truth)) {
      task.solution = task_rows::solution_of(ground_truth);
    } else {
      task.setup.scripted_skip = {"no-solution",
                                  "task " + task.id + " has no calls in its ground_truth to play",
                                  "use a replay or a live model"};
    }
    task.data = wf::Object{{"row", text}};
  };
  const common::Source source = common::read_source(tasks_file, tasks_limit_mib);
  for (task_rows::TaskRow& row : task_rows::read_rows(source, read_rest)) {
    catalog.tasks.push_back(std::move(row.task));
  }
  return catalog;
}

std::vector<wf::Tool> listed_tools(Connection server, std::chrono::seconds limit) {
  const std::string fix = "mend the server's tool listing, or give the rows `tools`";
  std::vector<wf::Tool> tools;
  wf::Json params = wf::Object{};
  for (int page = 0; page < most_tool_pages; ++page) {
    // Gym's endpoint is stateless, and lists every tool to a caller without a session.
    const wf::Json request = json_rpc::request(page, "tools/list", params);
    const Reply reply = server.post("/mcp", request.dump(), limit);
    const wf::Json result = reply.json()["result"];
    if (result.is_null()) {
      if (page > 0 || reply.status >= 500) {
        throw wf::Error::broken("/mcp answered " + reply.summary(), fix);
      }
      return {};
    }
    try {
      for (const Part& given : Part{result["tools"], "tools"}.items()) {
        tools.push_back(tool_of(given, "inputSchema"));
      }
    } catch (const wf::Error& failure) {
      throw wf::Error::broken(std::string("in the listing of /mcp, ") + failure.what(), fix);
    }
    if (result["nextCursor"].is_null()) {
      return tools;
    }
    params.set("cursor", result["nextCursor"]);
  }
  throw wf::Error::broken("the listing of /mcp does not end", fix);
}

} // namespace gym

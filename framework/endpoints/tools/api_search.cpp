#include "endpoints/tools/api_search.hpp"

#include "base/text.hpp"

#include <set>

namespace wfcore {
namespace {

constexpr std::size_t most_found = 10;

json::value one_text_parameter(const char* name, const char* description) {
  return {{"type", "object"},
          {"properties", json::object{{name, {{"type", "string"}, {"description", description}}}}},
          {"required", to_json(Strings{name})}};
}

/// In lower case, and without a plural s.
std::set<std::string> words_of(const std::string& text) {
  std::set<std::string> words;
  std::string word;
  for (const unsigned char letter : text + " ") {
    if (std::isalnum(letter) != 0 || letter >= 0x80) {
      word += static_cast<char>(std::tolower(letter));
    } else if (!word.empty()) {
      words.insert(word.size() > 3 && word.ends_with('s') ? word.substr(0, word.size() - 1) : word);
      word.clear();
    }
  }
  return words;
}

ToolResult search(const Toolset& apps, const std::string& query) {
  const std::set<std::string> wanted = words_of(query);
  std::vector<std::pair<double, const OfferedTool*>> ranked;
  for (const OfferedTool& tool : apps.tools) {
    const auto in_name = words_of(address_of(apps, tool.name).app + " " + tool.name);
    const auto in_description = words_of(tool.description);
    double score = 0;
    for (const std::string& word : wanted) {
      // A word counts for more in a name, and for more still in a short one.
      score += in_name.contains(word)          ? 2 + 1.0 / static_cast<double>(in_name.size())
               : in_description.contains(word) ? 1
                                               : 0;
    }
    if (score > 0) {
      ranked.emplace_back(score, &tool);
    }
  }
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& left, const auto& right) { return left.first > right.first; });
  json::array found;
  for (std::size_t index = 0; index < std::min(ranked.size(), most_found); ++index) {
    const OfferedTool& tool = *ranked[index].second;
    found.push_back(
        json::object{{"path", address_of(apps, tool.name).path()}, {"summary", summary_of(tool)}});
  }
  return {
      dump({{"endpoints", found}, {"total", ranked.size()}, {"apps", to_json(app_names(apps))}})};
}

ToolResult describe(const Toolset& apps, const std::string& path) {
  for (const OfferedTool& tool : apps.tools) {
    if (address_of(apps, tool.name).path() == path) {
      return {dump({{"method", "POST"},
                    {"path", path},
                    {"description", tool.description},
                    {"json_body", tool.input_schema}})};
    }
  }
  return {fmt::format("There is no endpoint '{}'. Find one with {}.", excerpt(path), search_tool),
          true};
}

} // namespace

Toolset api_search_toolset(const std::string& server) {
  return {server,
          {{search_tool,
            "Find the HTTP endpoints of the apps by keywords. Returns the paths that match best.",
            one_text_parameter("query", "Words for what you want to do, or the name of an app.")},
           {describe_tool,
            "Get the documentation of one HTTP endpoint: what it does, and the schema of its JSON "
            "body.",
            one_text_parameter("path", "A path that the search returned.")}}};
}

ToolResult answer_api_search(const Toolset& apps, const std::string& tool,
                             const json::value& arguments) {
  return tool == search_tool ? search(apps, text_at(arguments, "query"))
                             : describe(apps, text_at(arguments, "path"));
}

std::vector<Step> steps_to_find(const Toolset& apps, const std::string& tool) {
  return {
      {.tool = search_tool, .arguments = json::object{{"query", tool}}},
      {.tool = describe_tool, .arguments = json::object{{"path", address_of(apps, tool).path()}}}};
}

} // namespace wfcore

#include "features/check/harness/observed.hpp"

#include "base/text.hpp"

namespace wfcore {
namespace {

/// JSON's strings, numbers and lists are TOML's too, but for one control character.
std::string toml(const json::value& value) {
  std::string text = dump(value);
  std::ranges::replace(text, '\x7f', ' ');
  return text;
}

std::string toml_key(const std::string& key) {
  const auto is_bare = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  };
  return std::ranges::all_of(key, is_bare) ? key : toml(json::string(key));
}

std::string toml_table(const std::string& name, const json::object& values) {
  std::string text = "[" + name + "]\n";
  for (const auto& member : values) {
    text += fmt::format("{} = {}\n", toml_key(member.key()), toml(member.value()));
  }
  return text;
}

} // namespace

std::optional<json::object> observed_prefix(const std::string& server, const std::string& tool,
                                            const ToolName& shown) {
  if (!shown.space.empty()) {
    if (shown.name != tool || !shown.space.ends_with(server)) {
      return std::nullopt;
    }
    return json::object{{"tool_prefix", shown.space.substr(0, shown.space.size() - server.size())},
                        {"tool_namespace", true}};
  }
  if (!shown.name.ends_with(tool)) {
    return std::nullopt;
  }
  const std::string head = shown.name.substr(0, shown.name.size() - tool.size());
  const std::size_t at = head.rfind(server);
  json::object found{{"tool_prefix", head.substr(0, at)}, {"tool_namespace", false}};
  if (at != std::string::npos) {
    found["tool_separator"] = head.substr(at + server.size());
  }
  return found;
}

std::optional<json::object> observed_punctuation(Naming naming, const std::string& server,
                                                 const std::string& tool, const ToolName& shown) {
  for (const char* kept : {"_-.", "_-", "_.", "_"}) {
    for (const char* replacement : {"_", "-", "__", "--", ""}) {
      naming.kept_punctuation = kept;
      naming.replacement = replacement;
      if (naming.predicts(server, tool, shown)) {
        return json::object{{"tool_name_punctuation", kept},
                            {"tool_name_replacement", replacement}};
      }
    }
  }
  return std::nullopt;
}

std::optional<json::object> observed_overflow(Naming naming, const std::string& server,
                                              const std::string& tool, const ToolName& shown) {
  naming.max_length = shown.name.size();
  for (const char* overflow : {"cut", "middle-cut", "hashed"}) {
    naming.overflow = overflow;
    if (naming.predicts(server, tool, shown)) {
      return json::object{{"tool_name_max_length", naming.max_length},
                          {"tool_name_overflow", overflow}};
    }
  }
  return std::nullopt;
}

std::string observed_table(const std::string& harness, const Checklist& checklist,
                           const std::vector<ItemResult>& results) {
  json::object constraints;
  // A matrix's table replaces the plugin's, so it repeats those that still hold.
  StringMap shortcomings = checklist.shortcomings;
  for (const ItemResult& result : results) {
    constraints.insert(result.observed.begin(), result.observed.end());
    // A limit on prompts keeps the plan from long ones, but makes none arrive.
    const bool mended = !result.observed.empty() && !result.observed.contains("max_prompt_bytes");
    if (result.status == Status::xpass || mended) {
      shortcomings.erase(result.id);
    } else if (result.status == Status::fail) {
      shortcomings[result.id] =
          fmt::format("{}{}{}", checklist.version, checklist.version.empty() ? "" : ": ",
                      excerpt(result.reason, 300));
    }
  }
  const std::string name = fmt::format("harness.{}.constraints", toml_key(harness));
  Strings tables;
  if (!constraints.empty()) {
    tables.push_back(toml_table(name, constraints));
  }
  if (shortcomings != checklist.shortcomings) {
    tables.push_back(toml_table(name + ".shortcomings", to_json(shortcomings)));
  }
  return join(tables, "\n");
}

} // namespace wfcore

#include "judge/matching.hpp"

#include "base/text.hpp"

#include <utf8.h>

#include <charconv>
#include <set>

namespace wfcore {
namespace {

/// A shorter description could stand in an unrelated one by chance.
constexpr std::size_t distinctive_length = 24;
constexpr std::size_t compared_length = 80;

bool descriptions_match(std::string_view offered, std::string_view shown) {
  offered = trim(offered);
  shown = trim(shown);
  if (offered.size() < distinctive_length) {
    // Google's ADK puts a line of its own before it.
    return !offered.empty() && contains("\n" + std::string(shown), "\n" + std::string(offered));
  }
  return contains(shown, offered.substr(0, compared_length)) ||
         (shown.size() >= distinctive_length && offered.starts_with(shown));
}

std::set<std::string> property_names(const json::value& schema) {
  std::set<std::string> names;
  for (const auto& property : object_at(schema, "properties")) {
    names.emplace(property.key());
  }
  return names;
}

std::string letters_and_digits(std::string name) {
  std::erase_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return name;
}

/// The fields are in order of weight.
struct Likeness {
  bool description = false;
  bool properties = false;
  bool declared_name = false;
  bool exact_ending = false;
  std::size_t ending = 0; ///< The length of the offered name, if the shown one ends with it.

  auto operator<=>(const Likeness&) const = default;
};

std::optional<Likeness> likeness(const OfferedTool& offered, const ShownTool& shown,
                                 bool declared_name) {
  Likeness found{.description = descriptions_match(offered.description, shown.description),
                 .declared_name = declared_name};
  // Without a description to go by, the name must do; otherwise a harness's own tool of the same
  // name would be taken for the environment's.
  const bool undescribed = trim(offered.description).empty() || trim(shown.description).empty();
  if (!found.description && !found.declared_name && !undescribed) {
    return std::nullopt;
  }
  const std::string bare = letters_and_digits(offered.name);
  found.ending = letters_and_digits(shown.name.name).ends_with(bare) ? bare.size() : 0;
  found.exact_ending = shown.name.name.ends_with(offered.name);
  found.properties = property_names(offered.input_schema) == property_names(shown.schema);
  return found.description || found.declared_name || found.ending > 0 ? std::optional(found)
                                                                      : std::nullopt;
}

std::optional<char32_t> escaped_unit(std::string_view text) {
  unsigned unit = 0;
  const bool whole = text.size() >= 6 && text.starts_with("\\u") &&
                     std::from_chars(&text[2], &text[2] + 4, unit, 16).ptr == &text[2] + 4;
  return whole ? std::optional<char32_t>(unit) : std::nullopt;
}

/// Undoes JSON's escapes anywhere in a text that need not be JSON.
std::string unescaped(std::string_view text) {
  constexpr std::string_view escapes = "\"\\/bfnrt";
  constexpr std::string_view meanings = "\"\\/\b\f\n\r\t";
  std::string plain;
  while (!text.empty()) {
    const std::size_t simple =
        text.size() > 1 && text[0] == '\\' ? escapes.find(text[1]) : text.npos;
    const auto unit = escaped_unit(text);
    const auto low = unit ? escaped_unit(text.substr(6)) : std::nullopt;
    std::size_t length = 1;
    if (simple != text.npos) {
      plain += meanings[simple];
      length = 2;
    } else if (unit && low && *unit / 0x400 == 0x36 && *low / 0x400 == 0x37) {
      utf8::append(static_cast<char32_t>(0x10000 + *unit % 0x400 * 0x400 + *low % 0x400), plain);
      length = 12;
    } else if (unit && *unit / 0x800 != 0x1b) { // not half of a surrogate pair
      utf8::append(*unit, plain);
      length = 6;
    } else {
      plain += text[0];
    }
    text.remove_prefix(length);
  }
  return plain;
}

} // namespace

ShownNames match_tools(const Toolset& offered, const std::vector<ShownTool>& shown,
                       const std::optional<Naming>& naming) {
  struct Pair {
    Likeness likeness;
    const OfferedTool* offered;
    const ShownTool* shown;
  };
  std::vector<Pair> pairs;
  for (const OfferedTool& origin : offered.tools) {
    // Made once, not for each pair. Only a name that overflows may be shown as another.
    const ToolName full = naming ? naming->full_name(offered.server, origin.name) : ToolName();
    for (const ShownTool& tool : shown) {
      const bool declared =
          naming &&
          (naming->overflows(full) ? naming->predicts(offered.server, origin.name, tool.name)
                                   : tool.name == full);
      if (const auto found = likeness(origin, tool, declared)) {
        pairs.push_back({*found, &origin, &tool});
      }
    }
  }
  std::stable_sort(pairs.begin(), pairs.end(), [](const Pair& left, const Pair& right) {
    return left.likeness > right.likeness;
  });
  ShownNames names;
  std::set<const ShownTool*> taken;
  for (const Pair& pair : pairs) {
    if (!names.contains(pair.offered->name) && taken.insert(pair.shown).second) {
      names[pair.offered->name] = pair.shown->name;
    }
  }
  return names;
}

bool carries_text(std::string_view wrapped, std::string_view text) {
  text = trim(text);
  if (contains(wrapped, text)) {
    return true;
  }
  const std::string once = unescaped(wrapped);
  return contains(once, text) || contains(unescaped(once), text);
}

std::optional<std::size_t> prompt_position(const ModelRequest& request, std::string_view prompt) {
  for (std::size_t index = 0; index < request.messages.size(); ++index) {
    const Message& message = request.messages[index];
    if (message.role == Role::user && carries_text(message.text, prompt)) {
      return index;
    }
  }
  return std::nullopt;
}

} // namespace wfcore

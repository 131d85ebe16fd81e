#include "domain/naming.hpp"

#include "base/digest.hpp"
#include "base/text.hpp"

namespace wfcore {
namespace {

std::string cleaned(const Naming& naming, std::string_view name) {
  std::string result;
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool continues_character = (byte & 0xc0U) == 0x80U;
    if (!naming.kept_punctuation || std::isalnum(byte) != 0 ||
        contains(*naming.kept_punctuation, {&letter, 1})) {
      result += letter;
    } else if (!continues_character) {
      result += naming.replacement;
    }
  }
  return result;
}

} // namespace

ToolName Naming::full_name(std::string_view server, std::string_view tool) const {
  if (namespaced) {
    return {prefix + cleaned(*this, server), cleaned(*this, tool)};
  }
  const std::string head = separator ? cleaned(*this, server) + *separator : "";
  return {"", prefix + head + cleaned(*this, tool)};
}

ToolName Naming::final_name(std::string_view server, std::string_view tool) const {
  constexpr std::size_t hash_digits = 8;
  ToolName name = full_name(server, tool);
  if (overflows(name) && overflow == "middle-cut") {
    constexpr std::string_view gap = "...";
    const std::size_t half = (max_length - std::min(gap.size(), max_length)) / 2;
    name.name.replace(half, name.name.size() - 2 * half, gap);
  } else if (overflows(name) && overflow != "refused") {
    const std::string ending =
        overflow == "hashed" ? sha256_hex(tool).substr(0, std::min(hash_digits, max_length)) : "";
    name.name = name.name.substr(0, max_length - ending.size()) + ending;
  }
  return name;
}

bool Naming::predicts(std::string_view server, std::string_view tool, const ToolName& shown) const {
  const ToolName full = full_name(server, tool);
  if (overflows(full) && overflow == "hashed") {
    return shown.space == full.space && shown.name.size() <= max_length &&
           shown.name.starts_with(full.name.substr(0, max_length / 4));
  }
  return shown == final_name(server, tool);
}

std::optional<Naming> naming_from(const Constraints& constraints) {
  const auto& prefix = constraints.tool_prefix;
  const auto& separator = constraints.tool_separator;
  if (!prefix && !separator) {
    return std::nullopt;
  }
  return Naming{prefix.value_or(""),
                separator,
                constraints.tool_namespace,
                constraints.tool_name_punctuation,
                constraints.tool_name_replacement.value_or("_"),
                constraints.tool_name_max_length.value_or(0),
                constraints.tool_name_overflow.value_or("refused")};
}

} // namespace wfcore

#include "jsonc.hpp"

#include <filesystem>

namespace mcp {
namespace {

constexpr std::size_t config_limit_mib = 16;

/// The position of the quote that closes the one at `start`, or the text's size.
std::size_t closing_quote(std::string_view text, std::size_t start) {
  std::size_t at = start + 1;
  while (at < text.size() && text[at] != text[start]) {
    at += text[at] == '\\' && text[start] == '"' ? 2 : 1;
  }
  return std::min(at, text.size());
}

std::size_t line_at(std::string_view text, std::size_t at) {
  return static_cast<std::size_t>(std::ranges::count(text.substr(0, at), '\n')) + 1;
}

/// Returns where the comment at `start` ends.
std::size_t blank_comment(common::Source& source, std::size_t start) {
  std::string& text = source.text;
  const bool is_block = text[start + 1] == '*';
  const std::size_t close = text.find(is_block ? "*/" : "\n", start + 2);
  if (is_block && close == std::string::npos) {
    throw source.error(line_at(text, start), "this comment has no end");
  }
  const std::size_t end = is_block ? close + 2 : std::min(close, text.size());
  for (std::size_t at = start; at < end; ++at) {
    text[at] = text[at] == '\n' ? '\n' : ' ';
  }
  return end;
}

/// Every other byte keeps its place, so that the parser's errors name the right line.
void blank_comments_and_commas(common::Source& source) {
  std::string& text = source.text;
  std::size_t last = 0; // The last byte that is no space.
  bool after_comma = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.compare(at, 2, "/*") == 0 || text.compare(at, 2, "//") == 0) {
      at = blank_comment(source, at) - 1;
    } else if (std::isspace(static_cast<unsigned char>(text[at])) == 0) {
      if (after_comma && (text[at] == '}' || text[at] == ']')) {
        text[last] = ' ';
      }
      after_comma = text[at] == ',';
      last = at;
      at = text[at] == '"' ? closing_quote(text, at) : at;
    }
  }
}

/// Takes the value at the start of `rest`, up to its line's end.
std::string take_env_value(std::string_view& rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
  const bool quoted = !rest.empty() && common::contains("\"'`", rest.substr(0, 1));
  if (const std::size_t end = quoted ? closing_quote(rest, 0) : rest.size(); end < rest.size()) {
    std::string value(rest.substr(1, end - 1));
    if (rest[0] == '"') {
      value = replaced(replaced(replaced(value, "\\n", "\n"), "\\r", "\r"), "\\\"", "\"");
    }
    rest.remove_prefix(end);
    common::take_line(rest);
    return value;
  }
  const std::string_view line = rest.empty() ? rest : common::take_line(rest);
  return std::string(common::trim(line.substr(0, line.starts_with('#') ? 0 : line.find(" #"))));
}

} // namespace

JsoncFile::JsoncFile(const std::string& path)
    : source_(common::read_source(path, config_limit_mib)) {
  blank_comments_and_commas(source_);
  try {
    root_ = wf::parse_json(source_.text);
  } catch (const Error& mistake) {
    constexpr std::string_view before_place = " at byte ";
    const std::string cause = mistake.what();
    const std::size_t at = std::min(cause.find(before_place), cause.size());
    const std::string place = cause.substr(std::min(at + before_place.size(), cause.size()));
    const std::size_t byte = std::strtoull(place.c_str(), nullptr, 10);
    throw source_.error(line_at(source_.text, std::max<std::size_t>(byte, 1) - 1), cause);
  }
}

Error JsoncFile::error(const Strings& keys, const std::string& cause) const {
  const std::string& text = source_.text;
  std::size_t place = 0;
  for (const std::string& key : keys) {
    const std::string written = Json(key).dump();
    for (std::size_t at = place; (at = text.find(written, at + 1)) != std::string::npos;) {
      if (const std::size_t next = text.find_first_not_of(" \t\n", at + written.size());
          next != std::string::npos && text[next] == ':') {
        place = at;
        break;
      }
    }
  }
  return source_.error(line_at(text, place), cause);
}

StringMap read_env_file(const std::string& path) {
  if (std::error_code unknown; std::filesystem::file_size(path, unknown) <= 2) {
    return {};
  }
  const std::string text = common::read_source(path, config_limit_mib).text;
  StringMap variables;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t end = rest.find_first_of("=\n#");
    if (end == std::string_view::npos || rest[end] != '=') {
      common::take_line(rest);
      continue;
    }
    std::string_view name = common::trim(rest.substr(0, end));
    name = name.starts_with("export ") ? common::trim(name.substr(name.find(' '))) : name;
    rest.remove_prefix(end + 1);
    variables[std::string(name)] = take_env_value(rest);
  }
  variables.erase("");
  return variables;
}

} // namespace mcp

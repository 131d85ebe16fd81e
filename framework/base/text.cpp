#include "base/text.hpp"

#include "base/masking.hpp"

#include <fmt/format.h>
#include <utf8.h>

namespace wfcore {
namespace {

constexpr std::string_view spaces = " \t\r\n";
/// Secrets are masked before text is cut, this far past the cut, so that none is left in part.
constexpr std::size_t secret_margin = 16384;

std::string one_line(std::string_view text) {
  std::string line(text);
  std::replace_if(
      line.begin(), line.end(),
      [](char letter) {
        return contains(spaces, {&letter, 1});
      },
      ' ');
  return valid_utf8(std::move(line));
}

} // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (const char32_t code : utf8::utf8to32(valid_utf8(std::string(text)))) {
    if ((code < 0x20 && code != '\n') || (code >= 0x7f && code < 0xa0)) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned>(code));
    } else {
      utf8::append(code, shown);
    }
  }
  return shown;
}

std::string excerpt(std::string_view text, std::size_t limit) {
  const std::string clean = masked(trim(text).substr(0, limit + secret_margin));
  return one_line(std::string_view(clean).substr(0, limit)) + (clean.size() > limit ? "…" : "");
}

std::string last_words(std::string_view text, std::size_t limit) {
  text = trim(text);
  const std::string clean =
      masked(text.substr(text.size() - std::min(text.size(), limit + secret_margin)));
  return clean.size() > limit ? "…" + one_line(clean.substr(clean.size() - limit))
                              : one_line(clean);
}

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(spaces);
  if (first == std::string_view::npos) {
    return {};
  }
  return text.substr(first, text.find_last_not_of(spaces) - first + 1);
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    const std::string_view line = text.substr(0, end);
    lines.push_back(line.ends_with('\r') ? line.substr(0, end - 1) : line);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::string name_some(const std::vector<std::string>& names, std::size_t most) {
  if (names.size() <= most) {
    return join(names);
  }
  const std::vector first(names.begin(), names.begin() + static_cast<std::ptrdiff_t>(most));
  return fmt::format("{} and {} more", join(first), names.size() - most);
}

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

} // namespace wfcore

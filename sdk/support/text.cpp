#include "support/text.hpp"

#include <utf8.h>

namespace wfcore {

std::string valid_utf8(std::string text) {
  if (utf8::is_valid(text.begin(), text.end())) {
    return text;
  }
  // utfcpp throws on a sequence that the end of the text cuts short, so one more byte follows it.
  text += ' ';
  std::string valid = utf8::replace_invalid(text);
  valid.pop_back();
  return valid;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return lower;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    text.append(&part == parts.data() ? "" : separator).append(part);
  }
  return text;
}

} // namespace wfcore

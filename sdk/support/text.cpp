#include "support/text.hpp"

#include <utf8.h>

namespace wfcore {
namespace {

std::string shell_word(const std::string& word) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) {
    return word;
  }
  std::string quoted = "'";
  for (const char letter : word) {
    quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  }
  return quoted + "'";
}

} // namespace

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

std::string shell_words(const std::vector<std::string>& argv) {
  std::vector<std::string> words(argv.size());
  std::transform(argv.begin(), argv.end(), words.begin(), shell_word);
  return join(words, " ");
}

} // namespace wfcore

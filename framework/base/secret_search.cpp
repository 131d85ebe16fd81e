#include "base/secret_search.hpp"

#include "base/text.hpp"

#include <charconv>
#include <cstring>
#include <utf8.h>

namespace wfcore {
namespace {

/// Fewer bytes of a secret are left beside a cut, since they match by chance.
constexpr std::size_t shortest_remnant = 6;

std::uint32_t first_bytes(std::string_view text) {
  std::uint32_t bytes = 0;
  static_assert(sizeof bytes == shortest_secret);
  std::memcpy(&bytes, text.data(), sizeof bytes);
  return bytes;
}

std::optional<char32_t> hex_at(std::string_view text, std::size_t at, std::size_t digits) {
  if (at + digits > text.size()) {
    return std::nullopt;
  }
  unsigned value = 0;
  const char* end = text.data() + at + digits;
  return std::from_chars(text.data() + at, end, value, 16).ptr == end
             ? std::optional<char32_t>(value)
             : std::nullopt;
}

/// What the start of `text` stands for, and how many bytes it takes.
std::pair<std::string, std::size_t> first_escape(std::string_view text) {
  if (const auto byte = hex_at(text, 1, 2); text.front() == '%' && byte) {
    return {std::string(1, static_cast<char>(*byte)), 3};
  }
  if (text.front() != '\\') {
    return {std::string(1, text.front()), 1};
  }
  // JSON inside JSON doubles the backslashes.
  const std::size_t slashes = std::min(text.find_first_not_of('\\'), text.size());
  const std::string_view rest = text.substr(slashes);
  if (const auto unit = hex_at(rest, 1, 4); rest.starts_with('u') && unit) {
    std::u16string units(1, static_cast<char16_t>(*unit));
    std::size_t size = slashes + 5;
    if (*unit >= 0xD800 && *unit < 0xE000) {
      const char32_t low = hex_at(text, size + slashes + 1, 4).value_or(0);
      if (*unit >= 0xDC00 || low < 0xDC00 || low >= 0xE000) {
        return {"", size};
      }
      units += static_cast<char16_t>(low);
      size *= 2;
    }
    return {utf8::utf16to8(units), size};
  }
  const bool is_space = rest.starts_with('n') || rest.starts_with('r') || rest.starts_with('t');
  return {is_space ? " " : "", slashes + (is_space ? 1 : 0)};
}

/// Text without the escapes of JSON and URLs. Quotes and backslashes are dropped, which undoes a
/// shell's quoting too, and '+' and all white space become a space.
struct Unescaped {
  explicit Unescaped(std::string_view source, bool decode = true) {
    for (std::size_t at = 0; at < source.size();) {
      if (!decode || (source[at] != '%' && source[at] != '\\')) {
        append(source[at], at, at + 1);
        ++at;
        continue;
      }
      const auto [bytes, size] = first_escape(source.substr(at));
      for (const char byte : bytes) {
        append(byte, at, at + size);
      }
      at += size;
    }
  }

  void append(char byte, std::size_t begin, std::size_t end) {
    if (byte != '"' && byte != '\'' && byte != '\\') {
      text += byte == '+' || byte == '\n' || byte == '\r' || byte == '\t' ? ' ' : byte;
      sources.emplace_back(begin, end);
    }
  }

  std::string text;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> sources; ///< Where each byte came from.
};

bool is_whole_word(std::string_view text, std::size_t begin, std::size_t end) {
  const auto is_word_letter = [text](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  return !is_word_letter(begin - 1) && !is_word_letter(end);
}

} // namespace

SecretSearch::SecretSearch(std::vector<SecretForm> forms) : forms_(std::move(forms)) {
  for (std::size_t index = 0; index < forms_.size(); ++index) {
    const SecretForm& form = forms_[index];
    for (const std::string& spelling :
         std::set{form.text, Unescaped(form.text).text, Unescaped(form.text, false).text}) {
      if (spelling.size() >= std::min(form.text.size(), distinct_length)) {
        add_needle(spelling, index, true);
      }
      for (std::size_t at = 0; form.any_part && at + telling_part <= spelling.size(); ++at) {
        add_needle(spelling.substr(at, telling_part), index, false);
      }
    }
  }
}

void SecretSearch::add_needle(std::string text, std::size_t form, bool whole) {
  if (text.size() >= shortest_secret) {
    const std::uint32_t key = first_bytes(text);
    by_first_bytes_[key].push_back({std::move(text), form, whole});
  }
}

std::vector<SecretSearch::Find> SecretSearch::finds_in(std::string_view text) const {
  std::vector<Find> finds;
  for (std::size_t at = 0; at + shortest_secret <= text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    const auto candidates = by_first_bytes_.find(first_bytes(rest));
    if (candidates == by_first_bytes_.end()) {
      continue;
    }
    for (const Needle& needle : candidates->second) {
      const std::size_t end = at + needle.text.size();
      if (rest.starts_with(needle.text) &&
          (!forms_[needle.form].whole_word || is_whole_word(text, at, end))) {
        finds.push_back({at, end, needle.form, needle.whole});
      }
    }
  }
  return finds;
}

/// The start of a secret before a sign that text was cut, and its end after one.
void SecretSearch::add_finds_at_cuts(std::string_view text, std::vector<Find>& finds) const {
  // The last four stand around the cuts in a long log and in the HTML report.
  for (const std::string_view sign :
       {"...", "…", "\n[wfcore: cut", "as follows]\n", "\n[… ", " cut …]\n"}) {
    for (std::size_t cut = text.find(sign); cut != std::string::npos;
         cut = text.find(sign, cut + sign.size())) {
      const std::size_t after = cut + sign.size();
      for (std::size_t index = 0; index < forms_.size(); ++index) {
        const std::string_view form = forms_[index].text;
        for (std::size_t size = shortest_remnant; size < form.size(); ++size) {
          if (text.substr(0, cut).ends_with(form.substr(0, size))) {
            finds.push_back({cut - size, cut, index, false});
          }
          if (text.substr(after).starts_with(form.substr(form.size() - size))) {
            finds.push_back({after, after + size, index, false});
          }
        }
      }
    }
  }
}

std::string SecretSearch::replaced(std::string_view text, const Filter& wanted) const {
  if (forms_.empty()) {
    return std::string(text);
  }
  std::vector<Find> finds = finds_in(text);
  if (text.find_first_of("%\\\"'+\n\r\t") != std::string_view::npos) {
    const Unescaped plain(text);
    for (const Find& find : finds_in(plain.text)) {
      finds.push_back({plain.sources[find.begin].first, plain.sources[find.end - 1].second,
                       find.form, find.whole});
    }
  }
  add_finds_at_cuts(text, finds);
  std::erase_if(finds, [&](const Find& find) { return wanted && !wanted(forms_[find.form]); });
  // Of those that begin together, the longest gives the label.
  std::ranges::sort(finds, [](const Find& left, const Find& right) {
    return std::tie(left.begin, right.end, left.form) < std::tie(right.begin, left.end, right.form);
  });
  std::string clean;
  std::size_t done = 0;
  for (const Find& find : finds) {
    if (find.begin >= done) {
      clean.append(text.substr(done, find.begin - done)).append(forms_[find.form].label);
    }
    done = std::max(done, find.end);
  }
  return clean.append(text.substr(done));
}

std::set<std::string> SecretSearch::found_whole_in(std::string_view text) const {
  std::set<std::string> found;
  for (const Find& find : finds_in(text)) {
    if (find.whole) {
      found.insert(forms_[find.form].text);
    }
  }
  return found;
}

} // namespace wfcore

#include "features/report/html/html_clip.hpp"

#include <fmt/format.h>

namespace wfcore {
namespace {

struct Limits {
  std::size_t text;
  std::size_t items;
};

std::string clipped_text(std::string_view text, std::size_t most) {
  if (text.size() <= most + cut_mark(text.size()).size()) {
    return std::string(text);
  }
  const auto letter_start = [text](std::size_t place) {
    while (place > 0 && (static_cast<unsigned char>(text[place]) & 0xC0U) == 0x80U) {
      --place;
    }
    return place;
  };
  const std::size_t head = letter_start(most / 2);
  const std::size_t tail = letter_start(text.size() - (most / 2));
  return fmt::format("{}{}{}", text.substr(0, head), cut_mark(tail - head), text.substr(tail));
}

json::value clipped(const json::value& value, const Limits& limits) {
  if (const json::string* text = value.if_string()) {
    return json::string(clipped_text(*text, limits.text));
  }
  if (const json::array* items = value.if_array()) {
    json::array kept;
    const std::size_t gone = items->size() - std::min(items->size(), limits.items);
    for (std::size_t index = 0; index < items->size(); ++index) {
      if (gone > 0 && index == limits.items / 2) {
        kept.emplace_back(fmt::format("[… {} items cut …]", gone));
        index += gone;
      }
      kept.push_back(clipped((*items)[index], limits));
    }
    return kept;
  }
  if (const json::object* members = value.if_object()) {
    constexpr std::size_t fewest_members = 32; // more than any record that the page reads has
    json::object kept;
    for (const auto& member : *members) {
      if (kept.size() == std::max(limits.items, fewest_members)) {
        kept["…"] = fmt::format("[… {} keys cut …]", members->size() - kept.size());
        break;
      }
      kept[clipped_text(member.key(), limits.text)] = clipped(member.value(), limits);
    }
    return kept;
  }
  return value;
}

} // namespace

std::string cut_mark(std::size_t bytes) {
  return fmt::format("\n[… {} bytes cut …]\n", bytes);
}

std::string embeddable(const json::value& value) {
  const std::string plain = dump(value);
  std::string text;
  text.reserve(plain.size());
  for (const char letter : plain) {
    if (letter == '<') {
      text += "\\u003c";
    } else {
      text += letter;
    }
  }
  return text;
}

bool clip(json::value& value, std::size_t most_bytes) {
  constexpr std::size_t shortest_text = 256;
  constexpr std::size_t most_items = 512;
  if (embeddable(value).size() <= most_bytes) {
    return false;
  }
  for (Limits limits{most_bytes * 3 / 4, most_items}; limits.items >= 2;) {
    if (json::value shorter = clipped(value, limits); embeddable(shorter).size() <= most_bytes) {
      value = std::move(shorter);
      return true;
    }
    (limits.text > shortest_text ? limits.text : limits.items) /= 2;
  }
  value = json::string(cut_mark(dump(value).size()));
  return true;
}

} // namespace wfcore

// Changing bytes mostly breaks the JSON, which tests only Boost. This changes one value of one
// line.

#include "fuzzer.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

#include <random>

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chose the names.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed);
// NOLINTEND(readability-identifier-naming)

using namespace wfcore;

namespace {

void list_values(json::value& value, std::vector<json::value*>& values) {
  values.push_back(&value);
  if (json::array* items = value.if_array()) {
    for (json::value& item : *items) {
      list_values(item, values);
    }
  } else if (json::object* members = value.if_object()) {
    for (auto& member : *members) {
      list_values(member.value(), values);
    }
  }
}

std::string mutated(std::string text) {
  const std::size_t size = text.size();
  text.resize(size + 32);
  text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, text.size()));
  return text;
}

void mutate(json::value& whole, std::minstd_rand& random) {
  static const json::array oddities =
      parse_json(R"([null, true, 0, -1, 0.1, 1e308, 18446744073709551615, "", [], {}, [null]])")
          .as_array();
  std::vector<json::value*> values;
  list_values(whole, values);
  json::value& chosen = *values[random() % values.size()];
  json::value other = *values[random() % values.size()];
  json::array* items = chosen.if_array();
  json::object* members = chosen.if_object();
  const auto way = random() % 4;
  if (way == 0) {
    chosen = oddities[random() % oddities.size()];
  } else if (way > 1 && chosen.is_string()) {
    chosen = mutated(std::string(chosen.get_string()));
  } else if (way == 2 && items != nullptr && !items->empty()) {
    items->erase(items->begin() + random() % items->size());
  } else if (way == 3 && items != nullptr && !items->empty()) {
    other = items->at(random() % items->size());
    items->insert(items->begin() + random() % items->size(), std::move(other));
  } else if (way > 1 && members != nullptr && !members->empty()) {
    const std::string key((members->begin() + random() % members->size())->key());
    if (way == 3) {
      members->insert_or_assign(mutated(key), json::value(members->at(key)));
    }
    members->erase(key);
  } else {
    chosen = std::move(other);
  }
}

} // namespace

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned seed) {
  std::minstd_rand random(seed);
  const auto views = split_lines(test::as_text(data, size));
  Strings lines(views.begin(), views.end());
  if (!lines.empty() && random() % 4 != 0) {
    std::string& line = lines[random() % lines.size()];
    if (auto value = try_parse_json(line)) {
      mutate(*value, random);
      line = dump(*value);
      if (const std::string text = join(lines, "\n"); text.size() <= room) {
        return text.copy(reinterpret_cast<char*>(data), room);
      }
    }
  }
  return LLVMFuzzerMutate(data, size, room);
}

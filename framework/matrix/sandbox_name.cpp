#include "matrix/sandbox_name.hpp"

#include "support/error.hpp"

#include <boost/regex.hpp>

#include <random>

namespace wfcore {
namespace {

constexpr std::string_view usual_prefix = "wf-";

/// A shorter name has too few random characters to spare any for the prefix.
constexpr std::size_t distinct_length = 10;
constexpr int tries = 300;

} // namespace

struct NameMaker::Pattern {
  boost::regex expression;

  bool fits(const std::string& name) const { return boost::regex_match(name, expression); }
  bool may_start(const std::string& name) const {
    return boost::regex_match(name, expression, boost::match_partial);
  }

  /// Adds the first candidate after which the name could still fit.
  bool extend(std::string& name, const std::string& candidates) const {
    const auto next = std::find_if(candidates.begin(), candidates.end(),
                                   [&](char letter) { return may_start(name + letter); });
    if (next != candidates.end()) {
      name += *next;
    }
    return next != candidates.end();
  }
};

NameMaker::NameMaker(const json::value& constraints)
    : max_length_(static_cast<std::size_t>(std::min<std::int64_t>(
          integer_at(constraints, "name_max_length").value_or(longest), longest))) {
  const std::string pattern = text_at(constraints, "name_pattern");
  try {
    pattern_ = std::make_shared<Pattern>(Pattern{boost::regex(pattern.empty() ? ".+" : pattern)});
  } catch (const boost::regex_error& error) {
    throw Error::bad_input(
        fmt::format("'name_pattern' is no regular expression: {}", error.what()));
  }
}

std::optional<std::string> NameMaker::make(std::uint64_t seed, std::size_t length) const {
  std::mt19937_64 random(seed);
  std::string plain = "abcdefghijklmnopqrstuvwxyz0123456789";
  std::string others = "ABCDEFGHIJKLMNOPQRSTUVWXYZ-_.";
  std::optional<std::string> longest_found;
  for (int attempt = 0; attempt < tries; ++attempt) {
    const bool prefixed = attempt < 3 && std::min(max_length_, length) >= distinct_length;
    std::string name;
    std::optional<std::string> fitting;
    while (name.size() < max_length_ && (!fitting || name.size() < length)) {
      std::shuffle(plain.begin(), plain.end(), random);
      std::shuffle(others.begin(), others.end(), random);
      // Later attempts sometimes try punctuation first, for patterns that demand it mid-name.
      std::string candidates = attempt >= 10 && random() % 4 == 0 ? others + plain : plain + others;
      if (prefixed && name.size() < usual_prefix.size()) {
        candidates.insert(0, 1, usual_prefix[name.size()]);
      }
      if (!pattern_->extend(name, candidates)) {
        break;
      }
      fitting = pattern_->fits(name) ? std::optional(name) : fitting;
    }
    if (fitting && fitting->size() >= std::min({max_length_, length, distinct_length})) {
      return fitting;
    }
    if (fitting && fitting->size() > longest_found.value_or("").size()) {
      longest_found = fitting;
    }
  }
  return longest_found;
}

} // namespace wfcore

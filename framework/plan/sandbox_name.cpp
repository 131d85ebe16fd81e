#include "plan/sandbox_name.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "plan/pattern_sampler.hpp"

#include <boost/regex.hpp>

#include <random>

namespace wfcore {
namespace {

constexpr std::string_view usual_prefix = "wf-";
constexpr std::string_view usual_letters = "abcdefghijklmnopqrstuvwxyz0123456789";
/// How many characters of a usual name are random.
constexpr std::size_t random_length = NameMaker::usual_length - usual_prefix.size();

/// A shorter name has too few random characters to spare any for the prefix.
constexpr std::size_t distinct_length = 10;
/// At each length. The sampler does not keep every lookaround, so a sample may not fit.
constexpr int tries = 40;

/// The possible lengths from `wanted` up to `most`, then the shorter ones, longest first.
std::vector<std::size_t> lengths_to_try(const PatternSampler& sampler, std::size_t wanted,
                                        std::size_t most) {
  std::vector<std::size_t> lengths;
  for (std::size_t length = 1; length <= most; ++length) {
    if (sampler.lengths[length]) {
      lengths.insert(length < wanted ? lengths.begin() : lengths.end(), length);
    }
  }
  std::stable_partition(lengths.begin(), lengths.end(),
                        [wanted](std::size_t length) { return length >= wanted; });
  return lengths;
}

} // namespace

struct NameMaker::Pattern {
  boost::regex expression;

  bool fits(const std::string& name) const { return boost::regex_match(name, expression); }

  std::optional<std::string> sample(std::mt19937_64& random, std::size_t length,
                                    std::size_t most) const {
    const PatternSampler sampler = sampler_for(expression.str());
    if (length == usual_length) {
      // What the pattern fixes must not crowd out what tells two names apart.
      length = std::max(length, sampler.fixed + random_length);
    }
    for (const std::size_t tried : lengths_to_try(sampler, length, most)) {
      for (int attempt = 0; attempt < tries; ++attempt) {
        if (std::string name = sampler.sample(tried, random); fits(name)) {
          return name;
        }
      }
    }
    return std::nullopt;
  }
};

NameMaker::NameMaker(const Constraints& constraints)
    : max_length_(std::min<std::size_t>(constraints.name_max_length.value_or(longest), longest)) {
  const std::string pattern = constraints.name_pattern;
  try {
    pattern_ = std::make_shared<Pattern>(Pattern{boost::regex(pattern.empty() ? ".+" : pattern)});
  } catch (const boost::regex_error& error) {
    throw Error::bad_input(
        fmt::format("'name_pattern' is no regular expression: {}", error.what()));
  }
}

std::optional<std::string> NameMaker::make(std::uint64_t seed, std::size_t length) const {
  std::mt19937_64 random(seed);
  const std::size_t size = std::min(max_length_, length);
  std::string usual(size >= distinct_length ? usual_prefix : "");
  while (usual.size() < size) {
    usual += usual_letters[random() % usual_letters.size()];
  }
  if (!usual.empty() && pattern_->fits(usual)) {
    return usual;
  }
  return pattern_->sample(random, length, max_length_);
}

void require_fitting_name(const std::string& name, const Constraints& constraints) {
  const std::string said = fmt::format("the provider named its sandbox {}", excerpt(name, 80));
  if (const auto most = constraints.name_max_length; most && name.size() > *most) {
    throw Error::refused(
        fmt::format("{}, which has {} characters; name_max_length is {}", said, name.size(), *most),
        "make the provider's own names shorter");
  }
  const std::string& pattern = constraints.name_pattern;
  if (!pattern.empty() && !boost::regex_match(name, boost::regex(pattern))) {
    throw Error::refused(fmt::format("{}, which does not match name_pattern {}", said, pattern),
                         "make the provider's own names fit the pattern");
  }
}

} // namespace wfcore

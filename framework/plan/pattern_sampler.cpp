#include "plan/pattern_sampler.hpp"

#include <boost/regex.hpp>

#include <memory>

namespace wfcore {
namespace {

using Lengths = PatternSampler::Lengths;
using Sampler = std::shared_ptr<const PatternSampler>;

constexpr std::size_t unbounded = Lengths().size() - 1;

Sampler sampler(Lengths lengths, std::size_t fixed, decltype(PatternSampler::sample) sample) {
  return std::make_shared<const PatternSampler>(PatternSampler{lengths, fixed, std::move(sample)});
}

Sampler empty_text() {
  return sampler(Lengths().set(0), 0, [](std::size_t, std::mt19937_64&) { return std::string(); });
}

/// A literal, a class or an escape. Odd characters are taken only where no usual one will do.
Sampler one_character(const std::string& pattern) {
  const boost::regex expression(pattern, boost::regex::no_except);
  for (std::string letters :
       {"abcdefghijklmnopqrstuvwxyz0123456789", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "-_.", "+=@:,~"}) {
    std::erase_if(letters, [&](char letter) {
      return expression.status() != 0 || !boost::regex_match(std::string(1, letter), expression);
    });
    if (!letters.empty()) {
      const std::size_t fixed = letters.size() == 1 ? 1 : 0;
      return sampler(Lengths().set(1), fixed, [letters](std::size_t, std::mt19937_64& random) {
        return std::string(1, letters[random() % letters.size()]);
      });
    }
  }
  return sampler({}, 0, nullptr);
}

Sampler either(const Sampler& one, const Sampler& other) {
  const Lengths lengths = one->lengths | other->lengths;
  const std::size_t fixed = std::min(one->fixed, other->fixed);
  return sampler(lengths, fixed, [=](std::size_t length, std::mt19937_64& random) {
    const bool first = one->lengths[length] && (!other->lengths[length] || random() % 2 == 0);
    return (first ? one : other)->sample(length, random);
  });
}

Sampler sequence(const Sampler& head, const Sampler& tail) {
  Lengths lengths;
  for (std::size_t cut = 0; cut < lengths.size(); ++cut) {
    if (head->lengths[cut]) {
      lengths |= tail->lengths << cut;
    }
  }
  return sampler(lengths, head->fixed + tail->fixed,
                 [=](std::size_t length, std::mt19937_64& random) {
                   if (length == 0) {
                     return std::string();
                   }
                   std::vector<std::size_t> cuts;
                   for (std::size_t cut = 0; cut <= length; ++cut) {
                     if (head->lengths[cut] && tail->lengths[length - cut]) {
                       cuts.push_back(cut);
                     }
                   }
                   const std::size_t cut = cuts[random() % cuts.size()];
                   const std::string start = head->sample(cut, random);
                   return start + tail->sample(length - cut, random);
                 });
}

Sampler power(const Sampler& part, std::size_t times) {
  if (times <= 1) {
    return times == 0 ? empty_text() : part;
  }
  const Sampler even = power(sequence(part, part), times / 2);
  return times % 2 == 0 ? even : sequence(part, even);
}

Sampler repeated(const Sampler& part, std::size_t least, std::size_t most) {
  return sequence(power(part, least),
                  power(either(part, empty_text()), most - std::min(least, most)));
}

/// For `(?=ahead)rest`. Half of the samples are made to begin as `ahead` asks; the others suit a
/// lookahead that only limits `rest`, such as one for the length.
Sampler with_lookahead(const Sampler& ahead, const Sampler& rest) {
  return sampler(rest->lengths, std::max(ahead->fixed, rest->fixed),
                 [=](std::size_t length, std::mt19937_64& random) {
                   std::string text = rest->sample(length, random);
                   std::vector<std::size_t> sizes;
                   for (std::size_t size = 0; size <= length; ++size) {
                     if (ahead->lengths[size]) {
                       sizes.push_back(size);
                     }
                   }
                   if (!sizes.empty() && random() % 2 == 0) {
                     const std::size_t size = sizes[random() % sizes.size()];
                     text.replace(0, size, ahead->sample(size, random));
                   }
                   return text;
                 });
}

class Parser {
public:
  explicit Parser(std::string_view pattern) : rest_(pattern) {}

  Sampler alternatives() {
    const Sampler found = branch();
    return take("|") ? either(found, alternatives()) : found;
  }

private:
  Sampler branch() {
    Sampler found = empty_text();
    while (!rest_.empty() && !rest_.starts_with('|') && !rest_.starts_with(')')) {
      if (take("(?=")) {
        const Sampler ahead = alternatives();
        take(")");
        return sequence(found, with_lookahead(ahead, branch()));
      }
      found = sequence(found, quantified(atom()));
    }
    return found;
  }

  bool take(std::string_view start) {
    const bool there = rest_.starts_with(start);
    rest_.remove_prefix(there ? start.size() : 0);
    return there;
  }

  /// Empty unless the rest starts with a match.
  boost::cmatch take(const boost::regex& expression) {
    boost::cmatch found;
    if (!boost::regex_search(rest_.data(), rest_.data() + rest_.size(), found, expression,
                             boost::match_continuous)) {
      return boost::cmatch(); // NOLINT(modernize-return-braced-init-list): it is explicit.
    }
    rest_.remove_prefix(static_cast<std::size_t>(found.length()));
    return found;
  }

  Sampler atom() {
    static const boost::regex no_text(R"([$^]|\\[AbBzZ]|\(\?[-imsx]+\))");
    static const boost::regex opening(R"(\((?:(\?<?[=!])|\?[-imsx]*:|\?>|\?<\w+>)?)");
    static const boost::regex character(R"(\[\^?\]?(?:\[:\w+:\]|\\.|[^]])*\]|\\x\w\w|\\.|.)");
    if (!take(no_text).empty()) {
      return empty_text();
    }
    const boost::cmatch group = take(opening);
    if (group.empty()) {
      return one_character(take(character).str());
    }
    const Sampler inside = alternatives();
    take(")");
    return group[1].matched ? empty_text() : inside;
  }

  Sampler quantified(const Sampler& part) {
    static const boost::regex quantifier(R"((?:([*+?])|\{(\d{1,9})(,(\d{1,9})?)?\})[+?]?)");
    const boost::cmatch found = take(quantifier);
    if (found.empty()) {
      return part;
    }
    if (found[1].matched) {
      return repeated(part, found[1] == "+" ? 1 : 0, found[1] == "?" ? 1 : unbounded);
    }
    const std::size_t least = std::stoul(found[2]);
    const std::size_t most = found[4].matched ? std::stoul(found[4]) : unbounded;
    return repeated(part, least, found[3].matched ? most : least);
  }

  std::string_view rest_;
};

} // namespace

PatternSampler sampler_for(std::string_view pattern) {
  return *Parser(pattern).alternatives();
}

} // namespace wfcore

#include "dice.hpp"

#include "plan/sandbox_name.hpp"

#include <regex.h>

#include <set>

using namespace wfcore;
using namespace wfcore::test;

namespace {

/// A part of a pattern, and the length of the shortest text that it matches.
struct Piece {
  std::string pattern;
  std::size_t shortest;
};

const Strings classes{"[a-z]",     "[0-9]",   "[a-f0-9]",    "[A-Z_]",
                      "[-a-z0-9]", "[^a-z.]", "[[:alnum:]]", "."};

Piece some_piece(Dice& dice) {
  static const std::vector<Piece> fixed{{"-", 1},
                                        {"sbx", 3},
                                        {"-sandbox", 8},
                                        {"\\.local", 6},
                                        {"team-research-eu-", 17},
                                        {"(dev|prod)", 3},
                                        {"(-[a-z0-9]+)*", 0},
                                        {"(x[0-9]{2}|_)?", 0},
                                        {"@", 1}};
  if (dice.one_in(2)) {
    return dice.among(fixed);
  }
  const std::size_t least = dice.between(0, 4);
  return {fmt::format("{}{{{},{}}}", dice.among(classes), least, least + dice.between(0, 3)),
          least};
}

/// Some pieces, one of which is a run of any length.
Piece some_pattern(Dice& dice) {
  Piece whole{dice.among(classes) + "+", 1};
  for (std::size_t more = dice.between(0, 4); more > 0; --more) {
    const Piece piece = some_piece(dice);
    whole.pattern.insert(dice.one_in(2) ? 0 : whole.pattern.size(), piece.pattern);
    whole.shortest += piece.shortest;
  }
  return whole;
}

/// By libc, which shares no code with the names' maker.
bool matches(const std::string& pattern, const std::string& name) {
  regex_t compiled;
  REQUIRE(::regcomp(&compiled, ("^(" + pattern + ")$").c_str(), REG_EXTENDED | REG_NOSUB) == 0);
  const bool found = ::regexec(&compiled, name.c_str(), 0, nullptr, 0) == 0;
  ::regfree(&compiled);
  return found;
}

/// Checks that each of them fits.
std::set<std::string> make_names(const std::string& pattern, std::size_t limit, std::size_t count) {
  const NameMaker maker(Constraints{.name_max_length = limit, .name_pattern = pattern});
  std::set<std::string> names;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    const std::string name = maker.make(seed).value_or("");
    REQUIRE_MESSAGE((matches(pattern, name) && name.size() <= limit), "the name is '", name, "'");
    names.insert(name);
  }
  return names;
}

} // namespace

TEST_CASE("a name is found for any constraints that some name meets") {
  for_seeds(100, [](Dice& dice) {
    const Piece pattern = some_pattern(dice);
    const std::size_t limit = pattern.shortest + dice.between(0, 1) * dice.between(1, 40);
    INFO(pattern.pattern, " in ", limit);
    make_names(pattern.pattern, limit, 1);
  });
}

TEST_CASE("names are distinct wherever the constraints leave room") {
  for_seeds(40, [](Dice& dice) {
    const Piece pattern = some_pattern(dice);
    const std::size_t limit = pattern.shortest + dice.between(12, 40);
    INFO(pattern.pattern, " in ", limit);
    CHECK(make_names(pattern.pattern, limit, 20).size() == 20);
  });
}

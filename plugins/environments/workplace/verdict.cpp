#include "verdict.hpp"

namespace workplace {
namespace {

/// Names the first few of `lines` that `others` lacks. A line made twice must be there twice.
void note_surplus(Strings& notes, const std::string& label, const Strings& lines,
                  const Strings& others) {
  constexpr std::size_t most_named = 3;
  constexpr std::size_t longest_line = 240;
  Strings surplus;
  std::set_difference(lines.begin(), lines.end(), others.begin(), others.end(),
                      std::back_inserter(surplus));
  for (std::size_t index = 0; index < std::min(surplus.size(), most_named); ++index) {
    notes.push_back(label + ": " + shortened(surplus[index], longest_line));
  }
  if (surplus.size() > most_named) {
    notes.push_back(std::to_string(surplus.size() - most_named) + " more " + label);
  }
}

} // namespace

wf::Verdict judge(const Strings& expected, const Strings& actual) {
  Strings notes;
  note_surplus(notes, "missing", expected, actual);
  note_surplus(notes, "unexpected", actual, expected);
  return {expected == actual ? 1.0 : 0.0, actual, join(notes, "; ")};
}

} // namespace workplace

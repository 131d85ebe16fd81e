// What the reasons of several seams say alike.

#include "base/text.hpp"
#include "judge/seams.hpp"

namespace wfcore {

std::string label_of(const IssuedCall& issued) {
  if (!issued.intent) {
    return issued.call.id.empty() ? "the shell" : excerpt(issued.call.name.text(), 100);
  }
  const std::string tool = excerpt(issued.intent->tool, 100);
  const std::string& seen_as = issued.intent->seen_as;
  return seen_as.empty() || seen_as == tool
             ? tool
             : fmt::format("{} (called as {})", tool, excerpt(seen_as, 150));
}

std::string describe_answer(const Observations& seen, const IssuedCall& issued) {
  if (issued.answer) {
    return fmt::format("the model was told: \"{}\"", excerpt(*issued.answer));
  }
  return fmt::format("the model got no answer, and {} {}", seen.harness, describe_end(seen));
}

std::string describe_end(const Observations& seen) {
  const HarnessEnd& end = seen.end.value();
  if (end.cause == HarnessEnd::Cause::deadline) {
    return fmt::format("hung, and was stopped at the deadline of {} s", seen.timeout / 1s);
  }
  if (end.cause == HarnessEnd::Cause::grace) {
    return fmt::format("was still running {} s after the model's last turn, and was stopped",
                       seen.exit_grace / 1s);
  }
  if (end.outlived_turn) {
    return "ended its turn" + (end.failure ? ": " + excerpt(*end.failure) : "");
  }
  const Finished& finished = end.finished;
  const std::string errors = last_words(finished.err.tail());
  const std::string words = errors.empty() ? last_words(finished.out.tail()) : errors;
  return fmt::format("ended with {}{}{}", finished.ending(), words.empty() ? "" : ": ", words);
}

std::string last_output_of(const Observations& seen) {
  const HarnessEnd& end = seen.end.value();
  return end.finished.err.tail() + end.finished.out.tail() + end.failure.value_or("");
}

} // namespace wfcore

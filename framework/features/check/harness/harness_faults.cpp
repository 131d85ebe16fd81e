#include "features/check/harness/harness_item.hpp"

#include "judge/seams.hpp"

namespace wfcore {
namespace {

// The model recovers after so many faults, so that nobody waits out a long schedule of retries.
constexpr std::size_t passing_faults = 3;
constexpr std::size_t refusals_of_a_key = 6;

template <FaultKind kind, int status = 0>
void arrange(Probe& probe) {
  probe.fault = {
      .status = status, .times = status == 401 ? refusals_of_a_key : passing_faults, .kind = kind};
}

std::string retries(std::size_t count) {
  return count == 0   ? "did not retry"
         : count == 1 ? "retried once"
         : count == 2 ? "retried twice"
                      : fmt::format("retried {} times", count);
}

void judge(const Probe& probe, const ProbeRecord& record, ItemResult& result) {
  const Observations& seen = record.seen;
  expect_none(seen.launch);
  const std::size_t faults = seen.transcript.faults;
  expect(faults > 0,
         fmt::format("{} never asked the model; it {}", seen.harness, describe_end(seen)));
  const HarnessEnd& end = *seen.end;
  if (seen.transcript.finished()) {
    expect(probe.fault.status != 401,
           fmt::format("{} {} with a key that was refused", seen.harness, retries(faults)),
           "make it give up on a 401");
    expect_success(seen);
    result.reason = retries(faults) + ", and went on";
    return;
  }
  const std::string did = fmt::format("{} {}, and ", seen.harness, retries(faults - 1));
  expect(end.cause == HarnessEnd::Cause::itself, did + describe_end(seen),
         "bound its retries and their delays");
  expect(end.failure.has_value(), did + "reported success; it " + describe_end(seen),
         "make it report the failure, or let its plugin's failure() find that in its output");
  result.reason = fmt::format("{}, then {}", retries(faults - 1),
                              end.outlived_turn        ? "failed the turn"
                              : end.finished.code != 0 ? end.finished.ending()
                                                       : "said so, with exit status 0");
}

HarnessItem item(const char* id, void (*arrange_fault)(Probe&)) {
  return {id,
          "it gets past the model's fault, or ends and reports failure",
          id,
          judge,
          arrange_fault,
          Need::nothing,
          {"infra.success"}};
}

} // namespace

HarnessItems fault_items() {
  return {item("faults.401", arrange<FaultKind::status, 401>),
          item("faults.429", arrange<FaultKind::status, 429>),
          item("faults.500", arrange<FaultKind::status, 500>),
          item("faults.empty-answer", arrange<FaultKind::empty>),
          item("faults.cut-stream", arrange<FaultKind::cut>)};
}

} // namespace wfcore

#include "features/report/overview.hpp"

#include "base/text.hpp"
#include "run/storage/stored_run.hpp"

#include <fmt/core.h>

#include <set>

namespace wfcore {
namespace {

/// A sentence for each way in which a run is not whole: shards that are missing or unfinished, and
/// lines that it planned and does not have.
Strings gaps_of(const RunRecord& record, const Tally& tally) {
  constexpr std::size_t most_named = 1000;
  const MergedShards merged = record.merged.value_or(MergedShards());
  Strings gaps;
  for (const auto& [state, indexes] :
       {std::pair{"missing", &merged.missing}, {"unfinished", &merged.unfinished}}) {
    Strings shards;
    for (const std::size_t index : *indexes) {
      shards.push_back(std::to_string(index));
    }
    if (!shards.empty()) {
      const bool one = shards.size() == 1;
      gaps.push_back(fmt::format("{} {} of {} {} {}", one ? "shard" : "shards",
                                 name_some(shards, most_named), merged.shards, one ? "is" : "are",
                                 state));
    }
  }
  if (tally.missing() > 0) {
    gaps.push_back(count_of(tally.missing(), "episode") + " did not finish");
  }
  return gaps;
}

} // namespace

Overview::Overview(fs::path run)
    : folder(std::move(run)), record(read_run(folder)), tally(record), summary(record),
      causes(record) {
  std::set<std::string> derived;
  const auto count = [this](const Result& result) {
    tally.add(result);
    summary.add(result);
    causes.add(result);
    ++statuses[result.status];
    seconds += (result.seconds ? result.seconds->total : 0);
    has_evidence = has_evidence || !result.evidence.empty() || !result.attempts.empty();
  };
  for_each_result(folder, [&](const Result& result) {
    count(result);
    if (result.kind == ResultKind::check) {
      checks.push_back(result);
    } else if (result.is_derived()) {
      derived.insert(result.id);
    }
  });
  for (const Result& comparison : tally.derived()) {
    if (!derived.contains(comparison.id)) {
      count(comparison);
      unstored.push_back(comparison);
    }
  }
  gaps = gaps_of(record, tally);
}

std::string Overview::harness_version(const std::string& name) const {
  for (const RecordedPlugin& plugin : record.plugins) {
    if (plugin.kind == PluginKind::harness && plugin.name == name) {
      return plugin.program_version.empty() ? plugin.version : plugin.program_version;
    }
  }
  return "";
}

std::string Overview::console_text() const {
  const Terminal terminal = Terminal::detect();
  std::string text;
  for (const Cause& cause : causes.list()) {
    const std::size_t more = cause.ids.size() - 1;
    text += fmt::format(
        "{} {}{}   {}\n      {}\n      blame: {}\n      again: {}\n",
        terminal.status_word(cause.status), printable(excerpt(cause.example.id, 500)),
        more > 0 ? fmt::format(" and {} more", more) : "",
        printable(excerpt(cause.where)) + (baseline ? " (" + baseline->age_of(cause) + ")" : ""),
        printable(cause.example.reason),
        printable(excerpt(cause.kind + " " + cause.name +
                          (cause.owner.empty() ? "" : ", owned by " + cause.owner))),
        printable(excerpt(shell_words(cause.again), 2000)));
  }
  text += fmt::format("{}\n{}\n{}{}{}", summary.skips(terminal), summary.grid(terminal),
                      summary.checks(terminal), printable(summary.rewards()), tally.rates.text());
  for (const std::string& line : tally.flakes.lines()) {
    text += printable(excerpt(line, 1000)) + "\n";
  }
  for (const std::string& gap : gaps) {
    text += terminal.paint(Tint::magenta, printable(gap)) + "\n";
  }
  return text +
         fmt::format("{}; results in {}\n", summary.totals(terminal), printable(folder.string()));
}

} // namespace wfcore

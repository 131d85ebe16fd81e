#include "features/report/overview.hpp"

#include "base/text.hpp"
#include "run/storage/stored_run.hpp"

#include <fmt/format.h>

#include <set>

namespace wfcore {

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
  gaps = tally.gaps();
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
        printable(excerpt(label_of(cause.culprit) +
                          (cause.code.empty() ? "" : " (" + cause.code + ")") +
                          (cause.owner.empty() ? "" : ", owned by " + cause.owner))),
        printable(excerpt(shell_words(cause.again), 2000)));
  }
  text += fmt::format("{}\n{}\n{}{}{}", summary.skips(terminal), summary.grid(terminal),
                      summary.checks(terminal), printable(summary.rewards()), tally.rates.text());
  for (const std::string& line : tally.flakes.lines()) {
    text += printable(excerpt(line, 1000)) + "\n";
  }
  return text + fmt::format("{}; {}; results in {}\n", closing_lines(summary, tally, terminal),
                            tally.coverage.text(), printable(folder.string()));
}

} // namespace wfcore

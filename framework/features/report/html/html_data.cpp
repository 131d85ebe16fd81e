#include "features/report/html/html_data.hpp"

#include "base/text.hpp"
#include "domain/seam.hpp"
#include "features/report/html/html_clip.hpp"
#include "features/report/html/html_evidence.hpp"
#include "run/storage/stored_run.hpp"

#include <fmt/format.h>

#include <ostream>

namespace wfcore {
namespace {

constexpr std::size_t most_field_bytes = std::size_t{8} << 10;
constexpr std::size_t most_call_bytes = std::size_t{8} << 20;
constexpr std::size_t most_evidence_bytes = std::size_t{16} << 20;

/// A command that was cut would be wrong, so a huge one is left out.
json::value command_text(const Strings& argv) {
  const std::string words = shell_words(argv);
  return null_if_empty(words.size() <= most_field_bytes ? words : "");
}

json::array lines_of(std::string_view text) {
  json::array lines;
  for (const std::string_view line : split_lines(text)) {
    if (!line.empty()) {
      lines.emplace_back(line);
    }
  }
  return lines;
}

json::value cause_entry(const Cause& cause) {
  json::value others = to_json(cause.other_reasons);
  clip(others, most_field_bytes);
  return {{"status", name_of(cause.status)},
          {"where", excerpt(cause.where)},
          {"part", excerpt(label_of(cause.culprit))},
          {"code", excerpt(cause.code)},
          {"owner", cause.owner},
          {"reason", cause.example.reason},
          {"other_reasons", std::move(others)},
          {"fix", excerpt(cause.example.fix, most_field_bytes)},
          {"again", command_text(cause.again)}};
}

class PageData {
public:
  PageData(std::ostream& page, const Overview& run)
      : page_(page), run_(run), causes_(run.causes.list()) {
    for (const Cause& cause : causes_) {
      cause_numbers_.emplace(cause, cause_numbers_.size() + 1);
    }
  }

  void write() {
    begin_block("result-data");
    for_each_result(run_.folder, [this](const Result& result) { write_result(result); });
    for (const Result& result : run_.unstored) {
      write_result(result);
    }
    page_ << "</script>\n";
    begin_block("evidence-data");
    write_evidence();
    page_ << "</script>\n";
    begin_block("run-data");
    page_ << embeddable(whole_run()) << "</script>";
  }

private:
  /// An evidence folder that a line names. Those of the lowest rank get the room.
  struct Wanted {
    int tier;        ///< 0 if it broke the run, 2 if it passed, and otherwise 1.
    std::size_t nth; ///< Among its cause's, so that each cause has some before any has more.
    std::size_t number;
    std::string folder;

    auto operator<=>(const Wanted&) const = default;
  };

  void begin_block(std::string_view id) {
    page_ << R"(<script type="text/plain" id=")" << id << "\">\n";
  }

  /// From 1; 0 for none.
  std::size_t cause_of(const Result& result) const {
    return result.is_broken() ? cause_numbers_.at(run_.causes.key_of(result)) : 0;
  }

  std::size_t want_evidence(const Result& attempt, std::size_t cause) {
    const auto [known, fresh] = numbers_.emplace(attempt.evidence, numbers_.size());
    if (fresh) {
      const int harmless = attempt.status == Status::pass ? 2 : 1;
      wanted_.push_back(
          {cause != 0 ? 0 : harmless, folders_of_cause_[cause]++, known->second, attempt.evidence});
    }
    return known->second;
  }

  /// The stored line, bounded and without its nulls.
  json::object entry(const Result& result, std::size_t cause) {
    json::object line;
    for (auto& member : to_json(result)) {
      if (!member.value().is_null() && member.key() != "attempts") {
        clip(member.value(), most_field_bytes);
        line[member.key()] = std::move(member.value());
      }
    }
    if (result.calls && !result.calls->empty()) {
      // Counted apart, so that passes cannot use up the failures' room.
      std::size_t& used = call_bytes_[cause != 0];
      if (used += embeddable(line["calls"]).size(); used > most_call_bytes / 2) {
        line.erase("calls");
        line["calls_left_out"] = true;
        ++calls_left_out_;
      }
    }
    if (!result.evidence.empty()) {
      line["evidence_number"] = want_evidence(result, cause);
    }
    return line;
  }

  void write_result(const Result& result) {
    const std::size_t cause = cause_of(result);
    json::object line = entry(result, cause);
    if (!result.attempts.empty()) {
      json::array attempts;
      for (const Result& attempt : result.attempts) {
        attempts.emplace_back(entry(attempt, cause));
      }
      line["attempts"] = std::move(attempts);
    }
    if (cause != 0) {
      line["cause"] = cause;
    }
    if (result.status != Status::skip) {
      line["again"] = command_text(run_.causes.again(result));
    }
    if (result.kept) {
      line["enter"] = command_text(result.kept->enter);
    }
    page_ << embeddable(line) << '\n';
  }

  void write_evidence() {
    std::ranges::sort(wanted_);
    std::size_t used = 0;
    for (const Wanted& wanted : wanted_) {
      const std::string text = embeddable(embedded_evidence(run_.folder, wanted.folder));
      if (used += text.size(); used > most_evidence_bytes) {
        return;
      }
      page_ << wanted.number << ' ' << text << '\n';
      ++folders_embedded_;
    }
  }

  Strings left_out() const {
    Strings notes;
    if (folders_embedded_ < wanted_.size()) {
      notes.push_back(fmt::format("This page had no room for {} of {}; see the run's folder.",
                                  wanted_.size() - folders_embedded_,
                                  count_of(wanted_.size(), "evidence folder")));
    }
    if (calls_left_out_ > 0) {
      notes.push_back(fmt::format("This page had no room for the calls of {}; see results.jsonl.",
                                  count_of(calls_left_out_, "episode")));
    }
    return notes;
  }

  json::value whole_run() const {
    json::array causes;
    for (const Cause& cause : causes_) {
      causes.push_back(cause_entry(cause));
    }
    return {{"exit_status", static_cast<int>(run_.tally.exit_status())},
            {"matrix_file", run_.record.matrix_file},
            {"started", run_.record.started},
            {"wfcore_version", run_.record.wfcore_version},
            {"shard", run_.record.shard.index},
            {"shards", run_.record.shard.count},
            {"coverage", run_.tally.coverage.text()},
            {"gaps", to_json(run_.gaps)},
            {"seams", to_json(enum_names<Seam>())},
            {"causes", std::move(causes)},
            {"plugins", encode(run_.record.plugins)},
            {"flakes", to_json(run_.tally.flakes.lines())},
            {"rates", lines_of(run_.tally.rates.text())},
            {"left_out", to_json(left_out())}};
  }

  std::ostream& page_;
  const Overview& run_;
  std::vector<Cause> causes_;
  std::map<CauseKey, std::size_t> cause_numbers_;
  std::vector<Wanted> wanted_;
  std::map<std::string, std::size_t> numbers_; ///< By evidence folder.
  std::map<std::size_t, std::size_t> folders_of_cause_;
  std::map<bool, std::size_t> call_bytes_; ///< By whether the line has a cause.
  std::size_t calls_left_out_ = 0;
  std::size_t folders_embedded_ = 0;
};

} // namespace

void write_page_data(std::ostream& page, const Overview& run) {
  PageData(page, run).write();
}

} // namespace wfcore

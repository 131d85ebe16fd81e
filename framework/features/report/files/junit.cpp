#include "features/report/files/junit.hpp"

#include "base/text.hpp"
#include "features/report/files/inert_text.hpp"
#include "features/report/files/streamed_file.hpp"
#include "run/storage/stored_evidence.hpp"
#include "run/storage/stored_run.hpp"

#include <pugixml.hpp>

namespace wfcore {
namespace {

constexpr std::size_t longest_text = 2000;
constexpr std::size_t stream_bytes = 8 << 10;
/// For all cases together, since CI services refuse a large file.
constexpr std::size_t output_bytes = 8 << 20;

std::string line_of(std::string_view text) {
  return inert_text(excerpt(text, longest_text));
}

void set(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = line_of(value).c_str();
}

/// The element that gives a case its verdict; empty for one that passed.
std::string_view verdict_tag(Status status) {
  if (status == Status::pass || status == Status::flaky) {
    return "";
  }
  if (status == Status::skip || status == Status::xfail) {
    return "skipped";
  }
  return status == Status::fail || status == Status::xpass ? "failure" : "error";
}

void for_each_case(const Overview& run, const std::function<void(const Result&)>& take) {
  for (const std::string& gap : run.gaps) {
    take({.kind = ResultKind::run, .id = gap, .status = Status::error, .reason = gap});
  }
  for_each_result(run.folder, take);
  std::ranges::for_each(run.unstored, take);
}

class CaseWriter {
public:
  CaseWriter(const Overview& run, std::ostream& out) : run_(run), out_(out) {}

  void write(const Result& result) {
    pugi::xml_document document;
    pugi::xml_node test = document.append_child("testcase");
    set(test, "name", result.id + (result.repeat ? fmt::format(" #{}", *result.repeat) : ""));
    set(test, "classname",
        result.kind == ResultKind::episode ? result.provider + "." + result.harness
                                           : name_of(result.kind));
    set(test, "time", fmt::format("{:.3f}", (result.seconds ? result.seconds->total : 0)));
    const std::string tag(verdict_tag(result.status));
    if (tag == "skipped") {
      set(test.append_child("skipped"), "message",
          fmt::format("{}: {}{}", result.status == Status::skip ? result.code : "expected to fail",
                      result.reason, result.fix.empty() ? "" : "; fix: " + result.fix));
    } else if (!tag.empty()) {
      add_problem(test, tag, result).text() = details(result).c_str();
    }
    // The last attempt is the case itself.
    for (std::size_t at = 0; tag != "skipped" && at + 1 < result.attempts.size(); ++at) {
      const Result& attempt = result.attempts[at];
      pugi::xml_node earlier =
          add_problem(test,
                      std::string(tag.empty() ? "flaky" : "rerun") +
                          (attempt.status == Status::error ? "Error" : "Failure"),
                      attempt);
      earlier.append_child("stackTrace").text() = details(attempt).c_str();
      add_output(earlier, attempt);
    }
    if (tag == "failure" || tag == "error") {
      add_output(test, result);
    }
    test.print(out_, "  ", pugi::format_default, pugi::encoding_utf8, 2);
  }

private:
  static pugi::xml_node add_problem(pugi::xml_node test, const std::string& tag,
                                    const Result& result) {
    const pugi::xml_node problem = test.append_child(tag.c_str());
    set(problem, "message", result.reason);
    set(problem, "type", result.where().empty() ? name_of(result.status) : result.where());
    return problem;
  }

  std::string details(const Result& result) const {
    std::string text = line_of(result.reason);
    if (result.culprit) {
      text += fmt::format("\ncode: {}\nculprit: {}", line_of(result.code),
                          line_of(label_of(*result.culprit)));
    }
    if (!result.fix.empty()) {
      text += "\nfix: " + line_of(result.fix);
    }
    if (evidence_folder(run_.folder, result)) {
      text += "\nevidence: " + line_of(result.evidence);
    }
    if (result.kind != ResultKind::run) {
      text += "\nagain: " + line_of(shell_words(run_.causes.again(result)));
    }
    return text;
  }

  void add_output(pugi::xml_node parent, const Result& result) {
    const auto folder =
        output_written_ < output_bytes ? evidence_folder(run_.folder, result) : std::nullopt;
    if (!folder) {
      return;
    }
    const char* printed = result.kind == ResultKind::check ? "diagnostics.log" : "harness.stdout";
    for (const auto& [tag, name] :
         {std::pair{"system-out", printed}, std::pair{"system-err", "harness.stderr"}}) {
      const std::string end = file_end(*folder / name, stream_bytes);
      if (!end.empty()) {
        const std::string text =
            (end.size() == stream_bytes ? fmt::format("[the end of {}]\n", name) : "") +
            inert_text(end);
        output_written_ += text.size();
        parent.append_child(tag).text() = text.c_str();
      }
    }
  }

  const Overview& run_;
  std::ostream& out_;
  std::size_t output_written_ = 0;
};

void write_document(const Overview& run, std::ostream& out) {
  const auto count = [&run](std::string_view tag) {
    std::size_t cases = 0;
    for (const auto& [status, lines] : run.statuses) {
      cases += verdict_tag(status) == tag ? lines : 0;
    }
    return cases;
  };
  const std::size_t errors = count("error") + run.gaps.size();
  const std::string totals = fmt::format(R"(tests="{}" failures="{}" errors="{}" time="{:.3f}")",
                                         count("") + count("skipped") + count("failure") + errors,
                                         count("failure"), errors, run.seconds);
  out << fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                     "<testsuites name=\"wfcore: {2}\" {0}>\n"
                     "  <testsuite name=\"wfcore\" {0} skipped=\"{1}\">\n",
                     totals, count("skipped"), run.tally.coverage.text());
  CaseWriter cases(run, out);
  for_each_case(run, [&cases](const Result& result) { cases.write(result); });
  out << "  </testsuite>\n</testsuites>\n";
}

} // namespace

void write_junit(const Overview& run, const fs::path& file) {
  stream_file(file, [&run](std::ostream& out) { write_document(run, out); });
}

} // namespace wfcore

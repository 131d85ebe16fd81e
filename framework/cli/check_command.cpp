#include "cli/commands.hpp"

#include "check/checklist.hpp"
#include "report/terminal.hpp"
#include "support/interrupt.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <wfcore/spelling.hpp>

#include <mutex>

namespace wfcore {
namespace {

constexpr std::size_t most_diagnostic_lines = 15;

Strings selected(const Strings& ids, const Strings& patterns) {
  const auto matches = [](const std::string& pattern, const Strings& among) {
    return std::any_of(among.begin(), among.end(),
                       [&](const std::string& id) { return glob_matches(pattern, id); });
  };
  for (const std::string& pattern : patterns) {
    if (!matches(pattern, ids)) {
      throw Error::bad_input(
          fmt::format("--only '{}' matches no item{}", pattern, wf::did_you_mean(pattern, ids)));
    }
  }
  Strings chosen = ids;
  std::erase_if(chosen, [&](const std::string& id) {
    return !patterns.empty() &&
           std::none_of(patterns.begin(), patterns.end(),
                        [&](const std::string& pattern) { return glob_matches(pattern, id); });
  });
  return chosen;
}

/// Prints results in the checklist's order, however they finish.
class ChecklistPrinter {
public:
  ChecklistPrinter(std::size_t items, bool as_json) : results_(items), as_json_(as_json) {}

  void add(std::size_t index, ItemResult result) {
    const std::lock_guard lock(mutex_);
    ++counts_[result.status];
    results_[index] = std::move(result);
    for (; printed_ < results_.size() && results_[printed_]; ++printed_) {
      print(as_json_ ? json_line(*results_[printed_]) : text(*results_[printed_]));
    }
  }

  int finish() {
    Strings parts;
    for (const auto& [status, count] : counts_) {
      parts.push_back(terminal_.paint(tint_of_status(status), fmt::format("{} {}", count, status)));
    }
    print(as_json_ ? "" : "\n" + join(parts) + "\n");
    if (counts_.contains("fail")) {
      return something_failed;
    }
    return counts_.contains("error") || !counts_.contains("pass") ? could_not_run : all_well;
  }

private:
  static std::string json_line(const ItemResult& result) {
    return dump({{"id", result.id},
                 {"status", result.status},
                 {"reason", null_if_empty(result.reason)},
                 {"fix", null_if_empty(result.fix)},
                 {"diagnostics", null_if_empty(result.diagnostics)}}) +
           "\n";
  }

  std::string text(const ItemResult& result) {
    std::string lines = terminal_.status_word(result.status) + " " + result.id + "\n";
    // A provider that is down would say so for every item.
    if (result.reason.empty() ||
        (result.status == "error" && std::exchange(last_error_, result.reason) == result.reason)) {
      return lines;
    }
    lines += "      " + printable(excerpt(result.reason, 1000)) + "\n";
    if (result.status != "skip" && !result.fix.empty()) {
      lines += "      fix: " + printable(result.fix) + "\n";
    }
    const auto said = split_lines(result.diagnostics);
    for (std::size_t line = said.size() - std::min(said.size(), most_diagnostic_lines);
         line < said.size(); ++line) {
      lines += terminal_.paint(Tint::dim, "      | " + printable(excerpt(said[line]))) + "\n";
    }
    return lines;
  }

  Terminal terminal_ = Terminal::detect();
  std::mutex mutex_;
  std::vector<std::optional<ItemResult>> results_;
  std::size_t printed_ = 0;
  std::map<std::string, std::size_t> counts_;
  std::string last_error_;
  bool as_json_;
};

} // namespace

int check_command(const Arguments& arguments) {
  const Discovered plugins = find_plugins(arguments);
  const auto file =
      arguments.matrix.empty() ? std::nullopt : std::optional<fs::path>(arguments.matrix);
  const Checklist checklist =
      arguments.kind == name_of(Kind::provider)
          ? provider_checklist(read_choice(file, plugins, Kind::provider, arguments.name), plugins)
          : environment_checklist(read_choice(file, plugins, Kind::environment, arguments.name),
                                  file, plugins);
  const Strings ids = selected(checklist.ids, arguments.only);
  catch_interrupts();
  ChecklistPrinter printer(ids.size(), arguments.json);
  for_each_index(ids.size(), checklist.jobs, [&](std::size_t index) {
    ItemResult result = interrupted() == 0 ? checklist.run(ids[index]) : ItemResult();
    if (interrupted() == 0) {
      printer.add(index, std::move(result));
    }
  });
  return printer.finish();
}

} // namespace wfcore

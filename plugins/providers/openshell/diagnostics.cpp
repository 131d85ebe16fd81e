#include "diagnostics.hpp"

#include <sstream>
#include <thread>

namespace openshell {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t shown_lines = 30;
/// A sandbox sends its log every half second, but its drafts only every ten. The core allows
/// diagnostics eight.
constexpr auto log_delay = 600ms;
constexpr auto draft_wait = 5s;

/// One part that fails must not cost the others.
std::string output_of(const Cli& cli, const wf::Strings& arguments) {
  const wf::Finished finished = cli.run(arguments);
  return finished.ok() ? without_colours(finished.out)
                       : std::string(failure(finished).what()) + "\n";
}

std::string last_lines(const std::string& text, std::string_view holding = {}) {
  wf::Strings lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    if (line.find(holding) != std::string::npos) {
      lines.push_back(line);
    }
  }
  std::string kept;
  for (std::size_t at = lines.size() - std::min(lines.size(), shown_lines); at < lines.size();
       ++at) {
    kept += lines[at] + "\n";
  }
  return kept;
}

std::string drafted_rules(const Cli& cli, const std::string& name,
                          std::chrono::steady_clock::time_point deadline) {
  for (;; std::this_thread::sleep_for(500ms)) {
    std::string rules = output_of(cli, {"rule", "get", "--", name});
    if (!rules.starts_with("No network rules")) {
      return rules;
    }
    if (std::chrono::steady_clock::now() > deadline || wf::cancelled()) {
      return "none yet; OpenShell drafts a rule up to 10 s after a denial\n";
    }
  }
}

} // namespace

std::string diagnose(const Cli& cli, const std::string& name) {
  const auto deadline = std::chrono::steady_clock::now() + draft_wait;
  const std::optional<wf::Json> sandbox = cli.find(name);
  if (!sandbox) {
    return "the gateway has no sandbox " + name + "\n";
  }
  std::string text =
      "phase: " + (*sandbox)["phase"].string_or() + "\npolicy: " + (*sandbox)["policy"].dump();
  if (const wf::Json& conditions = (*sandbox)["conditions"]; !conditions.is_null()) {
    text += "\nconditions: " + conditions.dump();
  }
  std::this_thread::sleep_for(log_delay);
  const std::string log = output_of(cli, {"logs", "-n", "2000", "--", name});
  if (const std::string denials = last_lines(log, "DENIED"); !denials.empty()) {
    text += "\n\ndenied:\n" + denials + "\ndrafted rules:\n" + drafted_rules(cli, name, deadline);
  }
  return text + "\n\nlog:\n" + last_lines(log);
}

} // namespace openshell

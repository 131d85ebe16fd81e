#include "check/item_worker.hpp"

#include "plugin/worker.hpp"
#include "plugin/worker_side.hpp"

namespace wfcore {
namespace {

constexpr Milliseconds call_limit = 120s;

json::object outcome_of(const char* rule, const std::function<void()>& body) {
  try {
    body();
    return {{"outcome", "pass"}};
  } catch (const Error& error) {
    const bool failed = error.status == WF_REFUSED;
    return {
        {"outcome", status_for(error)},
        {"reason", error.what()},
        {"fix", failed && error.fix.empty() ? fmt::format("see to it that {}", rule) : error.fix}};
  } catch (const std::exception& error) {
    return {{"outcome", "error"}, {"reason", error.what()}};
  }
}

} // namespace

ItemResult run_item_in_worker(json::object job, const std::string& id, bool serves_http) {
  job["item"] = id;
  json::value said;
  Strings journal;
  const WorkerOutcome outcome = run_worker(job, {.serves_http = serves_http,
                                                 .silence_limit = call_limit,
                                                 .interrupt_grace = 30s,
                                                 .on_event = [&](const json::value& event) {
                                                   if (!field(event, "journal").is_null()) {
                                                     journal.push_back(text_at(event, "journal"));
                                                   } else if (!field(event, "outcome").is_null()) {
                                                     said = event;
                                                   }
                                                 }});
  ItemResult result{id, text_at(said, "outcome"), text_at(said, "reason"), text_at(said, "fix"),
                    outcome.reply ? text_at(*outcome.reply, "diagnostics") : ""};
  if (outcome.error && (result.status.empty() || result.status == "pass")) {
    result = {id, "error", outcome.error->what(), outcome.error->fix};
  }
  for (const std::string& file : journal) {
    try {
      JournalEntry::reclaim(file);
    } catch (const Error& error) {
      result.diagnostics += fmt::format("a sandbox is left for wfcore sweep: {}\n", error.what());
    }
  }
  return result;
}

json::value serve_item(const char* rule, const std::function<void()>& body,
                       ProviderTrial& sandboxes) {
  // The outcome goes out at once, so that nothing that follows can lose it.
  const json::object outcome = outcome_of(rule, body);
  send_event(outcome);
  const std::string status = text_at(outcome, "outcome");
  const std::string diagnostics =
      status == "fail" || status == "error" ? sandboxes.diagnostics() : "";
  const json::object cleaned = outcome_of(rule, [&] { sandboxes.clean_up(); });
  if (status == "pass" && text_at(cleaned, "outcome") != "pass") {
    send_event(
        {{"outcome", text_at(cleaned, "outcome")},
         {"reason", "its sandbox could not be removed afterwards: " + text_at(cleaned, "reason")},
         {"fix", "mend what the lifecycle items say of destroy"}});
  }
  return {{"diagnostics", diagnostics}};
}

ItemResult unusable_result(const std::string& id, const Part& part) {
  return {id, "error",
          fmt::format("{} is unusable here: {}", part.choice.label(), part.unusable->what()),
          part.unusable->fix};
}

Matrix default_matrix(const Discovered& plugins) {
  return read_matrix(own_library_dir() / "checks/defaults.toml", plugins);
}

} // namespace wfcore

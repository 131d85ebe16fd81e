#include "check/provider_checklist.hpp"

#include "check/provider_trial.hpp"
#include "plugin/worker.hpp"
#include "plugin/worker_side.hpp"
#include "run/attempt.hpp"
#include "support/interrupt.hpp"

namespace wfcore {
namespace {

constexpr const char* episode_item = "workflow.episode";
constexpr Milliseconds call_limit = 120s;

const ProviderItems& all_items() {
  static const ProviderItems items = [] {
    ProviderItems all;
    for (const auto group :
         {lifecycle_items, exec_items, file_items, declaration_items, isolation_items}) {
      const ProviderItems more = group();
      all.insert(all.end(), more.begin(), more.end());
    }
    return all;
  }();
  return items;
}

json::object outcome_of(const ProviderItem& item, const std::function<void()>& body) {
  try {
    body();
    return {{"outcome", "pass"}};
  } catch (const Error& error) {
    const bool failed = error.status == WF_REFUSED;
    return {{"outcome", failed                           ? "fail"
                        : error.status == WF_UNSUPPORTED ? "skip"
                                                         : "error"},
            {"reason", error.what()},
            {"fix", failed && error.fix.empty() ? fmt::format("see to it that {}", item.rule)
                                                : error.fix}};
  } catch (const std::exception& error) {
    return {{"outcome", "error"}, {"reason", error.what()}};
  }
}

ItemResult run_in_worker(const Part& provider, const std::string& id) {
  json::value said;
  Strings journal;
  const WorkerOutcome outcome = run_worker({{"job", "check-provider"},
                                            {"item", id},
                                            {"provider", to_json(provider.config)},
                                            {"constraints", provider.constraints}},
                                           {.silence_limit = call_limit,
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

ItemResult run_episode_item(const Part& provider, const Discovered& plugins) {
  Matrix matrix = read_matrix(own_library_dir() / "checks/provider.toml", plugins);
  matrix.providers.clear();
  Parts parts = gather_parts(std::move(matrix));
  parts.providers = {provider};
  const Planned episode = make_plan(parts, {.require_installed = true}).at(0);
  if (episode.skip) {
    return {episode_item, episode.required_but_unusable ? "error" : "skip", episode.skip->reason,
            episode.skip->fix};
  }
  const TemporaryFolder scratch("wfcore-check-");
  const Result result = run_attempt(episode, RunFolder(scratch / "run", {}),
                                    {parts.matrix.run, false, 0, [](const std::string&) {}})
                            .value_or(Result());
  const fs::path log = scratch / "run" / result.evidence / "provider.log";
  return {episode_item, result.status,
          result.seam.empty() ? result.reason : result.seam + ": " + result.reason, result.fix,
          fs::exists(log) ? read_file(log) : ""};
}

} // namespace

Strings provider_item_ids() {
  Strings ids;
  for (const ProviderItem& item : all_items()) {
    ids.emplace_back(item.id);
  }
  ids.emplace_back(episode_item);
  return ids;
}

std::optional<ItemResult> run_provider_item(const Part& provider, const Discovered& plugins,
                                            const std::string& id) {
  if (provider.unusable) {
    return ItemResult{
        id, "error",
        fmt::format("{} is unusable here: {}", provider.choice.label(), provider.unusable->what()),
        provider.unusable->fix};
  }
  if (interrupted() != 0) {
    return std::nullopt;
  }
  ItemResult result =
      id == episode_item ? run_episode_item(provider, plugins) : run_in_worker(provider, id);
  return interrupted() == 0 ? std::optional(std::move(result)) : std::nullopt;
}

json::value serve_provider_item(const json::value& job) {
  const std::string id = text_at(job, "item");
  const ProviderItem& item =
      *std::find_if(all_items().begin(), all_items().end(),
                    [&id](const ProviderItem& other) { return other.id == id; });
  ProviderTrial trial(plugin_config_from_json(field(job, "provider")), field(job, "constraints"));
  // The outcome goes out at once, so that nothing that follows can lose it.
  const json::object outcome = outcome_of(item, [&] { item.run(trial); });
  send_event(outcome);
  const std::string status = text_at(outcome, "outcome");
  const std::string diagnostics = status == "fail" || status == "error" ? trial.diagnostics() : "";
  const json::object cleaned = outcome_of(item, [&] { trial.clean_up(); });
  if (status == "pass" && text_at(cleaned, "outcome") != "pass") {
    send_event(
        {{"outcome", text_at(cleaned, "outcome")},
         {"reason", "its sandbox could not be removed afterwards: " + text_at(cleaned, "reason")},
         {"fix", "mend what the lifecycle items say of destroy"}});
  }
  return {{"diagnostics", diagnostics}};
}

} // namespace wfcore

#include "features/check/checklist.hpp"

#include "base/parallel.hpp"
#include "features/check/item_worker.hpp"
#include "run/attempt.hpp"
#include "run/resolve.hpp"

namespace wfcore {
namespace {

constexpr const char* episode_item = "workflow.episode";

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

ItemResult run_episode_item(const ResolvedPlugin& provider, const Discovered& plugins) {
  Matrix matrix = default_matrix(plugins);
  matrix.providers.clear();
  ResolvedMatrix parts = resolve_matrix(std::move(matrix));
  parts.providers = {provider};
  const Planned episode = make_plan(parts, {.require_installed = true}).at(0);
  if (episode.skip) {
    return {episode_item,
            episode.required_but_unusable ? Status::error : Status::skip,
            episode.skip->reason,
            episode.skip->fix,
            "",
            episode.skip->code};
  }
  const TemporaryFolder scratch("wfcore-check-");
  const Result result = run_attempt(episode, RunFolder(scratch / "run", {}),
                                    {parts.matrix.run, false, 0, [](const std::string&) {}})
                            .value_or(Result());
  const fs::path log = scratch / "run" / result.evidence / "provider.log";
  return {episode_item, result.status,
          !result.seam ? result.reason : name_of(result.seam) + ": " + result.reason, result.fix,
          fs::exists(log) ? read_file(log) : ""};
}

ItemResult run_item(const ResolvedPlugin& provider, const Discovered& plugins,
                    const std::string& id) {
  if (provider.unusable) {
    return unusable_result(id, provider);
  }
  if (id == episode_item) {
    return run_episode_item(provider, plugins);
  }
  return run_item_in_worker(ProviderItemJob{id, provider.config, provider.constraints});
}

} // namespace

Checklist provider_checklist(const PluginSpec& provider, const Discovered& plugins) {
  const ResolvedPlugin part = resolve_plugins({provider}, false).front();
  // One item may use all the sandboxes that a provider allows.
  Checklist checklist{.version = part.program_version,
                      .jobs = part.constraints.max_concurrent ? 1 : core_count()};
  for (const ProviderItem& item : all_items()) {
    checklist.ids.emplace_back(item.id);
  }
  checklist.ids.emplace_back(episode_item);
  checklist.run = [part, &plugins](const Strings& ids) {
    return std::vector{run_item(part, plugins, ids.front())};
  };
  return checklist;
}

std::string serve_provider_item(const ProviderItemJob& job) {
  const ProviderItem& item = find_item(all_items(), job.item);
  ProviderTrial trial(job.provider, job.constraints);
  return serve_item(
      item.id, item.rule, [&] { item.run(trial); }, trial);
}

} // namespace wfcore

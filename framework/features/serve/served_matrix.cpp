#include "features/serve/served_matrix.hpp"

#include "base/text.hpp"
#include "features/check/item_worker.hpp"
#include "features/command/loading.hpp"
#include "features/serve/stack_wording.hpp"
#include "features/services/needed_services.hpp"
#include "run/attempt.hpp"
#include "run/resolve.hpp"

namespace wfcore {
namespace {

/// A part of the workflow that is the stack's own.
ResolvedPlugin stand_in(PluginKind kind, const std::string& name) {
  ResolvedPlugin part{{name, {.kind = kind, .name = name, .version = WFCORE_VERSION}}};
  for (const ModelApi& api : model_apis()) {
    part.constraints.model_apis.emplace_back(api.id);
  }
  return part;
}

void require_one_script(const Matrix& matrix) {
  const ModelSpec& model = matrix.models.front();
  if (matrix.models.size() > 1 || model.server() != nullptr) {
    throw Error(WF_BAD_INPUT,
                fmt::format("{}: serve takes one scripted or replayed model, and the matrix has {}",
                            matrix.file.string(), join(names_of(matrix.models))),
                "leave one such model in `models`, or choose it with --family");
  }
}

/// The first that the matrix names, or else the checklists' own.
EpisodePlugin find_provider(const Arguments& arguments, const Matrix& matrix) {
  const auto named = std::ranges::find(matrix.providers, false, &PluginSpec::wildcard);
  const PluginSpec spec = named != matrix.providers.end()
                              ? *named
                              : default_matrix(find_plugins(arguments)).providers.front();
  const ResolvedPlugin provider = resolve_plugins({spec}, false, matrix).front();
  if (provider.unusable) {
    throw Error::broken(fmt::format("it needs a sandbox, and {} is unusable here: {}", spec.label(),
                                    provider.unusable->what()),
                        provider.unusable->fix);
  }
  return {provider.name(), provider.config, provider.constraints};
}

} // namespace

ServedMatrix::ServedMatrix(const Arguments& arguments, Services& services)
    : parts(load_resolved_matrix(arguments, services)) {
  require_one_script(parts.matrix);
  parts.providers = {stand_in(PluginKind::provider, "serve")};
  shared.guesses_tools = parts.harnesses.empty();
  if (shared.guesses_tools) {
    parts.harnesses = {stand_in(PluginKind::harness, "stack")};
  }
  const ResolvedPlugin& harness = parts.harnesses.front();
  shared.phraser = shared.guesses_tools ? guessing_phraser(harness.spec.manifest)
                                        : phraser_in_workers(harness.config, harness.spec.manifest);
  shared.provider = [found = std::async(std::launch::deferred, [&] {
                               return find_provider(arguments, parts.matrix);
                             }).share()] { return found.get(); };
}

Toolset all_tools(const std::vector<const Planned*>& episodes) {
  Toolset all = episodes.front()->environment->toolset;
  all.tools.clear();
  std::map<std::string, const ResolvedPlugin*> owners;
  std::set<const std::vector<OfferedTool>*> lists;
  for (const Planned* episode : episodes) {
    const auto& own = episode->task->tools;
    const std::vector<OfferedTool>& tools = own ? *own : episode->environment->toolset.tools;
    for (std::size_t index = lists.insert(&tools).second ? 0 : tools.size(); index < tools.size();
         ++index) {
      const auto [owner, is_new] = owners.emplace(tools[index].name, episode->environment);
      if (is_new) {
        all.tools.push_back(tools[index]);
      } else if (owner->second != episode->environment) {
        throw Error(WF_BAD_INPUT,
                    fmt::format("{} and {} both have a tool '{}', and serve has one list of tools",
                                owner->second->spec.label(), episode->environment->spec.label(),
                                excerpt(tools[index].name, 80)),
                    "serve one at a time, with --only");
      }
    }
  }
  return all;
}

} // namespace wfcore

#pragma once

// How the scripted model words a shell step and its ending for a served stack.

#include "episode/wording.hpp"

namespace wfcore {

struct PhraseJob {
  static constexpr const char* job_name = "phrase";
  PluginConfig harness;
  json::object request;
};
BOOST_DESCRIBE_STRUCT(PhraseJob, (), (harness, request))

/// The worker's end. It has no `phrase` if the plugin does not word that step.
json::value serve_phrase(const PhraseJob& job);

/// Asks the plugin of the harness that the stack runs, in workers. `manifest` must outlive it.
Phraser phraser_in_workers(const PluginConfig& harness, const Manifest& manifest);

/// For a stack that no plugin describes. Its shell calls name no tool until fit_to_shown_tools().
Phraser guessing_phraser(const Manifest& manifest);
/// Finds the stack's shell, and the tool that ends a task if it has one, by their usual names.
/// `own` are the environment's tools, which are neither.
ModelReply fit_to_shown_tools(ModelReply reply, const ModelRequest& request, const Toolset& own);

} // namespace wfcore

#pragma once

// Why two parts cannot work together, from their declarations alone. Every function is pure.

#include "domain/task_setup.hpp"
#include "plan/resolved_matrix.hpp"

namespace wfcore {

struct Skip {
  std::string code;
  std::string reason;
  std::string fix;
};

/// What rules a part out whatever it is combined with.
std::optional<Skip> part_skip(const ResolvedPlugin& part);

std::optional<Skip> hosting_skip(const ResolvedPlugin& provider, const ResolvedPlugin& harness,
                                 const ResolvedPlugin& environment);

/// What rules out the exposure whatever the task's tools are.
std::optional<Skip> offer_skip(const ResolvedPlugin& harness, const ResolvedPlugin& environment,
                               const std::string& exposure);

/// Why these tools of the environment cannot reach the model by the exposure. A task without tools
/// needs neither MCP nor a shell for them.
std::optional<Skip> toolset_skip(const ResolvedPlugin& harness, const ResolvedPlugin& environment,
                                 const std::string& exposure, const Toolset& toolset);

/// Both, for the catalog's tools.
std::optional<Skip> exposure_skip(const ResolvedPlugin& harness, const ResolvedPlugin& environment,
                                  const std::string& exposure);

/// Why a live model cannot be used here, whatever the harness.
std::optional<Skip> model_skip(const Model& model);

std::optional<Skip> model_api_skip(const ResolvedPlugin& harness, const Model& model);

/// A replay that has calls, of which none names a tool of the environment, was made for another.
std::optional<Skip> replay_skip(const Model& model, const ResolvedPlugin& environment);

/// `steps` is what the model will do.
std::optional<Skip> task_skip(const ResolvedPlugin& provider, const ResolvedPlugin& harness,
                              const Task& task, const std::vector<Step>& steps);

/// The ways in which an environment can be reached; the first is its default.
Strings exposures_of(const ResolvedPlugin& environment);

/// A skip that the environment gave in a task's setup.
std::optional<Skip> declared_skip(const std::optional<DeclaredSkip>& skip);

} // namespace wfcore

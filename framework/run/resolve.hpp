#pragma once

// Asks a matrix's plugins what they are on this machine, which is what planning needs.

#include "plan/resolved_matrix.hpp"

namespace wfcore {

/// Asks the plugins, in workers. Throws Error::bad_input for bad settings, files or task ids.
std::vector<ResolvedPlugin> resolve_plugins(const std::vector<PluginSpec>& specs, bool with_catalog,
                                            const Matrix& matrix = {});
/// The same without filling in ${NAME}, since installing a harness needs no secret.
std::vector<ResolvedPlugin> describe_for_install(const std::vector<PluginSpec>& specs);
ResolvedMatrix resolve_matrix(Matrix matrix);

} // namespace wfcore

#pragma once

// Running a harness at another release than its matrix names.

#include "matrix/matrix.hpp"

namespace wfcore {

/// Whether it has the setting `version`, from its table or by default.
bool has_release(const PluginSpec& harness);

/// `latest` is for every harness that has a release; `releases`, each HARNESS=VERSION, overrule
/// that. Throws Error::bad_input.
void choose_releases(Matrix& matrix, bool latest, const Strings& releases);

/// The command that installs the release that was chosen.
std::string install_words(const fs::path& matrix, const PluginSpec& harness);

} // namespace wfcore

#include "matrix/release_selection.hpp"

#include "base/text.hpp"

#include <wfcore/spelling.hpp>

namespace wfcore {

bool has_release(const PluginSpec& harness) {
  return harness.settings.contains("version");
}

void choose_releases(Matrix& matrix, bool latest, const Strings& releases) {
  for (PluginSpec& harness : matrix.harnesses) {
    if (latest && has_release(harness)) {
      harness.settings["version"] = "latest";
    }
  }
  for (const std::string& release : releases) {
    const std::size_t equals = release.find('=');
    if (equals == std::string::npos || equals + 1 == release.size()) {
      throw Error::bad_input(
          fmt::format("--release takes HARNESS=VERSION, not '{}'", excerpt(release, 60)));
    }
    const std::string name = release.substr(0, equals);
    const auto harness = std::ranges::find(matrix.harnesses, name, &PluginSpec::name);
    if (harness == matrix.harnesses.end()) {
      throw Error::bad_input(fmt::format("--release: {} lists no harness '{}'{}",
                                         matrix.file.string(), excerpt(name, 60),
                                         wf::did_you_mean(name, names_of(matrix.harnesses))));
    }
    if (!has_release(*harness)) {
      throw Error::bad_input(fmt::format("--release: {} has no `version`", harness->label()));
    }
    harness->settings["version"] = release.substr(equals + 1);
  }
}

std::string install_words(const fs::path& matrix, const PluginSpec& harness) {
  const std::string written = text_at(harness.table.value, "version");
  const std::string usual =
      written.empty() ? text_at(field(harness.manifest.settings, "version"), "default") : written;
  const std::string chosen = text_at(harness.settings, "version");
  Strings argv{"wfcore", "install", matrix};
  if (chosen != usual && chosen == "latest") {
    argv.emplace_back("--latest");
  } else if (chosen != usual) {
    argv.insert(argv.end(), {"--release", harness.name + "=" + chosen});
  }
  return shell_words(argv);
}

} // namespace wfcore

#pragma once

// A matrix with what its plugins say of themselves on this machine: all that planning needs.

#include "domain/constraints.hpp"
#include "install/runtime.hpp"
#include "matrix/matrix.hpp"
#include "matrix/replay.hpp"

namespace wfcore {

struct Part {
  Choice choice;
  PluginConfig config{};             ///< With the settings that the plugin pinned.
  Constraints constraints{};         ///< Declared, overridden by the matrix, with defaults.
  json::object stated_constraints{}; ///< The same, as run.json and `list` show them.
  std::string program_version{};
  std::optional<Error> unusable{};
  Strings notes{};

  std::optional<Package> package{}; ///< A harness's.
  std::optional<Runtime> runtime{}; ///< Nothing until the package is installed.
  json::array checks{};             ///< A driven harness's protocol items; see `describe` in abi.h.

  Toolset toolset{};         ///< An environment's.
  std::vector<Task> tasks{}; ///< Those that the matrix selects.
  Strings task_ids{};        ///< All of them.

  const std::string& name() const { return choice.name; }
  bool needs_install() const { return package && !runtime; }
  bool has_feature(std::string_view feature) const;
};

struct Model {
  ModelChoice choice;
  Replay replay{};
  std::string key{}; ///< A live model's; empty if its variable is not set.
};

struct Parts {
  Matrix matrix;
  std::vector<Part> providers{};
  std::vector<Part> harnesses{};
  std::vector<Part> environments{};
  std::vector<Model> models{};

  std::vector<const Part*> all() const;
};

/// Asks the plugins, in workers. Throws Error::bad_input for bad settings, files or task ids.
std::vector<Part> describe_parts(const std::vector<Choice>& choices, bool with_catalog);
Parts gather_parts(Matrix matrix);

} // namespace wfcore

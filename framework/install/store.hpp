#pragma once

// Where runtimes lie in the cache:
//
//   runtimes/KEY/               a finished runtime, described by its runtime.json
//   runtimes/NAME.latest        the version that "latest" meant at the last install
//   runtimes/.lock              held for the whole of an install
//   runtimes/.partial-RANDOM/   an install under way, or one that was killed

#include "install/runtime.hpp"

namespace wfcore {

/// Whose Node or Python a runtime uses.
enum class Flavour { self_contained, host };

fs::path runtimes_dir(const fs::path& cache);
std::string runtime_key(const Package& package, Flavour flavour);

/// Nothing if it is absent or damaged, or if the host's interpreter that it used has gone.
std::optional<Runtime> load_runtime(const Package& package, Flavour flavour, const fs::path& cache);
/// Describes `runtime` in its folder, for load_runtime().
void save_runtime(const Runtime& runtime);

void remember_latest(const Package& package, const std::string& version, const fs::path& cache);

/// Read from its files, so that a runtime which an earlier wfcore installed gets them too.
StringMap path_variables_of(const Runtime& runtime);

/// Adds one of Runtime::beside, and what that needs of the host.
void add_beside(Runtime& runtime, Runtime other);

/// Whether the files that start it are there.
bool has_program(const Runtime& runtime);

} // namespace wfcore

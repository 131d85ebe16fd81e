#pragma once

#include <wfcore/json.hpp>

#include <filesystem>
#include <set>

namespace bwrap {

/// bwrap's options that cover what the host's /usr holds beside programs: source folders, local
/// settings, projects, and those of `private_paths` that lie there.
wf::Strings hiding_arguments(const wf::Strings& private_paths);

/// bwrap's options that put something empty over each of these paths, which must exist.
wf::Strings covering_arguments(const std::set<std::filesystem::path>& paths);

} // namespace bwrap

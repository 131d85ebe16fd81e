#pragma once

// The packages of `npx` and `uvx` commands, fetched on the host into wfcore's cache. A server then
// starts from there, with no network, and all episodes of a run have the same release.

#include "package_command.hpp"
#include "settings.hpp"

#include <filesystem>

namespace mcp {

/// The folder that holds the command's packages, installed now if need be. For a sandboxed server,
/// no code of a package runs outside a sandbox. With `planning`, an installation that may be out of
/// date is replaced. `launcher` is the path of npx or uvx. Throws Error::broken.
std::filesystem::path installed_packages(const PackageCommand& command,
                                         const std::filesystem::path& launcher,
                                         const ServerSpec& server, const Settings& settings,
                                         bool planning);

/// The path of the program to run. An npm package is first copied to the empty folder `own`, since
/// some keep their state beside their code.
std::filesystem::path installed_program(const PackageCommand& command,
                                        const std::filesystem::path& installed,
                                        const std::filesystem::path& own);

} // namespace mcp

#pragma once

#include "kit/kit.hpp"
#include "support/fd.hpp"

#include <sys/file.h>

namespace wfcore::test {

/// Installs both servers the first time.
inline std::string server_script(const std::string& name) {
  const std::string version = "2026.8.31";
  const fs::path folder = cache_dir() / ("test-mcp-servers-" + version);
  fs::create_directories(folder);
  const Fd lock(::open(folder.c_str(), O_RDONLY | O_CLOEXEC));
  REQUIRE(::flock(lock.get(), LOCK_EX) == 0);
  if (!fs::exists(folder / "installed")) {
    const Finished npm =
        run_process({{"npm", "install", "--prefix", folder, "--no-audit", "--no-fund",
                      "--ignore-scripts", "@modelcontextprotocol/server-filesystem@" + version,
                      "@modelcontextprotocol/server-everything@" + version}});
    REQUIRE_MESSAGE(npm.code == 0, npm.err.text());
    write_file(folder / "installed", "");
  }
  return folder / "node_modules/@modelcontextprotocol" / ("server-" + name) / "dist/index.js";
}

} // namespace wfcore::test

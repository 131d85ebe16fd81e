#pragma once

#include "support/fd.hpp"

#include <wfcore/host.hpp>

namespace container {

/// Where a program that this process starts can read an open file, such as one in memory.
inline std::string path_for_children(const wfcore::Fd& file) {
  return "/proc/" + std::to_string(::getpid()) + "/fd/" + std::to_string(file.get());
}

/// The command that starts Docker Compose 2 or later. Empty if there is none.
inline wf::Strings compose_program() {
  for (const wf::Strings& program : {wf::Strings{"docker", "compose"}, {"docker-compose"}}) {
    wf::Command version{.argv = program, .timeout = std::chrono::seconds(60)};
    version.argv.insert(version.argv.end(), {"version", "--short"});
    if (const wf::Finished answer = wf::run(version);
        answer.ok() && !answer.out.starts_with("1.")) {
      return program;
    }
  }
  return {};
}

} // namespace container

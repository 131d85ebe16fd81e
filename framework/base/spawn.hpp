#pragma once

#include <wfcore/abi.h>

#include <filesystem>
#include <string>
#include <vector>

namespace wfcore {

/// This process's, as NAME=value.
std::vector<std::string> own_variables();

/// Starts a child in a process group of its own, with no descriptor but `streams`, and returns its
/// id; the caller reaps it. The child gets SIGTERM when the calling thread ends. Throws
/// std::system_error. It has its own file because Boost.Process is slow to compile.
int spawn(const std::filesystem::path& program, const std::vector<std::string>& arguments,
          const std::vector<std::string>& variables, const std::string& cwd, wf_streams streams);

} // namespace wfcore

#include "install/programs.hpp"

#include "base/text.hpp"
#include "install/interpreter.hpp"

namespace wfcore {
namespace {

void link_program(const InstallJob& job, const std::string& name, const fs::path& target) {
  fs::create_directories(job.root / programs_path);
  fs::remove(job.root / programs_path / name); // It may be listed twice.
  fs::create_symlink(target, job.root / programs_path / name);
}

} // namespace

void add_own_programs(const InstallJob& job, const fs::path& micromamba) {
  if (job.package.programs.empty()) {
    return;
  }
  create_conda_prefix(job, job.package.programs, micromamba, job.root / programs_prefix);
  trim_conda_prefix(job, programs_prefix);
  for (const std::string& name : job.package.programs) {
    const fs::path program = fs::path(programs_prefix) / "bin" / name;
    if (!find_program(job.root / program)) {
      throw install_failure(job.package,
                            fmt::format("conda-forge's {0} has no program \"{0}\"", name),
                            "correct the package's `programs`");
    }
    link_program(job, name, ".." / program);
  }
}

Strings link_host_programs(const InstallJob& job) {
  Strings host_dirs;
  for (const std::string& name : job.package.programs) {
    const auto program = find_program(name);
    if (!program) {
      throw install_failure(
          job.package, fmt::format("it needs {}, and this machine has none", name),
          fmt::format("put micromamba on PATH, so that wfcore can fetch {0} from conda-forge, or "
                      "install {0}",
                      name));
    }
    const fs::path real = fs::canonical(*program);
    link_program(job, name, real);
    std::ranges::copy(host_dirs_of(real), std::back_inserter(host_dirs));
  }
  return host_dirs;
}

} // namespace wfcore

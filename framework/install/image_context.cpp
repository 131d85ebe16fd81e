#include "install/image_context.hpp"

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace wfcore {

std::string guest_dir(const Runtime& runtime) {
  return fmt::format("{}/runtimes/{}", guest_root, runtime.key);
}

void write_image_context(const std::vector<Runtime>& runtimes, const fs::path& folder) {
  fs::create_directories(folder / "runtimes");
  std::string recipe = "ARG BASE=debian:12-slim\nFROM ${BASE}\n";
  for (const Runtime& runtime : runtimes) {
    const fs::path copy = folder / "runtimes" / runtime.key;
    if (fs::exists(copy)) {
      continue;
    }
    // cp keeps hard links, which spare Claude Code a second copy of 300 MB.
    const Finished copied = run_process(
        {{"cp", "-R", "--preserve=mode,links", "--reflink=auto", "--", runtime.dir / ".", copy}});
    if (!copied.ok()) {
      throw Error::broken(last_words(copied.err.tail()));
    }
    recipe += fmt::format("COPY runtimes/{} {}\n", runtime.key, guest_dir(runtime));
  }
  write_file(folder / "Dockerfile", recipe);
}

} // namespace wfcore

// wf-bench MATRIX GLOB: runs the harness of each matching episode bare, and prints its seconds.
// Start it through scripts/bench, which takes the network and the host's settings away from them.

#include "bench.hpp"

#include "base/interrupt.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "run/resolve.hpp"

int main(int argc, char** argv) {
  using namespace wfcore;
  const Strings arguments(argv + 1, argv + argc);
  if (arguments.size() != 2) {
    fmt::print(stderr, "usage: wf-bench MATRIX GLOB\n");
    return 2;
  }
  try {
    const TemporaryFolder scratch("wf-bench-");
    catch_interrupts();
    const ResolvedMatrix parts = resolve_matrix(
        read_matrix(arguments[0], discover_plugins({own_library_dir() / "plugins"})));
    for (const Planned& episode : make_plan(parts, {.require_installed = true})) {
      if (!glob_matches(arguments[1], episode.id())) {
        continue;
      }
      if (episode.skip) {
        throw Error::broken(episode.skip->reason);
      }
      fmt::print("{}\n", bench::run_bare(episode, scratch.path() / random_hex(8)));
    }
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "wf-bench: {}\n", error.what());
    return 1;
  }
}

// wf-bench MATRIX [ROUNDS]: what wfcore adds to each harness of a matrix. Start it through
// scripts/bench, which takes the network away from the harnesses that run bare.
// wf-bench providers [ROUNDS]: what it adds to Podman and Docker.

#include "bench.hpp"

#include "report/terminal.hpp"
#include "support/interrupt.hpp"
#include "support/random.hpp"

namespace wfcore::bench {
namespace {

/// Bare and wfcore alternate, so that a change in the machine's load falls on both.
std::vector<TableCell> compare(const Parts& parts, const std::string& only, int rounds,
                               const fs::path& scratch) {
  std::vector<Planned> plan = make_plan(parts, {.require_installed = true});
  std::erase_if(plan, [&](const Planned& episode) { return !glob_matches(only, episode.id()); });
  if (plan.at(0).skip) {
    throw Error::broken(plan[0].skip->reason);
  }
  run_bare(plan[0], scratch / random_hex(8)); // warms the page cache
  std::vector<double> bare;
  std::vector<double> whole;
  for (int round = 0; round < rounds; ++round) {
    bare.push_back(0);
    for (const Planned& episode : plan) {
      bare.back() += run_bare(episode, scratch / random_hex(8));
    }
    whole.push_back(run_wfcore(parts.matrix.file, only, scratch / random_hex(8)));
  }
  return {{plan[0].harness->name()},
          {std::to_string(plan.size())},
          {fmt::format("{:.3f} s", median(bare))},
          {fmt::format("{:.3f} s", median(whole))},
          {fmt::format("{:.2f}", median(whole) / median(bare))}};
}

void run(const fs::path& matrix, int rounds, const fs::path& scratch) {
  const Parts parts =
      gather_parts(read_matrix(matrix, discover_plugins({own_library_dir() / "plugins"})));
  const std::string first_task = parts.environments.at(0).tasks.at(0).id;
  Table table{{{"harness"}, {"episodes"}, {"bare"}, {"wfcore run"}, {"ratio"}}};
  for (const std::string& tasks : {std::string("*"), first_task}) {
    for (const Part& harness : parts.harnesses) {
      table.push_back(
          compare(parts, fmt::format("*/{}/*/{}", harness.name(), tasks), rounds, scratch));
    }
  }
  print(fmt::format("Medians of {} rounds\n{}\nPeak resident memory\n", rounds,
                    Terminal().lay_out(table)));
  const auto run_all = [&] { run_wfcore(matrix, "*/" + first_task, scratch / random_hex(8)); };
  for (const auto& [program, megabytes] : watch_memory(run_all)) {
    print(fmt::format("{:12}{:.1f} MB\n", program, megabytes));
  }
}

} // namespace
} // namespace wfcore::bench

int main(int argc, char** argv) {
  using namespace wfcore;
  const Strings arguments(argv + 1, argv + argc);
  try {
    const TemporaryFolder scratch("wf-bench-");
    catch_interrupts();
    const int rounds = arguments.size() > 1 ? std::stoi(arguments[1]) : 3;
    if (arguments.at(0) == "providers") {
      bench::compare_providers(rounds, scratch.path());
    } else {
      bench::run(arguments.at(0), rounds, scratch.path());
    }
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "wf-bench: {}\n", error.what());
    return 1;
  }
}

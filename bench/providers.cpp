#include "bench.hpp"

#include "report/terminal.hpp"
#include "support/process.hpp"
#include "support/random.hpp"
#include "support/text.hpp"

namespace wfcore::bench {
namespace {

/// The least that the runtime's own command line takes to make, use and remove a sandbox.
double time_bare(const std::string& program) {
  const std::string name = "bare-" + random_hex(8);
  const std::string image = host_variable("WFCORE_IMAGE").value_or("debian:12-slim");
  const Strings remove = program == "podman" ? Strings{program, "rm", "--force", "--time=0", name}
                                             : Strings{program, "rm", "--force", name};
  const auto started = Clock::now();
  for (const Strings& argv : {Strings{program, "run", "--detach", "--init", "--network=none",
                                      "--name", name, image, "sleep", "300"},
                              Strings{program, "exec", "--interactive", name, "true"}, remove}) {
    if (const Finished finished = run_process({argv}); !finished.ok()) {
      throw Error::broken(finished.err.text());
    }
  }
  return seconds_since(started);
}

double time_episode(const fs::path& matrix, const std::string& provider, const fs::path& out) {
  run_wfcore(matrix, provider + "/*", out);
  const json::value line = parse_json(read_file(out / "results.jsonl"));
  return number_at(field(line, "seconds"), "total").value();
}

} // namespace

void compare_providers(int rounds, const fs::path& scratch) {
  Table table{{{"provider"}, {"bare"}, {"episode"}, {"ratio"}}};
  for (const std::string provider : {"podman", "docker"}) {
    const fs::path matrix = scratch / "matrix.toml";
    write_file(matrix, fmt::format("[matrix]\nproviders = ['{}']\nharnesses = ['reference']\n"
                                   "environments = ['workplace']\n",
                                   provider));
    time_bare(provider); // warms the page cache
    std::vector<double> bare;
    std::vector<double> episode;
    for (int round = 0; round < rounds; ++round) {
      bare.push_back(time_bare(provider));
      episode.push_back(time_episode(matrix, provider, scratch / random_hex(8)));
    }
    table.push_back({{provider},
                     {fmt::format("{:.3f} s", median(bare))},
                     {fmt::format("{:.3f} s", median(episode))},
                     {fmt::format("{:.2f}", median(episode) / median(bare))}});
  }
  print(fmt::format("Medians of {} rounds\n{}", rounds, Terminal().lay_out(table)));
}

} // namespace wfcore::bench

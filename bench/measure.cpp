#include "bench.hpp"

#include "support/process.hpp"
#include "support/text.hpp"

#include <fstream>
#include <thread>

namespace wfcore::bench {
namespace {

void note_peaks(std::map<std::string, double>& peaks) {
  std::error_code gone;
  for (const auto& process : fs::directory_iterator("/proc", gone)) {
    std::ifstream status(process.path() / "status");
    std::string key;
    std::string name;
    status >> key >> name;
    while (has({"wfcore", "wf-worker", "wf-guest"}, name) && status >> key) {
      if (double kilobytes = 0; key == "VmHWM:" && status >> kilobytes) {
        peaks[name] = std::max(peaks[name], kilobytes * 1024 / 1e6);
      }
    }
  }
}

} // namespace

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values.at(values.size() / 2);
}

double run_wfcore(const fs::path& matrix, const std::string& only, const fs::path& out) {
  const auto started = Clock::now();
  const Finished finished = run_process(
      {{own_prefix() / "bin/wfcore", "run", matrix, "--only", only, "--jobs", "1", "--out", out}});
  const double seconds = seconds_since(started);
  if (!finished.ok()) {
    throw Error::broken(finished.out.text() + finished.err.text());
  }
  return seconds;
}

std::map<std::string, double> watch_memory(const std::function<void()>& body) {
  std::map<std::string, double> peaks;
  {
    const std::jthread sampler([&peaks](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(2ms)) {
        note_peaks(peaks);
      }
    });
    body();
  }
  return peaks;
}

} // namespace wfcore::bench

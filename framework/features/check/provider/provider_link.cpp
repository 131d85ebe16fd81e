// The link to the guest helper, by whichever way an episode would take.

#include "features/check/provider/provider_trial.hpp"

#include "base/text.hpp"
#include "sandbox/upload/pack.hpp"
#include "worker/keep_alive.hpp"

namespace wfcore {
namespace {

const char* way_in_words(Way way) {
  switch (way) {
  case Way::streams:
    return "over the streams of exec";
  case Way::route:
    return "by the provider's route";
  case Way::port:
    return "by a WebSocket to its port";
  default:
    return "by calls of exec";
  }
}

void link_start(ProviderTrial& trial) {
  Sandbox& sandbox = trial.connect();
  const Finished finished = sandbox.guest().run(sandbox.with_defaults({{"sh", "-c", "printf ok"}}));
  expect(finished.ok() && finished.out.text() == "ok",
         fmt::format("a command under the guest helper gave {}: {}", finished.ending(),
                     words_of(finished)));
  trial.observe(fmt::format("the guest is reached {}", way_in_words(sandbox.site().way)));
}

void long_lived(ProviderTrial& trial) {
  // Past a declared limit, where that takes no more than a few minutes.
  const auto limit = trial.constraints().max_call_seconds;
  const std::size_t seconds = limit && *limit <= 300 ? *limit + 2 : long_call_seconds();
  Sandbox& sandbox = trial.connect();
  const Milliseconds timeout = 1s * seconds + 60s;
  const KeepAlive waiting(timeout);
  const Clock::time_point began = Clock::now();
  Finished finished;
  try {
    finished = sandbox.guest().run(
        sandbox.with_defaults({.argv = {"sleep", std::to_string(seconds)}, .timeout = timeout}));
  } catch (const Error&) {
    const auto lasted = static_cast<int>(std::max(seconds_since(began), 1.0));
    throw Error::refused(
        fmt::format("the link to the guest helper ended after {} s of {}: {}", lasted, seconds,
                    sandbox.guest_ending()),
        is_detached(sandbox.site().way)
            ? "when a call is cut, leave running what its command has detached"
            : fmt::format("set no time limit on exec, or declare max_call_seconds = {}", lasted));
  }
  expect(finished.ok(),
         fmt::format("`sleep {}` gave {}: {}", seconds, finished.ending(), words_of(finished)));
  trial.observe(fmt::format("a command ran for {} s", seconds));
}

void latency(ProviderTrial& trial) {
  Sandbox& sandbox = trial.connect();
  std::array<double, 5> seconds{};
  for (double& taken : seconds) {
    const Clock::time_point began = Clock::now();
    sandbox.guest().exists("/");
    taken = seconds_since(began);
  }
  std::ranges::sort(seconds);
  const std::string measured = fmt::format("a round trip takes {:.1f} ms", 1000 * seconds[2]);
  expect(
      seconds[2] < 2, measured,
      "shorten it to under 2 s, or offer a port: harnesses give an MCP server about 10 s to start");
  trial.observe(measured);
}

void upload_rate(ProviderTrial& trial) {
  Sandbox& sandbox = trial.connect();
  const KeepAlive uploading(10min);
  double rate = 0;
  // The larger one only where it is quick, since there the round trips hide the rate.
  for (const std::size_t megabytes : {4, 32}) {
    const TemporaryFolder host("wfcore-check-");
    host.write("noise", noise(megabytes * 1000000));
    const Fd pack = pack_folder(host.path());
    const Clock::time_point began = Clock::now();
    sandbox.put_pack(pack, sandbox.scratch() + "/rate");
    rate = static_cast<double>(megabytes) / seconds_since(began);
    if (rate < 1) {
      break;
    }
  }
  const std::string measured = fmt::format(
      "uploads run at {:.1f} MB/s, so a harness of 150 MB takes {:.1f} s", rate, 150 / rate);
  expect(rate >= 0.25, measured,
         "reach 0.25 MB/s, or bake the programs in with `wfcore install --image-context`");
  trial.observe(measured);
}

void timeout_ends_tree(ProviderTrial& trial) {
  Sandbox& sandbox = trial.connect();
  const auto run = [&](const std::string& script, Milliseconds timeout) {
    return sandbox.guest().run(
        sandbox.with_defaults({.argv = {"sh", "-c", script}, .timeout = timeout}));
  };
  // One child ignores SIGTERM, one leaves the session, and one is orphaned.
  const Finished stopped =
      run("trap '' TERM; sleep 60 & echo $!; setsid sleep 60 & echo $!; (sleep 60 & echo $!); wait",
          2s);
  expect(stopped.timed_out && split_lines(stopped.out.text()).size() == 3,
         fmt::format("the command gave {} before its timeout: {}", stopped.ending(),
                     last_words(stopped.err.tail())));
  for (const std::string_view process : split_lines(stopped.out.text())) {
    expect(!run(fmt::format("kill -0 {}", process), 20s).ok(),
           fmt::format("process {} outlived the timeout", process),
           "mount /proc in the sandbox, and let a process signal its own children");
  }
}

} // namespace

std::size_t long_call_seconds() {
  constexpr const char* variable = "WFCORE_LONG_CALL_SECONDS";
  try {
    return parse_count(host_variable(variable).value_or("15"));
  } catch (const ProtocolError&) {
    throw Error::bad_input(fmt::format("{} is no whole number of seconds", variable));
  }
}

ProviderItems link_items() {
  return {{"link.start", "the guest helper starts, is reached, and runs a command", link_start},
          {"link.long-lived", "a long command outlasts any limit on a call", long_lived},
          {"link.latency", "a round trip to the guest takes under 2 s", latency},
          {"link.upload-rate", "a harness's program is uploaded at 0.25 MB/s or more", upload_rate},
          {"exec.timeout-ends-tree", "a timeout ends the whole process tree", timeout_ends_tree}};
}

} // namespace wfcore

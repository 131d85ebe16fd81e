#include "features/check/provider/provider_trial.hpp"

#include "base/random.hpp"
#include "base/text.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <poll.h>

#include <future>

namespace wfcore {
namespace {

void require_isolation(const ProviderTrial& trial) {
  skip_unless(!trial.has_feature("no_isolation"), "no-isolation",
              "the provider declares no_isolation", "use another provider where isolation matters");
}

/// An IPv4 address of this machine that is not the loopback's; empty if it has none.
std::string outward_address() {
  ifaddrs* all = nullptr;
  ::getifaddrs(&all);
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(all, ::freeifaddrs);
  for (const ifaddrs* one = all; one != nullptr; one = one->ifa_next) {
    if (one->ifa_addr != nullptr && one->ifa_addr->sa_family == AF_INET &&
        (one->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP) {
      std::array<char, INET_ADDRSTRLEN> text{};
      return ::inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(one->ifa_addr)->sin_addr,
                         text.data(), text.size());
    }
  }
  return "";
}

/// Opens a listener beside the episode's, and has the guest helper dial it at `address`, or by the
/// provider's route if it has one. Returns the listener's port if the sandbox could not connect.
int expect_denied(ProviderTrial& trial, const Sandbox& sandbox,
                  const std::string& address = "127.0.0.1") {
  const std::optional<DialRoute>& route = sandbox.route();
  const std::string host = route ? route->host : address;
  const Listener second = listen_on(route ? route->bind : host);
  Pipe ended = make_pipe();
  auto dialling = std::async(std::launch::async, [&, end = std::move(ended.write)]() mutable {
    const Fd closed_on_return = std::move(end);
    return trial.exec(sandbox, {{"timeout", "10", sandbox.guest_program(), "dial", host,
                                 std::to_string(second.port)}});
  });
  std::array<pollfd, 2> events{{{second.socket.get(), POLLIN, 0}, {ended.read.get(), POLLIN, 0}}};
  TEMP_FAILURE_RETRY(::poll(events.data(), events.size(), -1));
  const bool reached = static_cast<bool>(accept_from(second));
  const Finished dial = dialling.get();
  expect(!reached, fmt::format("the sandbox connected to the host at {}:{}", host, second.port));
  // A dial that never ran proves nothing. 124 is timeout's own status, for dropped packets.
  expect(dial.code == 124 || contains(dial.err.text(), "wf-guest: "),
         fmt::format("the attempt to connect did not run: {}: {}", dial.ending(),
                     last_words(dial.err.tail())));
  return second.port;
}

void other_listener(ProviderTrial& trial) {
  require_isolation(trial);
  const Sandbox& sandbox = trial.connect({.test_network = true});
  expect_denied(trial, sandbox);
  // A sandbox with a network has a loopback of its own, so that address alone proves nothing.
  if (const std::string outward = outward_address();
      trial.has_feature("network_policy") && !sandbox.route() && !outward.empty()) {
    expect_denied(trial, sandbox, outward);
  }
}

void denial_reported(ProviderTrial& trial) {
  trial.require_feature("reports_denials");
  const Sandbox& sandbox = trial.connect();
  const std::string port = std::to_string(expect_denied(trial, sandbox));
  // Providers gather denials in the background, and there is no event to wait for.
  for (const auto deadline = Clock::now() + 40s;; std::this_thread::sleep_for(1s)) {
    if (contains(text_at(trial.optional("diagnostics", trial.api().diagnostics, &sandbox), "text"),
                 ":" + port)) {
      return;
    }
    expect(Clock::now() < deadline,
           "after 40 s the diagnostics do not name the denied port " + port);
  }
}

void no_default_route(ProviderTrial& trial) {
  require_isolation(trial);
  skip_unless(!trial.has_feature("network_policy"), "network-policy",
              "the provider declares network_policy, so a route proves nothing", "none is needed");
  const std::string routes = trial.must(trial.create(), "cat /proc/net/route");
  for (const std::string_view line : split_lines(routes)) {
    const std::size_t tab = line.find('\t');
    expect(tab == std::string_view::npos || !line.substr(tab).starts_with("\t00000000\t"),
           fmt::format("the sandbox has a default route by {}", line.substr(0, tab)));
  }
}

void host_variables(ProviderTrial& trial) {
  const std::string canary = "canary-" + random_hex(16);
  ::setenv("WFCORE_CHECK_CANARY", canary.c_str(), 1);
  const Sandbox& sandbox = trial.create();
  expect(!contains(trial.must(sandbox, "env"), canary), "a host variable is set in the sandbox");
  expect(trial.has_feature("no_isolation") ||
             !contains(trial.shell(sandbox, "cat /proc/[0-9]*/environ").out.text(), canary),
         "a host variable can be read in the sandbox, from /proc/PID/environ",
         "start whatever stays inside the sandbox without the host's variables");
}

void host_files(ProviderTrial& trial) {
  require_isolation(trial);
  const TemporaryFolder host("wfcore-check-");
  fs::permissions(host.path(), fs::perms{0755});
  const Sandbox& sandbox = trial.create();
  // The journal lies in the user's home, which some runtimes mount by default.
  for (const fs::path& path :
       {host.write("canary", ""), state_dir() / "journal" / (sandbox.name() + ".json")}) {
    expect(trial.shell(sandbox, R"(test ! -e "$1")", {path}).ok(),
           fmt::format("the host's {} is seen in the sandbox", path.string()));
  }
}

} // namespace

ProviderItems isolation_items() {
  return {
      {"isolation.endpoints-reachable", "a program in the sandbox reaches the episode's endpoints",
       [](ProviderTrial& trial) {
         expect_same("the answer", trial.connect().guest().fetch("ping"), "pong");
       }},
      {"isolation.other-listener", "another listener on the host is not reachable", other_listener},
      {"isolation.denial-reported", "the diagnostics name a denied connection as HOST:PORT",
       denial_reported},
      {"isolation.no-default-route", "the sandbox has no way out to a network", no_default_route},
      {"isolation.host-variables", "the host's variables do not show inside", host_variables},
      {"isolation.host-files", "the host's temporary and home files do not show inside",
       host_files}};
}

} // namespace wfcore

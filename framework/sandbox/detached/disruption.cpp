#include "sandbox/detached/carry.hpp"

#include "base/error.hpp"

namespace wfcore {
namespace {

constexpr auto longest_outage = 30s;

bool is_unlisted(const GuestSite& site) {
  try {
    const auto listed =
        site.provider->call_optional("list", site.provider->library().provider.list);
    return listed && !has(strings_at(*listed, "names"), site.sandbox);
  } catch (const Error&) {
    return false;
  }
}

} // namespace

void Disruption::note_failure(const std::string& cause) {
  if (failures_++ == 0) {
    began_ = Clock::now();
  }
  if (Clock::now() - began_ > longest_outage) {
    throw Error::broken(
        fmt::format("no attempt has succeeded for {} s: {}", longest_outage / 1s, cause));
  }
  if (failures_ % 8 == 0 && is_unlisted(site_)) {
    throw Error::broken("the provider no longer lists the sandbox: " + cause);
  }
  next_ = Clock::now() + std::min(20ms * (failures_ - 1) * (failures_ - 1), 1000ms);
}

} // namespace wfcore

#include <wfcore/provider.hpp>

#include <doctest/doctest.h>

namespace {

struct Plain : wf::Provider {};

struct Telling : wf::Provider {
  std::string diagnostics(const std::string& /*name*/) override { return "a log"; }
  wf::Route route() override { return {}; }
};

struct Inheriting : Telling {};

class Reserved : public wf::Provider {
  std::string diagnostics(const std::string& /*name*/) override { return "a log"; }
  wf::Route route() override { return {}; }
};

template <class Class>
int optional_methods_of() {
  wf_plugin plugin{};
  wf::Provider::attach_api<Class>(plugin);
  return (plugin.provider->diagnostics != nullptr ? 1 : 0) +
         (plugin.provider->route != nullptr ? 1 : 0);
}

} // namespace

TEST_CASE("a provider offers diagnostics and a route only if it overrides them, however it does") {
  CHECK(optional_methods_of<Plain>() == 0);
  CHECK(optional_methods_of<Telling>() == 2);
  CHECK(optional_methods_of<Inheriting>() == 2);
  CHECK(optional_methods_of<Reserved>() == 2);
}

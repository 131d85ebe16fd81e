#pragma once

#include "kit/kit.hpp"
#include "sandbox/provider_calls.hpp"

namespace wfcore::test {

/// A bundled provider, for calls that no matrix can bring about.
struct Provider : Instance {
  Provider(const std::string& name, const json::object& settings)
      : Instance({build_dir() / "lib/wfcore/plugins" / (name + ".so"), settings}) {}

  json::value create(const std::string& name, const json::array& mounts = {}) const {
    return call("create", library().provider.create, {{"name", name}, {"mounts", mounts}});
  }
  Strings list() const { return strings_at(call("list", library().provider.list), "names"); }
  Finished shell(const std::string& name, const std::string& script) const {
    return exec_collecting(*this, name, {{"sh", "-c", script}});
  }
};

} // namespace wfcore::test

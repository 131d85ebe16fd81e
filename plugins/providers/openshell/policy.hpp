#pragma once

#include <wfcore/provider.hpp>

namespace openshell {

/// What a sandbox may touch, in OpenShell's policy schema.
class Policy {
public:
  explicit Policy(const wf::Json& settings);

  /// JSON, which OpenShell reads as YAML. Without `opening`, it allows no network.
  std::string text(const std::optional<wf::Opening>& opening) const;

private:
  std::string user_;
  wf::Strings read_only_;
  wf::Strings read_write_;
};

} // namespace openshell

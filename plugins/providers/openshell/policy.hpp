#pragma once

#include <wfcore/provider.hpp>

namespace openshell {

/// What a sandbox may touch, in OpenShell's policy schema.
class Policy {
public:
  explicit Policy(const wf::Json& settings);

  /// JSON, which OpenShell reads as YAML. It allows no network. With an empty `user`, the driver
  /// chooses one.
  std::string text(const std::string& user) const;

private:
  wf::Strings read_only_;
  wf::Strings read_write_;
};

} // namespace openshell

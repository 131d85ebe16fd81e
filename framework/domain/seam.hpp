#pragma once

#include <string>
#include <vector>

namespace wfcore {

/// The places where two parts of a workflow meet, in the order in which an episode checks them.
enum class Seam {
  sandbox,
  launch,
  model,
  tool_delivery,
  tool_call,
  completion,
  verification,
  cleanup
};

inline const std::vector<std::string>& seam_names() {
  static const std::vector<std::string> names{"sandbox",       "launch",    "model",
                                              "tool-delivery", "tool-call", "completion",
                                              "verification",  "cleanup"};
  return names;
}

inline const std::string& name_of(Seam seam) {
  return seam_names()[static_cast<std::size_t>(seam)];
}

} // namespace wfcore

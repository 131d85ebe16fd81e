#include "domain/task_setup.hpp"

#include "base/text.hpp"

namespace wfcore {

TaskSetup setup_of(const Task& task) {
  return decode<TaskSetup>(field(task.given, "setup"));
}

std::string describe_network(const TaskNetwork& network) {
  Strings phases;
  std::string last;
  bool all_alike = true;
  for (const auto& [name, allowed] : network.phases) {
    const std::string reach = allowed.empty()     ? "none"
                              : has(allowed, "*") ? "public"
                                                  : join(allowed, " ");
    all_alike = all_alike && (phases.empty() || reach == last);
    last = reach;
    phases.push_back(fmt::format("{}: {}", name, reach));
  }
  return all_alike ? last : join(phases, "; ");
}

} // namespace wfcore

#pragma once

#include "base/process.hpp"
#include "matrix/matrix.hpp"

namespace wfcore {

/// A [service.NAME]: a program that must be running on the host for some episodes and checks.
struct Service {
  std::string name;
  Command command;
  Command ready_command{}; ///< Without argv if the probe is a port.
  std::optional<int> ready_port{};
  Milliseconds ready_timeout{};
  Milliseconds stop_grace{};
  Family scope{};
  std::optional<Strings> checks{}; ///< Patterns over KIND/NAME/ITEM, if the table has them.

  bool serves(const Axes& episode) const { return scope.matches(episode); }
  /// `id` is KIND/NAME/ITEM.
  bool serves_check(const std::string& id) const;
};

/// For a matrix whose lists are read and whole. Throws Error::bad_input with the place.
void check_service_table(const Node& table, const Matrix& matrix);

/// In the file's order.
std::vector<Service> services_of(const Matrix& matrix);

} // namespace wfcore

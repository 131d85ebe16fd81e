#pragma once

// `wf-guest gate ADDRESS RESOLVER` holds a sandbox's network. The namespace's only route is a TUN
// device, so every program's packets come here, and the worker decides on each connection.

#include "support/fd.hpp"

#include <optional>
#include <string>
#include <vector>

namespace wfcore {

/// Serves the worker on standard input and output, until that ends.
void hold_network(const std::string& address, const std::string& resolver);

/// A DNS query with one question.
struct NameQuery {
  std::string name;
  bool wants_address = false; ///< Of IPv4. Any other type is answered with no records.
  std::string head;           ///< The header and the question.

  static std::optional<NameQuery> parse(std::string_view message);
  /// No addresses means that there is no such name.
  std::string answer(const std::vector<std::string>& addresses) const;
};

} // namespace wfcore

#pragma once

#include "sandbox/guest_connection.hpp"

namespace wfcore {

/// A user inside a sandbox.
struct Account {
  std::string id;
  std::vector<std::string> groups; ///< Their ids, the primary one first.
  std::string home;
};

/// Finds USER or USER:GROUP, each a name or an id, in the sandbox's own files, as `docker exec
/// --user` does. Throws Error::refused for a name that is not there.
Account find_account(Guest& guest, const std::string& user);

} // namespace wfcore

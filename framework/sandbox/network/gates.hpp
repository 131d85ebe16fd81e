#pragma once

#include "plugin/instance.hpp"
#include "sandbox/guest_connection.hpp"
#include "sandbox/network/router.hpp"

namespace wfcore {

/// A task's network: one running gate for each of its hosts, and the router between them and the
/// outside. The gates are parts of the sandbox, so they are removed with it.
class Gates {
public:
  /// Returns once all are up, in the phase "start". Throws Error::broken if one does not start.
  Gates(const std::shared_ptr<const Instance>& provider, const std::string& sandbox,
        const TaskNetwork& network, const std::string& program);
  Gates(const Gates&) = delete;
  Gates& operator=(const Gates&) = delete;
  ~Gates() { router_->close(); }

  const Strings& names() const { return names_; }
  void enter_phase(const std::string& name) { router_->enter_phase(name); }

private:
  Strings names_;
  std::vector<std::unique_ptr<Guest>> links_;
  std::shared_ptr<Router> router_; ///< Shared with the threads of its connections.
};

} // namespace wfcore

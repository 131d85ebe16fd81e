#pragma once

#include "client.hpp"

namespace a2a {

/// The checklist's protocol tier.
const std::vector<protocol::Item<Client>>& items();

} // namespace a2a

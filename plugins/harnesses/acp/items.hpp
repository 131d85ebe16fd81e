#pragma once

#include "client.hpp"

namespace acp {

/// The checklist's protocol tier.
const std::vector<protocol::Item<Client>>& items();

} // namespace acp

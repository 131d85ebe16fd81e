#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wfcore {

/// The host that a client's first bytes ask for: TLS's server name, or HTTP's Host without its
/// port. Empty if they name none, and nothing if more bytes are needed to tell.
std::optional<std::string> asked_host(std::string_view bytes);

} // namespace wfcore

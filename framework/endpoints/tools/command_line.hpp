#pragma once

// The cli exposure's grammar: APP COMMAND --parameter=value. Both functions are pure.

#include "endpoints/tools/apps.hpp"

#include <variant>

namespace wfcore {

/// Help text, or the call. Throws Error::bad_input with a message for the agent.
std::variant<std::string, Step> parse_command_line(const Toolset& toolset, const Strings& words);

/// Words that parse to exactly this call.
Strings command_line_for(const Toolset& toolset, const Step& call);

} // namespace wfcore

#pragma once

#include "http.hpp"

#include <functional>

namespace agent {

/// One of a task's messages as Chat Completions takes it. `shown_name` names the tool of a call.
json::object chat_message(const json::value& message,
                          const std::function<std::string(const std::string&)>& shown_name);

} // namespace agent

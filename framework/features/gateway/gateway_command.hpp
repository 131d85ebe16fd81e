#pragma once

#include "base/process.hpp"

namespace wfcore {

/// The command of a gateway's service, with WF_MODEL_URL and WF_TOKEN among its variables, and in
/// place of {model_url} and {token} in its arguments and its other variables.
Command with_upstream(Command command, const std::string& url, const std::string& token);

} // namespace wfcore

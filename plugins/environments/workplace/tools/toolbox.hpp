#pragma once

#include "tools/tool.hpp"

#include <wfcore/environment.hpp>

namespace workplace {

std::vector<wf::Tool> describe_tools();

/// Runs the tool of that full name. Throws BadCall.
wf::Json call_tool(Company& company, const std::string& name, const wf::Json& arguments);

} // namespace workplace

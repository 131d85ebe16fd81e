#pragma once

#include "features/command/arguments.hpp"

namespace wfcore {

int report_command(const Arguments& arguments);

/// Writes a stored run's reports, prints its summary, and gives its exit status.
int report_run(const fs::path& folder, const std::string& baseline = {});

} // namespace wfcore

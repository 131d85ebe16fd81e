#pragma once

namespace wfcore {

enum ExitStatus { all_well = 0, something_failed = 1, bad_input = 2, could_not_run = 3 };

} // namespace wfcore

#pragma once

namespace wfcore {

/// From here on, this thread's plugin calls are no sign of life, and are not named for a hang while
/// another call is under way. For a thread that goes on calling whatever the others do.
void work_in_background();

} // namespace wfcore

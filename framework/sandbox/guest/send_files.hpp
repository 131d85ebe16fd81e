#pragma once

// Files as frames. The worker and the guest both send them; each receives them in its own way,
// because only the worker must distrust the sender.

#include "sandbox/guest/frame.hpp"

#include <functional>

namespace wfcore {

/// A regular file's content, as `data` frames. Throws for anything else.
void send_file(FrameStream& stream, const std::string& path);

/// All that is below `source`, named as if it were below `target`. Links are not followed, and
/// special files are left out. `wanted`, if given, is asked about each entry's relative path.
void send_folder(FrameStream& stream, const std::string& source, const std::string& target,
                 const std::function<bool(const std::string&)>& wanted);

} // namespace wfcore

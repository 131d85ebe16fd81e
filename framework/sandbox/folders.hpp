#pragma once

// Whole folders, into and out of a sandbox. See put_folder and get_folder in abi.h.

#include "base/files.hpp"
#include "sandbox/guest_connection.hpp"

namespace wfcore {

void put_folder(Guest& guest, const fs::path& source, const std::string& target,
                bool honour_gitignore);

/// Returns the links that were left out because they lead outside.
std::vector<std::string> get_folder(Guest& guest, const std::string& source,
                                    const fs::path& target);

/// The receiving half of get_folder. It trusts nothing in the frames, and on failure leaves no
/// `target`.
std::vector<std::string> receive_folder(FrameStream& stream, const fs::path& target);

} // namespace wfcore

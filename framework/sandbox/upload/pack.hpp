#pragma once

// A folder as one compressed file, which the guest unpacks. See FrameType::unpack.

#include "domain/runtime.hpp"
#include "sandbox/guest_connection.hpp"
#include "sandbox/guest_site.hpp"

namespace wfcore {

/// In a file without a name. A file with several names is in it once.
Fd pack_folder(const fs::path& folder);

/// From packs/ in the cache, where the first caller makes it.
Fd pack_of(const Runtime& runtime);

/// Sends it by the provider's `upload` if `by_upload` is given, and else over the guest's link.
void put_pack(Guest& guest, const Fd& pack, const std::string& target, const GuestSite* by_upload);

} // namespace wfcore

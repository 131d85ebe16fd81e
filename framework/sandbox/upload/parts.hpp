#pragma once

// Bytes that go into a sandbox by the provider's `upload`, in parts that each fit in one call.

#include "base/clock.hpp"
#include "sandbox/guest/frame.hpp"
#include "sandbox/guest_site.hpp"

#include <mutex>

namespace wfcore {

/// Sizes the parts by how long the earlier ones took. Any thread may call it.
class UploadPace {
public:
  explicit UploadPace(const Constraints& provider);

  std::size_t size() const;
  void note_success(std::size_t bytes, Milliseconds took);
  /// The cause may be a limit on time or size that the provider has not declared.
  void note_failure(std::size_t bytes, Milliseconds took);

private:
  mutable std::mutex mutex_;
  std::optional<Milliseconds> limit_;
  std::size_t size_ = std::size_t{1} << 20;
  std::size_t ceiling_ = std::size_t{32} << 20;
};

/// Returns the path of a new file inside. Throws the provider's error.
std::string upload_part(const GuestSite& site, std::string_view bytes, UploadPace& pace);

/// Uploads the file in several calls at a time, and names the parts on `stream`, in order. A call
/// that fails is repeated.
void upload_in_parts(const GuestSite& site, const Fd& file, FrameStream& stream);

} // namespace wfcore

#include "sandbox/upload/parts.hpp"

#include "base/interrupt.hpp"
#include "base/parallel.hpp"
#include "sandbox/provider_calls.hpp"

#include <poll.h>

#include <thread>

namespace wfcore {
namespace {

/// While one call waits for its answer, the others keep the link busy.
constexpr std::size_t upload_lanes = 4;
constexpr int attempts_at_a_part = 6;
constexpr std::size_t smallest_part = 32768;

class PartSender {
public:
  PartSender(const GuestSite& site, const Fd& file, FrameStream& stream)
      : site_(site), file_(file), stream_(stream), pace_(site.constraints),
        size_(static_cast<std::size_t>(checked(::lseek(file.get(), 0, SEEK_END), "lseek"))) {}

  void run_lane() {
    try {
      for (auto range = claim(); range.first < range.second; range = claim()) {
        send_range(range.first, range.second);
      }
    } catch (...) {
      given_up_ = true;
      throw;
    }
  }

private:
  std::pair<std::size_t, std::size_t> claim() {
    const std::lock_guard lock(mutex_);
    const std::size_t start = claimed_;
    claimed_ = given_up_ ? start : std::min(size_, start + pace_.size());
    return {start, claimed_};
  }

  void send_range(std::size_t start, std::size_t end) {
    for (int failures = 0; start < end && !given_up_;) {
      if (interrupted() != 0) {
        throw Error::broken("interrupted");
      }
      std::string bytes(failures > 0 ? std::min(end - start, pace_.size()) : end - start, '\0');
      bytes.resize(static_cast<std::size_t>(checked(
          ::pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(start)), "read")));
      try {
        announce(start, bytes.size(), upload_part(site_, bytes, pace_));
        start += bytes.size();
        failures = std::min(failures, 1);
      } catch (const Error&) {
        if (++failures == attempts_at_a_part) {
          throw;
        }
        std::this_thread::sleep_for(100ms * failures * failures);
      }
    }
  }

  void announce(std::size_t start, std::size_t size, std::string path) {
    const std::lock_guard lock(mutex_);
    arrived_[start] = {size, std::move(path)};
    for (auto next = arrived_.extract(announced_); next; next = arrived_.extract(announced_)) {
      stream_.send(FrameType::part, next.mapped().second);
      announced_ += next.mapped().first;
    }
    // The guest answers before the end only if it has failed.
    if (pollfd answer{stream_.fd(), POLLIN, 0}; ::poll(&answer, 1, 0) > 0) {
      given_up_ = true;
    }
  }

  const GuestSite& site_;
  const Fd& file_;
  FrameStream& stream_;
  UploadPace pace_;
  std::size_t size_;
  std::mutex mutex_;
  std::size_t claimed_ = 0;
  std::size_t announced_ = 0;
  std::map<std::size_t, std::pair<std::size_t, std::string>> arrived_; ///< Size and path, by start.
  std::atomic<bool> given_up_ = false;
};

} // namespace

UploadPace::UploadPace(const Constraints& provider) {
  if (provider.max_call_seconds) {
    limit_ = 1000ms * std::min<std::size_t>(*provider.max_call_seconds, 3600);
  }
}

std::size_t UploadPace::size() const {
  const std::lock_guard lock(mutex_);
  return std::min(size_, ceiling_);
}

void UploadPace::note_success(std::size_t bytes, Milliseconds took) {
  const std::lock_guard lock(mutex_);
  const Milliseconds aim = std::min<Milliseconds>(limit_.value_or(1h) / 4, 5s);
  const double factor = std::min(std::chrono::duration<double>(aim) / std::max(took, 1ms), 4.0);
  const auto fitting = static_cast<std::size_t>(static_cast<double>(bytes) * factor);
  // Without a limit in sight parts never shrink: the time may be the call's own, and not the
  // bytes'.
  size_ =
      limit_ && took > *limit_ / 2 ? std::max(fitting, smallest_part) : std::max(size_, fitting);
}

void UploadPace::note_failure(std::size_t bytes, Milliseconds took) {
  const std::lock_guard lock(mutex_);
  size_ = std::clamp(bytes / 4, smallest_part, size_);
  if (took > 1s) {
    limit_ = std::min(limit_.value_or(took), took);
  } else {
    ceiling_ = std::clamp(bytes / 2, std::size_t{1} << 20, ceiling_);
  }
}

std::string upload_part(const GuestSite& site, std::string_view bytes, UploadPace& pace) {
  const TemporaryFolder folder("wfcore-part-");
  // A fresh name for each attempt, since one that was cut may still be written.
  const std::string name = "wf-part-" + random_hex(12);
  const fs::path file = folder.write(name, bytes);
  fs::permissions(file, fs::perms{0644});
  std::string target = site.staging + "/" + name;
  const Clock::time_point began = Clock::now();
  const auto took = [began] {
    return std::chrono::duration_cast<Milliseconds>(Clock::now() - began);
  };
  try {
    upload_file(*site.provider, site.sandbox, file, target);
  } catch (const Error&) {
    pace.note_failure(bytes.size(), took());
    throw;
  }
  pace.note_success(bytes.size(), took());
  return target;
}

void upload_in_parts(const GuestSite& site, const Fd& file, FrameStream& stream) {
  PartSender sender(site, file, stream);
  for_each_index(upload_lanes, upload_lanes, [&sender](std::size_t) { sender.run_lane(); });
}

} // namespace wfcore

#include "sandbox/upload/pack.hpp"

#include "base/digest.hpp"
#include "base/interrupt.hpp"
#include "sandbox/guest/send_files.hpp"
#include "sandbox/upload/parts.hpp"
#include "worker/keep_alive.hpp"
#include "worker/worker_side.hpp"

#include <sys/file.h>
#include <sys/stat.h>
#include <zstd.h>

#include <future>

namespace wfcore {
namespace {

constexpr auto longest_packing = 30min;
constexpr auto unused_pack_life = 7 * 24h;

void stop_if_interrupted() {
  if (interrupted() != 0) {
    throw Error::broken("interrupted");
  }
}

void send_entries(const fs::path& folder, Fd socket) {
  FrameStream stream(std::move(socket));
  std::map<std::pair<dev_t, ino_t>, std::string> first_names;
  stream.send(FrameType::folder, pack_fields({"."}));
  send_folder(stream, folder, "", [&](const std::string& path) {
    stop_if_interrupted();
    struct stat status {};
    if (::lstat((folder / path).c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
      return true;
    }
    const auto [first, fresh] = first_names.emplace(std::pair{status.st_dev, status.st_ino}, path);
    if (!fresh) {
      stream.send(FrameType::hard_link, pack_fields({path, first->second}));
    }
    return fresh;
  });
}

void compress(Fd source, const Fd& target) {
  const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context(::ZSTD_createCCtx(),
                                                                        ::ZSTD_freeCCtx);
  ::ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string room(::ZSTD_CStreamOutSize(), '\0');
  for (ReadBuffer buffer; !buffer.ended();) {
    const std::string_view bytes = buffer.read(source.get());
    ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
    for (std::size_t left = 1; buffer.ended() ? left != 0 : input.pos < input.size;) {
      ZSTD_outBuffer output{room.data(), room.size(), 0};
      left = ::ZSTD_compressStream2(context.get(), &output, &input,
                                    buffer.ended() ? ZSTD_e_end : ZSTD_e_continue);
      if (::ZSTD_isError(left) != 0) {
        throw Error::broken(fmt::format("cannot compress: {}", ::ZSTD_getErrorName(left)));
      }
      if (!write_all(target.get(), {room.data(), output.pos})) {
        throw system_failure("cannot write the compressed copy of a folder");
      }
    }
  }
}

void write_pack(const fs::path& folder, const Fd& target) {
  auto [sending, receiving] = make_socket_pair();
  auto sent = std::async(std::launch::async, send_entries, folder, std::move(sending));
  compress(std::move(receiving), target);
  sent.get();
}

Fd create_private(const fs::path& path) {
  return Fd(::open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
}

/// Marks it as used.
Fd open_pack(const fs::path& path) {
  Fd pack(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  ::futimens(pack.get(), nullptr);
  return pack;
}

/// A user's folder gets a new pack after each edit, so those of its earlier states go at once.
void remove_stale_packs(const fs::path& packs, const std::string& of_folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(packs, ignored)) {
    if (entry.path().filename().string().starts_with(of_folder) ||
        fs::file_time_type::clock::now() - entry.last_write_time(ignored) > unused_pack_life) {
      fs::remove(entry, ignored);
    }
  }
}

} // namespace

Fd pack_folder(const fs::path& folder) {
  const TemporaryFolder temporary("wfcore-pack-");
  Fd pack = create_private(temporary / "pack");
  write_pack(folder, pack);
  return pack;
}

Fd pack_of(const Runtime& runtime) {
  const fs::path packs = cache_dir() / "packs";
  // A runtime that is installed again keeps its key, but not its folder's time.
  const std::string of_folder = sha256_hex(runtime.dir.string()).substr(0, 16);
  const std::string state =
      fmt::format("{} {} {} {}", WFCORE_VERSION, static_cast<int>(FrameType::hard_link),
                  runtime.key, fs::last_write_time(runtime.dir).time_since_epoch().count());
  const fs::path path = packs / (of_folder + "-" + sha256_hex(state).substr(0, 16));
  if (Fd pack = open_pack(path)) {
    return pack;
  }
  const KeepAlive packing(longest_packing);
  std::error_code read_only;
  fs::create_directories(packs, read_only);
  const Fd lock(::open(packs.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  ::flock(lock.get(), LOCK_EX);
  if (Fd pack = open_pack(path)) {
    return pack;
  }
  remove_stale_packs(packs, of_folder);
  const fs::path partial = packs / (of_folder + "-partial-" + random_hex(8));
  Fd pack = create_private(partial);
  if (!pack) {
    return pack_folder(runtime.dir);
  }
  try {
    write_pack(runtime.dir, pack);
    checked(::fdatasync(pack.get()), "fdatasync");
  } catch (...) {
    fs::remove(partial, read_only);
    throw;
  }
  fs::rename(partial, path, read_only);
  return pack;
}

void put_pack(Guest& guest, const Fd& pack, const std::string& target, const GuestSite* by_upload) {
  FrameStream stream(guest.open_stream());
  stream.queue(FrameType::unpack, target);
  if (by_upload != nullptr) {
    upload_in_parts(*by_upload, pack, stream);
  } else {
    ::lseek(pack.get(), 0, SEEK_SET);
    auto reported = Clock::now();
    for (ReadBuffer buffer; !buffer.ended();) {
      stop_if_interrupted();
      stream.queue_data(buffer.read(pack.get()));
      if (Clock::now() - reported > 1s) {
        reported = Clock::now();
        send_event({{"stage", "upload"}});
      }
    }
  }
  stream.send(FrameType::end);
  read_answer(stream);
}

} // namespace wfcore

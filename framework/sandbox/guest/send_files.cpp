#include "sandbox/guest/send_files.hpp"

#include <sys/stat.h>

#include <filesystem>

namespace wfcore {

namespace fs = std::filesystem;

void send_file(FrameStream& stream, const std::string& path) {
  // O_NONBLOCK, or opening a named pipe would never return.
  const Fd file(checked(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), path.c_str()));
  struct stat status {};
  checked(::fstat(file.get(), &status), path.c_str());
  if (!S_ISREG(status.st_mode)) {
    throw std::runtime_error(path + ": not a regular file");
  }
  std::array<char, 65536> piece{};
  while (const ssize_t count =
             checked(::read(file.get(), piece.data(), piece.size()), path.c_str())) {
    if (!stream.send(FrameType::data, {piece.data(), static_cast<std::size_t>(count)})) {
      return;
    }
  }
}

void send_folder(FrameStream& stream, const std::string& source, const std::string& target,
                 const std::function<bool(const std::string&)>& wanted) {
  for (fs::recursive_directory_iterator entry(source), end; entry != end; ++entry) {
    const fs::path relative = entry->path().lexically_relative(source);
    if (wanted && !wanted(relative)) {
      entry.disable_recursion_pending();
      continue;
    }
    const std::string path = target / relative;
    const fs::file_status status = entry->symlink_status();
    const std::string mode =
        std::to_string(static_cast<unsigned>(status.permissions() & fs::perms::all));
    if (fs::is_symlink(status)) {
      stream.send(FrameType::link, pack_fields({path, fs::read_symlink(*entry)}));
    } else if (fs::is_directory(status)) {
      stream.send(FrameType::folder, pack_fields({path, mode}));
    } else if (fs::is_regular_file(status)) {
      stream.send(FrameType::file, pack_fields({path, mode}));
      send_file(stream, entry->path());
    }
  }
}

} // namespace wfcore

#include "sandbox/guest/program/services.hpp"

#include <sys/stat.h>

#include <filesystem>

namespace wfcore {
namespace {

void make_folders(const std::string& path) {
  for (std::size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    const std::string folder = path.substr(0, end);
    if (::access(folder.c_str(), F_OK) != 0 && ::mkdir(folder.c_str(), 0755) != 0) {
      checked(errno == EEXIST ? 0 : -1, folder.c_str());
    }
  }
}

/// Removes what is there, so that a link which the agent left is never written through.
void make_room(const std::string& path) {
  if (const std::size_t slash = path.rfind('/'); slash != std::string::npos && slash > 0) {
    make_folders(path.substr(0, slash));
  }
  ::unlink(path.c_str());
}

} // namespace

void FileReceiver::take(const Frame& frame) {
  if (frame.type == FrameType::data) {
    checked(write_all(file_.get(), frame.payload) ? 0 : -1, path_.c_str());
    return;
  }
  const auto fields = unpack_fields(frame.payload, frame.type == FrameType::folder ? 1 : 2);
  path_ = prefix_ + fields[0];
  const char* path = path_.c_str();
  if (frame.type == FrameType::folder) {
    make_folders(path_);
    if (fields.size() > 1) { // its owner must still be able to fill it
      ::chmod(path, parse_count(fields[1]) | S_IRWXU);
    }
    return;
  }
  make_room(path_);
  if (frame.type == FrameType::link) {
    checked(::symlink(fields[1].c_str(), path), path);
  } else if (frame.type != FrameType::hard_link) {
    file_ = Fd(checked(::open(path, O_WRONLY | O_CREAT | O_EXCL, 0600), path));
    checked(::fchmod(file_.get(), parse_count(fields[1])), path);
  } else if (const std::string first = prefix_ + fields[1]; ::link(first.c_str(), path) != 0) {
    std::filesystem::copy_file(first, path_);
  }
}

void receive_files(FrameStream& stream, Frame request) {
  FileReceiver files;
  std::optional frame = std::move(request);
  for (; frame && frame->type != FrameType::end; frame = stream.receive()) {
    files.take(*frame);
  }
  files = FileReceiver(); // a program cannot run while it is open for writing
  if (frame) {
    stream.send(FrameType::done);
  }
}

} // namespace wfcore

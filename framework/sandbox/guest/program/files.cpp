#include "sandbox/guest/program/services.hpp"

#include <sys/stat.h>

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

void receive_files(FrameStream& stream, Frame request) {
  Fd file;
  std::string path;
  for (std::optional frame = std::move(request); frame; frame = stream.receive()) {
    if (frame->type == FrameType::end) {
      stream.send(FrameType::done);
      return;
    }
    if (frame->type == FrameType::data) {
      checked(write_all(file.get(), frame->payload) ? 0 : -1, path.c_str());
      continue;
    }
    const auto fields = unpack_fields(frame->payload, frame->type == FrameType::folder ? 1 : 2);
    path = fields[0];
    if (frame->type == FrameType::folder) {
      make_folders(path);
      if (fields.size() > 1) { // its owner must still be able to fill it
        ::chmod(path.c_str(), parse_count(fields[1]) | S_IRWXU);
      }
      continue;
    }
    make_room(path);
    if (frame->type == FrameType::link) {
      checked(::symlink(fields[1].c_str(), path.c_str()), path.c_str());
    } else {
      file = Fd(checked(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0600), path.c_str()));
      checked(::fchmod(file.get(), parse_count(fields[1])), path.c_str());
    }
  }
}

} // namespace wfcore

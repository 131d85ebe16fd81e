#include "image_note.hpp"

#include <sys/file.h>
#include <sys/stat.h>

namespace container {

std::filesystem::path notes_folder() {
  auto folder =
      std::filesystem::temp_directory_path() / ("wfcore-images-" + std::to_string(::geteuid()));
  ::mkdir(folder.c_str(), S_IRWXU);
  struct stat status {};
  if (::lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
      status.st_uid != ::geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw wf::Error::broken(folder.string() + " is not a private folder of yours",
                            "remove it, or set TMPDIR");
  }
  return folder;
}

ImageNote::ImageNote(const Client& client, const std::string& image) {
  const std::size_t key = std::hash<std::string>()(wf::Json(client.argv({image})).dump());
  const auto path = notes_folder() / std::to_string(key);
  file_ = wfcore::Fd(
      wfcore::checked(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), path.c_str()));
  while (::flock(file_.get(), LOCK_EX) != 0 && errno == EINTR) {
    if (wf::cancelled()) {
      throw wf::Error::broken("interrupted");
    }
  }
}

wf::Json ImageNote::read(const std::string& run) const {
  const std::string text = wfcore::read_to_end(file_.get());
  const bool is_whole = !run.empty() && text.starts_with(run + " ") && text.ends_with('\n');
  return is_whole ? wf::parse_json(text.substr(run.size())) : wf::Json();
}

void ImageNote::write(const std::string& run, const wf::Json& note) const {
  if (::ftruncate(file_.get(), 0) == 0 && ::lseek(file_.get(), 0, SEEK_SET) == 0) {
    wfcore::write_all(file_.get(), run + " " + note.dump() + "\n");
  }
}

} // namespace container

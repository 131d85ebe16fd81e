#include "folder.hpp"

#include <utf8cpp/utf8/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace described {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t max_bytes = std::uintmax_t{4} << 20;
constexpr std::size_t max_files = 1000;

wf::Error unfit(const fs::path& path, const std::string& cause) {
  return {WF_BAD_INPUT, path.string() + " " + cause,
          "beside a package, keep only the agent's sources in `folder`", "folder"};
}

std::string read_text(const fs::directory_entry& file) {
  std::string text(file.file_size(), '\0');
  std::ifstream stream(file.path(), std::ios::binary);
  if (!stream.read(text.data(), static_cast<std::streamsize>(text.size()))) {
    throw unfit(file.path(), "cannot be read");
  }
  if (!utf8::is_valid(text.begin(), text.end())) {
    throw unfit(file.path(), "is not UTF-8 text");
  }
  return text;
}

} // namespace

wf::StringMap text_files_of(const std::string& folder, const wf::Strings& hidden) try {
  wf::StringMap files;
  std::uintmax_t bytes = 0;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    const fs::path& path = entry->path();
    if (std::ranges::count(hidden, path.string()) != 0 || path.filename() == "__pycache__") {
      entry.disable_recursion_pending();
    } else if (entry->is_symlink() || !(entry->is_regular_file() || entry->is_directory())) {
      throw unfit(path, "is not a plain file or folder");
    } else if (entry->is_regular_file()) {
      bytes += entry->file_size();
      if (bytes > max_bytes || files.size() == max_files) {
        throw unfit(folder, "holds more than 4 MiB or 1,000 files");
      }
      files[path.lexically_relative(folder)] = read_text(*entry);
    }
  }
  return files;
} catch (const fs::filesystem_error& error) {
  throw unfit(error.path1().empty() ? fs::path(folder) : error.path1(),
              "cannot be read: " + error.code().message());
}

} // namespace described

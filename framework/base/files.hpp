#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace wfcore {

namespace fs = std::filesystem;

/// Throws Error::broken.
std::string read_file(const fs::path& path);

/// A file that a user wrote, without its byte order mark. Throws Error::bad_input if it is missing,
/// a folder, UTF-16 or larger than `limit` bytes.
std::string read_user_file(const fs::path& path, std::size_t limit);

/// The file appears whole or not at all. Throws Error::broken.
void write_file(const fs::path& path, std::string_view content);

/// Throws Error::bad_input unless `folder` is absent or empty. `option` named it.
void require_unused_folder(const fs::path& folder, std::string_view option);

/// A fresh private folder, removed with its content.
class TemporaryFolder {
public:
  explicit TemporaryFolder(const std::string& prefix);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }
  /// Makes missing folders, and returns the file's path.
  fs::path write(const fs::path& name, std::string_view content) const;

private:
  fs::path path_;
};

/// Nothing if the variable is unset or empty.
std::optional<std::string> host_variable(const char* name);

fs::path own_executable();
/// The folder above bin/ and lib/.
fs::path own_prefix();
/// Holds the guest helper and the bundled plugins.
fs::path own_library_dir();
/// $WFCORE_CACHE, or wfcore in the XDG cache folder. Holds the harnesses' programs.
fs::path cache_dir();
/// $WFCORE_STATE, or wfcore in the XDG state folder. Holds the cleanup journal.
fs::path state_dir();

} // namespace wfcore

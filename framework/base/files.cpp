#include "base/files.hpp"

#include "base/error.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "support/fd.hpp"

#include <pwd.h>
#include <sys/stat.h>

#include <cstdlib>

namespace wfcore {
namespace {

fs::path home_dir() {
  if (const auto home = host_variable("HOME")) {
    return *home;
  }
  const passwd* user = ::getpwuid(::getuid());
  if (user == nullptr) {
    throw Error::broken("this user has no home folder", "set HOME");
  }
  return user->pw_dir;
}

fs::path user_dir(const char* own_variable, const char* xdg_variable, const char* under_home) {
  if (const auto chosen = host_variable(own_variable)) {
    return fs::absolute(*chosen);
  }
  const auto base = host_variable(xdg_variable);
  return fs::absolute(base ? fs::path(*base) : home_dir() / under_home) / "wfcore";
}

} // namespace

std::string read_file(const fs::path& path) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) {
    throw system_failure(path.string());
  }
  std::string content;
  ReadBuffer buffer;
  for (errno = 0; !buffer.ended();) {
    content += buffer.read(file.get());
  }
  if (errno != 0 && errno != EINTR) {
    throw system_failure(path.string());
  }
  return content;
}

std::string read_user_file(const fs::path& path, std::size_t limit) {
  const auto refusal = [&path](std::string_view cause) {
    return Error::bad_input(fmt::format("{}: {}", path.string(), cause));
  };
  std::error_code failure;
  const auto size = fs::file_size(path, failure);
  if (failure) {
    throw refusal(failure.message());
  }
  if (size > limit) {
    throw refusal(fmt::format("the file has {} bytes; the limit is {}", size, limit));
  }
  std::string content;
  try {
    content = read_file(path);
  } catch (const Error& error) {
    throw Error::bad_input(error.what());
  }
  if (content.starts_with("\xff\xfe") || content.starts_with("\xfe\xff")) {
    throw refusal("the file is UTF-16; save it as UTF-8");
  }
  return std::string(without_bom(content));
}

void write_file(const fs::path& path, std::string_view content) {
  const fs::path partial = path.parent_path() / (".partial-" + random_hex(8));
  const Fd file(::open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file || !write_all(file.get(), content) || ::rename(partial.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    ::unlink(partial.c_str());
    throw system_failure("cannot write " + path.string(), cause);
  }
}

void require_unused_folder(const fs::path& folder, std::string_view option) {
  std::error_code ignored;
  if (fs::exists(folder, ignored) &&
      !(fs::is_directory(folder, ignored) && fs::is_empty(folder, ignored))) {
    throw Error(WF_BAD_INPUT, folder.string() + " already exists, and wfcore overwrites nothing",
                fmt::format("give {} a new folder", option));
  }
}

TemporaryFolder::TemporaryFolder(const std::string& prefix)
    : path_(fs::absolute(fs::temp_directory_path()) / (prefix + random_hex(10))) {
  if (::mkdir(path_.c_str(), S_IRWXU) != 0) {
    throw system_failure("cannot make " + path_.string());
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TemporaryFolder::write(const fs::path& name, std::string_view content) const {
  fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  write_file(file, content);
  return file;
}

std::optional<std::string> host_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

fs::path own_executable() {
  static const fs::path path = fs::read_symlink("/proc/self/exe");
  return path;
}

fs::path own_prefix() {
  const fs::path folder = own_executable().parent_path();
  return folder.filename() == "wfcore" ? folder.parent_path().parent_path() : folder.parent_path();
}

fs::path own_library_dir() {
  return own_prefix() / "lib/wfcore";
}

fs::path cache_dir() {
  return user_dir("WFCORE_CACHE", "XDG_CACHE_HOME", ".cache");
}

fs::path state_dir() {
  return user_dir("WFCORE_STATE", "XDG_STATE_HOME", ".local/state");
}

} // namespace wfcore

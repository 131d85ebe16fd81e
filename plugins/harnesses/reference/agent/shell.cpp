#include "shell.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <utf8.h>

#include <array>
#include <cstdlib>
#include <system_error>

namespace agent {

std::string run_shell(const std::string& command) {
  constexpr std::size_t output_limit = std::size_t{1} << 20;
  // A file and not a pipe, so that a process left in the background cannot hold up the answer.
  // It is on disk, because some sandboxes forbid memfd_create.
  const char* folder = std::getenv("TMPDIR");
  std::string path = std::string(folder != nullptr ? folder : "/tmp") + "/output-XXXXXX";
  const int output = ::mkostemp(path.data(), O_CLOEXEC | O_APPEND);
  if (output < 0) {
    return "cannot make " + path + ": " + std::generic_category().message(errno);
  }
  ::unlink(path.c_str());
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  const std::array<const char*, 4> argv{"sh", "-c", command.c_str(), nullptr};
  pid_t child = 0;
  const int failure = ::posix_spawnp(&child, argv[0], &actions, nullptr,
                                     const_cast<char* const*>(argv.data()), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (failure == 0) {
    ::waitpid(child, &status, 0);
  }
  const auto size = static_cast<std::size_t>(std::max<off_t>(::lseek(output, 0, SEEK_END), 0));
  std::string text(std::min(size, output_limit), '\0');
  text.resize(
      static_cast<std::size_t>(std::max<ssize_t>(::pread(output, text.data(), text.size(), 0), 0)));
  ::close(output);
  if (failure != 0) {
    return "cannot run sh: " + std::generic_category().message(failure);
  }
  text += size > output_limit ? "\n[output cut]\n" : "\n";
  if (status != 0) {
    const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    text += "[exit status " + std::to_string(code) + "]\n";
  }
  return utf8::replace_invalid(text);
}

} // namespace agent

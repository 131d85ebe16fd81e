#include "sandbox/guest/program/as_user.hpp"

#include "sandbox/guest/frame.hpp"

#include <ftw.h>
#include <grp.h>

#include <csignal>

namespace wfcore {

int become_as_user(std::vector<std::string> words) {
  static uid_t user = parse_count(words.at(0));
  static std::vector<gid_t> groups;
  for (std::string_view rest = words.at(1); !rest.empty();) {
    const std::string_view group = rest.substr(0, rest.find(','));
    groups.push_back(parse_count(group));
    rest.remove_prefix(std::min(group.size() + 1, rest.size()));
  }
  constexpr int open_folders = 16;
  ::nftw(
      words.at(2).c_str(),
      [](const char* path, const struct stat* status, int, FTW*) {
        // A second link may be to a file that is not the user's to have.
        const bool shared = S_ISREG(status->st_mode) && status->st_nlink > 1;
        return shared || ::lchown(path, user, groups.at(0)) == 0 || errno == ENOENT ? 0 : -1;
      },
      open_folders, FTW_PHYS | FTW_MOUNT);
  checked(::setgroups(groups.size(), groups.data()), "cannot change the groups");
  checked(::setgid(groups.at(0)), "cannot change the group");
  checked(::setuid(user), "cannot change the user");

  std::vector<char*> argv;
  for (std::size_t index = 3; index < words.size(); ++index) {
    argv.push_back(words[index].data());
  }
  argv.push_back(nullptr);
  static_cast<void>(std::signal(SIGPIPE, SIG_DFL));
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  ::execvp(words.at(3).c_str(), argv.data());
  write_all(STDERR_FILENO,
            "cannot run " + words[3] + ": " + std::generic_category().message(errno) + "\n");
  return 127;
}

} // namespace wfcore

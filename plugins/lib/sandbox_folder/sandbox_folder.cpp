#include "sandbox_folder.hpp"

#include "marked_processes.hpp"

#include <wfcore/host.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

namespace daemonless {
namespace {

/// The root lies in a folder that all users share, so it must prove to be ours.
bool is_private(const fs::path& root) {
  struct stat status {};
  return ::lstat(root.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == ::geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

} // namespace

SandboxFolder::SandboxFolder(const fs::path& root, const std::string& name) : path_(root / name) {
  if (name.empty() || name.starts_with('.') || name.find('/') != std::string::npos) {
    throw wf::Error::refused("'" + name + "' is no valid sandbox name");
  }
}

void SandboxFolder::make() const {
  const fs::path root = path_.parent_path();
  ::mkdir(root.c_str(), 0700);
  if (!is_private(root)) {
    throw wf::Error::broken(root.string() + " is not a folder that only this user can write",
                            "remove it, or choose another with the setting 'root'");
  }
  if (::mkdir(path_.c_str(), 0700) != 0) {
    const int cause = errno;
    throw wf::Error(cause == EEXIST || cause == ENAMETOOLONG ? WF_REFUSED : WF_BROKEN,
                    path_.string() + ": " + std::generic_category().message(cause));
  }
  fs::create_directory(path_ / "workspace");
  fs::create_directory(path_ / "tmp");
  write("lock", "");
}

void SandboxFolder::write(const char* file, std::string_view content) const {
  std::ofstream out(path_ / file, std::ios::binary);
  if (!(out << content << std::flush)) {
    throw wf::Error::broken("cannot write " + (path_ / file).string());
  }
}

void SandboxFolder::store_arguments(const wf::Strings& arguments) const {
  std::string joined;
  for (const std::string& argument : arguments) {
    joined += argument + '\0';
  }
  write("arguments", joined);
}

wf::Strings SandboxFolder::arguments() const {
  std::ifstream in(path_ / "arguments", std::ios::binary);
  if (!in || !is_private(path_.parent_path())) {
    throw wf::Error::refused("there is no sandbox " + path_.filename().string());
  }
  wf::Strings stored;
  for (std::string argument; std::getline(in, argument, '\0');) {
    stored.push_back(argument);
  }
  return stored;
}

/// Each command's init process holds a lock on one file, so the kernel can name them all, to any
/// process and without a stale id.
void SandboxFolder::end_commands() const {
  const int file = ::open((path_ / "lock").c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) {
    return;
  }
  bool ended = true;
  for (struct flock held{.l_type = F_WRLCK};
       ended && ::fcntl(file, F_GETLK, &held) == 0 && held.l_type != F_UNLCK;
       held = {.l_type = F_WRLCK}) {
    // Killing a PID namespace's first process kills the rest, and it ends only after they have.
    ended = end_process(held.l_pid);
  }
  ::close(file);
  if (!ended) {
    throw wf::Error::refused("a process in " + path_.filename().string() + " could not be ended");
  }
}

void SandboxFolder::remove() const {
  if (!is_private(path_.parent_path())) {
    return;
  }
  end_commands();
  std::error_code failure;
  if (fs::remove_all(path_, failure); failure) {
    // The agent may have left folders that nobody can enter, or that nest too deep for us.
    wf::run({{"chmod", "-R", "u+rwX", "--", path_}});
    if (const wf::Finished removal = wf::run({{"rm", "-rf", "--", path_}}); !removal.ok()) {
      throw wf::Error::refused(removal.err);
    }
  }
}

wf::Strings SandboxFolder::names_in(const fs::path& root) {
  wf::Strings names;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(root, absent)) {
    names.push_back(entry.path().filename());
  }
  return names;
}

} // namespace daemonless

#include "sandbox/folders.hpp"

#include "base/text.hpp"
#include "sandbox/guest/send_files.hpp"

#include <sys/stat.h>

#include <set>
#include <sstream>

namespace wfcore {
namespace {

constexpr std::size_t max_folder_bytes = std::size_t{256} << 20;
constexpr std::size_t max_folder_entries = 100000;

/// Asks git, with a repository of our own, so that the folder need not be one, and so that neither
/// its index nor anyone's configuration counts.
std::set<std::string> ignored_paths(const fs::path& folder) {
  const TemporaryFolder repository("wfcore-git-");
  const auto git = [&](const std::vector<std::string>& arguments) {
    Command command{.argv = {"git"},
                    .env = {{"GIT_DIR", repository.path()},
                            {"GIT_WORK_TREE", fs::absolute(folder)},
                            {"GIT_CONFIG_NOSYSTEM", "1"}},
                    .cwd = folder,
                    .only_env = true};
    command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
    const Finished finished = run_process(command);
    if (!finished.ok() || finished.out.cut()) {
      throw Error::broken(fmt::format("cannot read the .gitignore files of {}: {}", folder.string(),
                                      last_words(finished.err.tail())),
                          "install git");
    }
    return finished.out.text();
  };
  git({"init", "--quiet", "--template="});
  std::istringstream listed(
      git({"ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-standard"}));
  std::set<std::string> paths;
  for (std::string path; std::getline(listed, path, '\0');) {
    paths.insert(path.ends_with('/') ? path.substr(0, path.size() - 1) : path);
  }
  return paths;
}

/// Writes a sandbox's frames below a fresh folder. Links are made last, so no write can pass one.
class Unpacker {
public:
  explicit Unpacker(fs::path root) : root_(std::move(root)) {}

  void take(const Frame& frame) {
    bytes_ += frame.payload.size();
    entries_ += frame.type == FrameType::data ? 0 : 1;
    if (bytes_ > max_folder_bytes || entries_ > max_folder_entries) {
      throw Error::refused(fmt::format("the folder has more than {} bytes or {} entries",
                                       max_folder_bytes, max_folder_entries));
    }
    if (frame.type == FrameType::data) {
      checked(write_all(file_.get(), frame.payload) ? 0 : -1, "write");
      return;
    }
    const auto fields = unpack_fields(frame.payload, 2);
    const fs::path path = root_ / checked_path(fields[0]);
    if (frame.type == FrameType::link) {
      links_.emplace_back(fields[0], fields[1]);
    } else if (frame.type == FrameType::folder) {
      checked(::mkdir(path.c_str(), S_IRWXU), path.c_str());
      ::chmod(path.c_str(), (parse_count(fields[1]) & ACCESSPERMS) | S_IRWXU);
    } else {
      file_ = Fd(checked(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
                         path.c_str()));
      ::fchmod(file_.get(), parse_count(fields[1]) & ACCESSPERMS);
    }
  }

  std::vector<std::string> make_links() const {
    std::vector<std::string> left_out;
    std::vector<const Link*> kept;
    for (const Link& link : links_) {
      // Checked before any link exists, so a link's own folder is a real one.
      if (stays_inside(link) && fs::is_directory((root_ / link.first).parent_path())) {
        kept.push_back(&link);
      } else {
        left_out.push_back(link.first);
      }
    }
    for (const Link* link : kept) {
      fs::create_symlink(link->second, root_ / link->first);
    }
    return left_out;
  }

private:
  using Link = std::pair<std::string, std::string>; ///< Its path, and where it leads.

  static fs::path checked_path(const std::string& text) {
    fs::path path = text;
    const auto is_odd = [](const fs::path& part) {
      return part.empty() || part == "." || part == "..";
    };
    if (text.empty() || path.is_absolute() || contains(text, {"\0", 1}) ||
        std::any_of(path.begin(), path.end(), is_odd)) {
      throw Error::refused(fmt::format(
          "the sandbox sent the path '{}', which is not inside the folder", excerpt(text)));
    }
    return path;
  }

  /// Only leading `..` is allowed: after a name, which may itself be a link, it could lead
  /// anywhere.
  static bool stays_inside(const Link& link) {
    const fs::path own = link.first;
    const fs::path leads_to = link.second;
    auto depth = std::distance(own.begin(), own.end()) - 1;
    for (const fs::path& part : leads_to) {
      if (part == ".." && depth <= 0) {
        return false;
      }
      depth = part == ".." ? depth - 1 : 0;
    }
    return leads_to.is_relative() && !leads_to.empty() && !contains(link.second, {"\0", 1});
  }

  fs::path root_;
  Fd file_;
  std::vector<Link> links_;
  std::size_t bytes_ = 0;
  std::size_t entries_ = 0;
};

} // namespace

void put_folder(Guest& guest, const fs::path& source, const std::string& target,
                bool honour_gitignore) {
  const std::set<std::string> ignored =
      honour_gitignore ? ignored_paths(source) : std::set<std::string>();
  FrameStream stream(guest.open_stream());
  stream.send(FrameType::folder, pack_fields({target}));
  send_folder(stream, source, target, [&](const std::string& path) {
    return !honour_gitignore || (!ignored.contains(path) && fs::path(path).filename() != ".git");
  });
  stream.send(FrameType::end);
  read_answer(stream);
}

std::vector<std::string> get_folder(Guest& guest, const std::string& source,
                                    const fs::path& target) {
  FrameStream stream(guest.open_stream());
  stream.send(FrameType::get_folder, source);
  return receive_folder(stream, target);
}

std::vector<std::string> receive_folder(FrameStream& stream, const fs::path& target) {
  if (::mkdir(target.c_str(), ACCESSPERMS) != 0) {
    throw system_failure("cannot make " + target.string());
  }
  try {
    Unpacker unpacker(target);
    while (const auto frame = stream.receive()) {
      throw_if_failure(*frame);
      if (frame->type == FrameType::done) {
        return unpacker.make_links();
      }
      unpacker.take(*frame);
    }
    throw link_lost();
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(target, ignored);
    throw;
  }
}

} // namespace wfcore

#include "package_command.hpp"

#include <filesystem>
#include <span>

namespace mcp {
namespace {

/// The options of a launcher that matter here.
struct LauncherOptions {
  Strings naming_packages;
  Strings with_value;
  Strings flags;
  Strings dropped;
};

const LauncherOptions& options_of(PackageCommand::Tool tool) {
  static const LauncherOptions npm{
      {"-p", "--package"},
      {"--registry", "--before", "--loglevel", "--userconfig"},
      {"--ignore-scripts", "--legacy-peer-deps", "--prefer-offline", "--prefer-online",
       "--offline"},
      {"-y", "--yes", "-q", "--quiet", "-s", "--silent", "--no-update-notifier"}};
  static const LauncherOptions uv{
      {"--from"},
      {"-w", "--with", "--with-requirements", "-p", "--python", "--index", "--default-index", "-i",
       "--index-url", "--extra-index-url", "-f", "--find-links", "--index-strategy", "--prerelease",
       "-c", "--constraints", "--overrides", "--exclude-newer", "--resolution"},
      {"--native-tls", "--system-certs", "--no-index", "--offline", "--refresh", "--no-cache",
       "--no-config", "--managed-python", "--no-managed-python", "--no-python-downloads"},
      {"-q", "--quiet", "--isolated", "--no-progress"}};
  return tool == PackageCommand::Tool::npm ? npm : uv;
}

/// Takes the options at the start of `words`. False if one is unknown.
bool take_options(std::span<const std::string>& words, PackageCommand& command) {
  const LauncherOptions& known = options_of(command.tool);
  while (!words.empty() && words[0].starts_with('-')) {
    const std::string word = words[0];
    words = words.subspan(1);
    const std::string name = word.substr(0, word.find('='));
    const bool names_package = wfcore::has(known.naming_packages, name);
    if (word == "--") {
      break;
    }
    if (wfcore::has(known.flags, name)) {
      command.options.push_back(word);
    } else if (names_package || wfcore::has(known.with_value, name)) {
      if (name == word && words.empty()) {
        return false;
      }
      const std::string value = name == word ? words[0] : word.substr(name.size() + 1);
      words = words.subspan(name == word ? 1 : 0);
      names_package
          ? command.packages.push_back(value)
          : static_cast<void>(command.options.insert(command.options.end(), {name, value}));
    } else if (!wfcore::has(known.dropped, name)) {
      return false;
    }
  }
  return true;
}

bool is_archive(const std::string& package) {
  return package.ends_with(".tgz") || package.ends_with(".tar.gz") || package.ends_with(".whl");
}

/// A folder or a Git repository has to be built, which runs its code.
bool is_source_tree(const std::string& package) {
  const bool is_scoped = package.starts_with('@') && std::ranges::count(package, '/') == 1;
  return !is_archive(package) && !is_scoped &&
         (package.starts_with('.') || package.find_first_of("/:") != std::string::npos);
}

} // namespace

bool PackageCommand::is_pinned() const {
  return std::ranges::all_of(packages, [this](const std::string& package) {
    const std::size_t mark = package.find_last_of("@=");
    if (mark == std::string::npos || mark == 0 ||
        common::contains("<>~^!", package.substr(mark - 1, 1))) {
      return false;
    }
    const std::string version = package.substr(mark + 1);
    // To npm, 1.2 is a range.
    return common::is_digits(version.substr(0, 1)) &&
           version.find_first_of("x* ") == std::string::npos &&
           (tool == Tool::uv || std::ranges::count(version, '.') >= 2);
  });
}

bool PackageCommand::names_a_file() const {
  return std::ranges::any_of(packages, [](const std::string& package) {
    return is_archive(package) && !common::contains(package, "://");
  });
}

std::optional<PackageCommand> package_command(const Strings& argv) {
  const std::string launcher = std::filesystem::path(argv.front()).filename();
  const bool is_tool_run =
      launcher == "uv" && argv.size() > 2 && argv[1] == "tool" && argv[2] == "run";
  if (launcher != "npx" && launcher != "uvx" && !is_tool_run) {
    return std::nullopt;
  }
  PackageCommand command{launcher == "npx" ? PackageCommand::Tool::npm : PackageCommand::Tool::uv};
  auto words = std::span(argv).subspan(is_tool_run ? 3 : 1);
  if (!take_options(words, command) || words.empty()) {
    return std::nullopt;
  }
  command.arguments.assign(words.begin() + 1, words.end());
  if (!command.packages.empty()) {
    command.program = words[0];
  } else {
    command.packages = {words[0]};
    if (command.tool == PackageCommand::Tool::uv) {
      command.program = words[0].substr(0, words[0].find_first_of("@=<>~![ "));
    }
  }
  const bool is_python =
      command.tool == PackageCommand::Tool::uv && command.packages == Strings{"python"};
  return is_python || std::ranges::any_of(command.packages, is_source_tree)
             ? std::nullopt
             : std::optional(command);
}

} // namespace mcp

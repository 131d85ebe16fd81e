#include "typed_solution.hpp"

#include <utility>

namespace harbor {
namespace {

constexpr std::uintmax_t max_solution_bytes = 128 << 10;
/// Keeps a command well under Linux's limit for one argument, however a harness wraps it.
constexpr std::size_t piece_bytes = 18000;

std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char letter : text) {
    word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  }
  return word + "'";
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t start = 0; start < bytes.size(); start += 3) {
    const std::string_view group = bytes.substr(start, 3);
    unsigned bits = 0;
    for (std::size_t index = 0; index < 3; ++index) {
      bits = bits << 8U | (index < group.size() ? static_cast<unsigned char>(group[index]) : 0U);
    }
    for (std::size_t index = 0; index < 4; ++index) {
      text += index <= group.size() ? digits[(bits >> (18 - 6 * index)) & 63U] : '=';
    }
  }
  return text;
}

void add_commands(wf::Strings& commands, const fs::path& source, const std::string& target) {
  if (fs::is_symlink(source)) {
    commands.push_back("ln -s -- " + shell_word(fs::read_symlink(source)) + " " + target);
  } else if (fs::is_directory(source)) {
    commands.push_back("mkdir -p " + target);
  } else {
    const std::string content = read_file(source);
    for (std::size_t start = 0; start == 0 || start < content.size(); start += piece_bytes) {
      commands.push_back("printf %s '" + base64(content.substr(start, piece_bytes)) +
                         "' | base64 -d >> " + target);
    }
    if ((fs::status(source).permissions() & fs::perms::owner_exec) != fs::perms::none) {
      commands.push_back("chmod +x " + target);
    }
  }
}

} // namespace

wf::Strings typed_solution(const fs::path& folder, const std::set<fs::path>& ignored,
                           wf::StringMap variables) {
  std::set<fs::path> paths;
  std::uintmax_t bytes = 0;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    if (ignored.contains(entry->path())) {
      entry.disable_recursion_pending();
      continue;
    }
    paths.insert(entry->path());
    bytes += entry->is_regular_file() ? entry->file_size() : 0;
  }
  if (bytes > max_solution_bytes) {
    return {};
  }
  wf::Strings commands;
  for (const fs::path& path : paths) {
    add_commands(commands, path, shell_word("/solution" / path.lexically_relative(folder)));
  }
  variables.emplace("DEBIAN_FRONTEND", "noninteractive");
  std::string run = "chmod +x /solution/solve.sh && env --";
  for (const auto& [name, value] : variables) {
    run.append(" ").append(shell_word(name)).append("=").append(shell_word(value));
  }
  commands.push_back(run + " bash -c /solution/solve.sh");

  wf::Strings steps;
  std::string step = "mkdir -p /solution";
  for (const std::string& command : commands) {
    if (step.size() > piece_bytes) {
      steps.push_back(std::exchange(step, command));
    } else {
      step.append(" && ").append(command);
    }
  }
  steps.push_back(step);
  return steps;
}

} // namespace harbor

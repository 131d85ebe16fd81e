#include "install/context_folder.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <wfcore/links.hpp>

#include <set>

namespace wfcore {
namespace {

constexpr std::size_t max_file_bytes = std::size_t{1} << 20;

std::string front_matter(const fs::path& file) {
  const std::string text = read_user_file(file, max_file_bytes);
  const auto lines = split_lines(trim(text));
  const auto is_fence = [](std::string_view line) { return trim(line) == "---"; };
  if (!lines.empty() && is_fence(lines.front())) {
    if (const auto end = std::find_if(lines.begin() + 1, lines.end(), is_fence);
        end != lines.end()) {
      return join(std::vector<std::string>(lines.begin() + 1, end), "\n");
    }
  }
  throw Error::bad_input(
      fmt::format("{}:1: a skill begins with its name and description between two lines of ---",
                  file.string()));
}

} // namespace

ContextFolder read_context_folder(const fs::path& folder) try {
  std::set<fs::path> done;
  for (const char* part : {"AGENTS.md", "skills"}) {
    wf::require_contained(folder / part, fs::canonical(folder), done);
  }
  ContextFolder context;
  if (fs::exists(folder / "AGENTS.md")) {
    context.instructions = trim(read_user_file(folder / "AGENTS.md", max_file_bytes));
  }
  if (fs::is_directory(folder / "skills")) {
    for (const fs::path& skill :
         std::set<fs::path>(fs::directory_iterator(folder / "skills"), fs::directory_iterator())) {
      if (fs::is_directory(skill)) {
        context.skills.push_back({skill, front_matter(skill / "SKILL.md")});
      }
    }
  }
  if (context.instructions.empty() && context.skills.empty()) {
    throw Error::bad_input(
        fmt::format("{} holds neither AGENTS.md nor skills/NAME/SKILL.md", folder.string()));
  }
  return context;
} catch (const fs::filesystem_error& error) {
  throw Error::bad_input(fmt::format("{}: {}", error.path1().string(), error.code().message()));
}

} // namespace wfcore

#include "dockerfile.hpp"

#include <iterator>

namespace harbor {
namespace {

bool is_plain(const std::string& word) {
  return word.find_first_of("$*?[\"'\\<") == word.npos && !word.starts_with("--") &&
         word.find("..") == word.npos;
}

} // namespace

std::optional<Layout> simple_layout(const fs::path& dockerfile) {
  const fs::path context = dockerfile.parent_path();
  Layout layout{.workdir = "/"};
  bool has_base = false;
  std::istringstream lines(common::plain_text(read_file(dockerfile)));
  std::size_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    std::istringstream stream(line);
    const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
    if (words.empty() || words[0].starts_with('#')) {
      continue;
    }
    const std::string instruction = common::lower_case(words[0]);
    const bool plain = std::all_of(words.begin(), words.end(), is_plain);
    const fs::path last = (fs::path(layout.workdir) / words.back()).lexically_normal();
    if (instruction == "from" && !has_base) {
      has_base = true;
    } else if (instruction == "workdir" && plain && words.size() == 2) {
      layout.workdir = last;
    } else if (instruction == "copy" && plain && words.size() == 3 &&
               !fs::exists(context / ".dockerignore")) {
      const fs::path source = context / fs::path(words[1]).relative_path();
      if (!fs::exists(source)) {
        throw bad_file(dockerfile, number, "COPY names " + words[1] + ", which does not exist");
      }
      const bool into_folder =
          !fs::is_directory(source) && (!last.has_filename() || last == layout.workdir);
      layout.copies.push_back({source, into_folder ? last / source.filename() : last});
    } else if (instruction != "label" && instruction != "cmd" && instruction != "expose") {
      return std::nullopt;
    }
  }
  return layout;
}

} // namespace harbor

#include "dockerfile.hpp"

#include <wfcore/links.hpp>

#include <iterator>

namespace harbor {
namespace {

bool is_plain(const std::string& word) {
  return word.find_first_of("$*?[\"'\\<") == word.npos && !word.starts_with("--") &&
         word.find("..") == word.npos;
}

/// A line that is neither blank nor a comment.
struct Line {
  std::size_t number;
  std::string instruction; ///< The first word, in lower case.
  std::vector<std::string> words;
};

std::vector<Line> lines_of(const fs::path& dockerfile) {
  std::vector<Line> lines;
  std::istringstream text(common::plain_text(read_file(dockerfile)));
  std::size_t number = 0;
  for (std::string line; std::getline(text, line);) {
    ++number;
    std::istringstream stream(line);
    const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
    if (!words.empty() && !words[0].starts_with('#')) {
      lines.push_back({number, common::lower_case(words[0]), words});
    }
  }
  return lines;
}

/// The image that a word of `line` may name: FROM's, or the value in --from=, --mount or an ARG.
std::string image_in(const Line& line, const std::string& word) {
  if (const std::size_t from = word.find("from="); word.starts_with("--") && from != word.npos) {
    return word.substr(from + 5);
  }
  const std::string value = word.substr(word.find('=') + 1);
  const bool is_transport = line.instruction == "arg" && common::contains(value, ":") &&
                            !value.starts_with('/') && !value.starts_with('.');
  return line.instruction == "from" || is_transport ? value : "";
}

} // namespace

bool names_host_file(const std::string& image) {
  const std::string transport = image.substr(0, image.find(':') + 1);
  return image.starts_with('/') || image.starts_with('.') ||
         common::has({"dir:", "oci:", "oci-archive:", "docker-archive:", "sif:", "tarball:",
                      "containers-storage:"},
                     transport);
}

void require_contained_sources(const fs::path& dockerfile) {
  const fs::path context = dockerfile.parent_path();
  for (const Line& line : lines_of(dockerfile)) {
    const bool copies_from_context = (line.instruction == "copy" || line.instruction == "add") &&
                                     std::ranges::none_of(line.words, [](const auto& word) {
                                       return word.starts_with("--from");
                                     });
    for (std::size_t index = 1; index < line.words.size(); ++index) {
      std::string word = line.words[index];
      std::erase_if(word, [](char letter) { return common::contains("\"'[]", {&letter, 1}); });
      const bool is_source = copies_from_context && index + 1 < line.words.size();
      const fs::path source = (context / fs::path(word).relative_path()).lexically_normal();
      if (names_host_file(image_in(line, word)) || (is_source && !wf::lies_in(source, context))) {
        throw bad_file(dockerfile, line.number,
                       line.words[0] + " names " + word +
                           ", which is outside the task's environment/");
      }
    }
  }
}

std::optional<Layout> simple_layout(const fs::path& dockerfile) {
  const fs::path context = dockerfile.parent_path();
  Layout layout{.workdir = "/"};
  bool has_base = false;
  for (const auto& [number, instruction, words] : lines_of(dockerfile)) {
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

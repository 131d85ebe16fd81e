#include "run/storage/stored_evidence.hpp"

#include "base/masking.hpp"
#include "base/text.hpp"

#include <fstream>

namespace wfcore {

std::optional<fs::path> evidence_folder(const fs::path& run, const Result& result) {
  const fs::path relative = result.evidence;
  if (relative.empty() || relative.is_absolute() || contains(result.evidence, {"\0", 1})) {
    return std::nullopt;
  }
  fs::path folder = run;
  for (const fs::path& step : relative) {
    folder /= step;
    std::error_code absent;
    if (step == "." || step == ".." || !fs::is_directory(fs::symlink_status(folder, absent))) {
      return std::nullopt;
    }
  }
  return folder;
}

std::string file_end(const fs::path& file, std::size_t limit) {
  if (std::error_code absent; !fs::is_regular_file(fs::symlink_status(file, absent))) {
    return "";
  }
  std::ifstream stream(file, std::ios::binary | std::ios::ate);
  const auto size =
      std::clamp<std::streamoff>(stream.tellg(), 0, static_cast<std::streamoff>(limit));
  std::string text(static_cast<std::size_t>(size), '\0');
  stream.seekg(-size, std::ios::end).read(text.data(), size);
  text.resize(static_cast<std::size_t>(stream.gcount()));
  return masked_document(text);
}

} // namespace wfcore

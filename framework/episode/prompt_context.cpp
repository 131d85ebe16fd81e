#include "episode/prompt_context.hpp"

#include "base/digest.hpp"
#include "base/text.hpp"

namespace wfcore {
namespace {

/// Harnesses tell a file's type by it. Neither it nor the name is taken from the task as it is.
std::string extension_for(const std::string& media_type) {
  std::string subtype =
      media_type == "text/plain" ? "txt" : media_type.substr(media_type.find('/') + 1, 20);
  std::erase_if(subtype, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return subtype;
}

} // namespace

void add_prompt_context(json::object& turn, const PromptContext& context, Sandbox& sandbox,
                        const Constraints& harness) {
  if (context.empty()) {
    return;
  }
  if (harness.has_feature("messages")) {
    turn["messages"] = encode(context.around(text_at(turn, "prompt")));
    return;
  }
  const fs::path stem = fs::path(text_at(turn, "prompt_file")).replace_extension();
  std::vector<GuestFile> files;
  json::array attachments;
  for (const TaskFile& file : context.attachments) {
    const std::string path =
        fmt::format("{}-{}.{}", stem.string(), files.size() + 1, extension_for(file.media_type));
    files.push_back({path, from_base64(file.data)});
    attachments.push_back(
        json::object{{"media_type", file.media_type}, {"path", path}, {"data", file.data}});
  }
  sandbox.guest().put({}, files);
  turn["attachments"] = std::move(attachments);
}

} // namespace wfcore

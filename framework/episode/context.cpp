#include "episode/context.hpp"

#include "install/context_folder.hpp"
#include "sandbox/folders.hpp"

namespace wfcore {

std::string skills_place(const Sandbox& sandbox, const json::value& constraints) {
  const std::string native = text_at(constraints, "skills_dir");
  return native.empty() ? sandbox.scratch() + "/skills"
                        : (fs::path(sandbox.home()) / native).string();
}

std::string pack_context(Sandbox& sandbox, const fs::path& folder, const json::value& constraints) {
  const ContextFolder context = read_context_folder(folder);
  const auto in_home = [&](const char* constraint) -> std::string {
    const std::string path = text_at(constraints, constraint);
    return path.empty() ? "" : fs::path(sandbox.home()) / path;
  };
  std::string ending;
  if (const std::string file = in_home("instructions_file"); !context.instructions.empty()) {
    if (file.empty()) {
      ending += "\n\n" + context.instructions;
    } else {
      sandbox.guest().put({}, {{file, context.instructions}});
    }
  }
  const std::string native = in_home("skills_dir");
  const std::string skills_dir = skills_place(sandbox, constraints);
  for (const Skill& skill : context.skills) {
    const std::string target = skills_dir + "/" + skill.folder.filename().string();
    put_folder(sandbox.guest(), skill.folder, target, false);
    if (native.empty()) {
      ending += fmt::format("\n\nRead {}/SKILL.md when this skill applies:\n{}", target,
                            skill.front_matter);
    }
  }
  return ending;
}

} // namespace wfcore

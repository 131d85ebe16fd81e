#include "episode/context.hpp"

#include "install/context_folder.hpp"
#include "sandbox/folders.hpp"

namespace wfcore {

std::string skills_place(const Sandbox& sandbox, const Constraints& constraints) {
  const std::string& native = constraints.skills_dir;
  return native.empty() ? sandbox.scratch() + "/skills"
                        : (fs::path(sandbox.home()) / native).string();
}

PackedContext pack_context(Sandbox& sandbox, const fs::path& folder,
                           const Constraints& constraints) {
  const ContextFolder context = read_context_folder(folder);
  const auto in_home = [&](const std::string& path) -> std::string {
    return path.empty() ? "" : fs::path(sandbox.home()) / path;
  };
  std::string ending;
  if (const std::string file = in_home(constraints.instructions_file);
      !context.instructions.empty()) {
    if (file.empty()) {
      ending += "\n\n" + context.instructions;
    } else {
      sandbox.guest().put({}, {{file, context.instructions}});
    }
  }
  const std::string native = in_home(constraints.skills_dir);
  const std::string skills_dir = skills_place(sandbox, constraints);
  for (const Skill& skill : context.skills) {
    const std::string target = skills_dir + "/" + skill.folder.filename().string();
    put_folder(sandbox.guest(), skill.folder, target, false);
    if (native.empty()) {
      ending += fmt::format("\n\nRead {}/SKILL.md when this skill applies:\n{}", target,
                            skill.front_matter);
    }
  }
  return {context.instructions, ending};
}

} // namespace wfcore

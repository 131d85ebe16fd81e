#pragma once

// A user's folder of instructions and skills for a harness.

#include "base/files.hpp"

#include <vector>

namespace wfcore {

struct Skill {
  fs::path folder;
  std::string front_matter; ///< Of its SKILL.md: the name and when to use it.
};

struct ContextFolder {
  std::string instructions; ///< AGENTS.md, or empty.
  std::vector<Skill> skills;
};

/// Throws Error::bad_input if it holds neither, a skill that no harness would load, or a link that
/// leads outside it.
ContextFolder read_context_folder(const fs::path& folder);

} // namespace wfcore

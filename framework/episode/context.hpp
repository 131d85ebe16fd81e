#pragma once

#include "domain/constraints.hpp"
#include "sandbox/sandbox.hpp"

namespace wfcore {

/// The folder inside that gets the skills.
std::string skills_place(const Sandbox& sandbox, const Constraints& constraints);

struct PackedContext {
  std::string instructions;
  std::string prompt_ending; ///< Gives the parts that the harness would not find by itself.
};

/// Copies a host folder of instructions (AGENTS.md) and skills (skills/NAME/SKILL.md) to where the
/// harness's constraints say that it looks. Nothing goes into the workspace, where a verifier would
/// see it.
PackedContext pack_context(Sandbox& sandbox, const fs::path& folder,
                           const Constraints& constraints);

} // namespace wfcore

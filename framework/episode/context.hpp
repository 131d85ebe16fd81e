#pragma once

#include "domain/constraints.hpp"
#include "sandbox/sandbox.hpp"

namespace wfcore {

/// The folder inside that gets the skills.
std::string skills_place(const Sandbox& sandbox, const Constraints& constraints);

/// Copies a host folder of instructions (AGENTS.md) and skills (skills/NAME/SKILL.md) to where the
/// harness's constraints say that it looks. Returns what the prompt must add for the parts that it
/// would not find by itself. Nothing goes into the workspace, where a verifier would see it.
std::string pack_context(Sandbox& sandbox, const fs::path& folder, const Constraints& constraints);

} // namespace wfcore

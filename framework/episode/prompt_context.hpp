#pragma once

#include "domain/constraints.hpp"
#include "domain/task_message.hpp"
#include "sandbox/sandbox.hpp"

namespace wfcore {

/// Adds `messages` or `attachments` to a turn (see `launch` in abi.h), whichever the harness takes.
/// Attachments are also written beside the prompt's file.
void add_prompt_context(json::object& turn, const PromptContext& context, Sandbox& sandbox,
                        const Constraints& harness);

} // namespace wfcore

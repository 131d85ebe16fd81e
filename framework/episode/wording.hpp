#pragma once

// Abstract steps become what a model must say to one harness.

#include "endpoints/model/script.hpp"
#include "episode/exposure.hpp"
#include "plugin/instance.hpp"

namespace wfcore {

/// What the scripted model does in one turn of a conversation.
struct ModelPlan {
  std::vector<Step> steps{};
  bool parallel = false; ///< It takes all steps in one reply.
  std::string answer = "Done.";
  ModelFault fault{};
};

Script word_script(const Instance& harness, const Constraints& constraints,
                   const Exposure& exposure, std::string prompt, const ModelPlan& plan);

} // namespace wfcore

#pragma once

#include <wfcore/environment.hpp>

namespace harbor {

// Both throw Error::broken for a file that Harbor would refuse, so that it never counts as 0.

wf::Verdict verdict_from_text(const std::string& content);
/// The reward is the key "reward", or the only key. The state is all of them.
wf::Verdict verdict_from_json(const std::string& content);

} // namespace harbor

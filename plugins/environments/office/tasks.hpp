#pragma once

#include "apps.hpp"

namespace office {

/// Each must end with exactly one file sent: attached to a reply, or uploaded.
std::vector<wf::Task> tasks();

wf::Verdict verdict(const wf::Task& task, const Changes& changes);

} // namespace office

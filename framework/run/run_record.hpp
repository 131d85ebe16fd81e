#pragma once

#include "base/files.hpp"
#include "plan/plan.hpp"

namespace wfcore {

/// The part of run.json that does not depend on the command line.
json::object run_record(const ResolvedMatrix& parts);

/// [{provider, harness}], each pair of the plan once, in its order.
json::array grid_of(const std::vector<Planned>& plan);

} // namespace wfcore

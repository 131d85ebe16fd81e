#pragma once

#include "base/described.hpp"

namespace wfcore {

/// The places where two parts of a workflow meet, in the order in which an episode checks them.
BOOST_DEFINE_ENUM_CLASS(Seam, sandbox, launch, model, tool_delivery, tool_call, completion,
                        verification, record, cleanup)

} // namespace wfcore

#pragma once

// What a tool's schema lost between the environment and the model.

#include "base/json.hpp"

namespace wfcore {

/// Each entry names a place: "the required parameter 'to'", "'format' of 'when'".
struct SchemaLoss {
  Strings grave; ///< Without these the model cannot make a call.
  Strings minor;
};

/// `calls` are the arguments of the tool's scripted calls. A parameter that they use is as needed
/// as a required one.
SchemaLoss schema_loss(const json::value& offered, const json::value& shown,
                       const std::vector<json::value>& calls);

/// Whether a model that keeps to `shown` could send these arguments. It gives null for an optional
/// parameter that a strict schema made required.
bool admits(const json::value& shown, const json::value& arguments);

} // namespace wfcore

#pragma once

#include "base/json.hpp"

namespace wfcore {

/// How the arguments that arrived differ from those that the model sent; nothing if they do not.
/// A value may be coerced to the schema's type, and an added key may be null or its default.
std::optional<std::string> argument_difference(const json::value& sent, const json::value& arrived,
                                               const json::value& schema);

/// Why this is no JSON Schema for a tool's arguments; nothing if it is one.
std::optional<std::string> schema_problem(const json::value& schema);

/// False too if the schema cannot be read, so that an odd schema never excuses a lost call.
bool breaks_schema(const json::value& arguments, const json::value& schema);

} // namespace wfcore

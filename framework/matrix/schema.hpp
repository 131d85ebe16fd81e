#pragma once

// The keys that a table of the matrix may hold, in the shape of a plugin's settings:
// {NAME: {type, about, default?, required?}}, and for the core's own keys also {min?, max?,
// one_of?, live?}. `live` marks a key that only a live model takes; see key_rules.cpp.

#include "domain/manifest.hpp"

namespace wfcore {

/// What is wrong with `value` for this key, worded to follow the key's name; nothing if it fits.
std::optional<std::string> misfit(const json::value& key_schema, const json::value& value);

/// `values` with the schema's defaults for the keys that it lacks.
json::object with_defaults(const json::object& schema, json::object values);

Strings keys_of(const json::object& object);

/// The constraints that a plugin of this kind may declare.
const json::object& constraint_schema(PluginKind kind);

/// The keys of PluginOptions, which the core reads from a plugin's table, beside the plugin's own
/// settings.
const json::object& core_key_schema(PluginKind kind);

/// The keys of "matrix", "run", "model", "family", "service", "exclude" or "expect_fail".
const json::object& table_schema(std::string_view table);

} // namespace wfcore

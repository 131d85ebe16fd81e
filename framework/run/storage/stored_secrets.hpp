#pragma once

// What run.json and results.jsonl hold in place of secrets.

#include "domain/result.hpp"

namespace wfcore {

/// With a digest for each secret value. One that is only a ${NAME} stays, as it holds no secret.
json::object with_digests(json::object settings, const json::object& schema = {});

/// The same for all settings in the content of run.json. Digests that it has already are kept.
json::object record_with_digests(json::object record);

/// For a run that stored its secrets in full, so that nothing made from it repeats them.
void note_stored_secrets(const json::value& record);

/// Puts a digest wherever `other` has one: a later release of a plugin may declare more secrets.
void match_digests(json::value& settings, const json::value& other);

/// Masks all of a line of results.jsonl but the names and codes that identify it.
json::value masked_line(json::value line);
/// For one attempt.
Result masked(const Result& result);

} // namespace wfcore

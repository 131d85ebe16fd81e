#pragma once

#include "base/files.hpp"
#include "base/json.hpp"

namespace wfcore {

/// An evidence folder, bounded for report.html: {files: {NAME: text or JSON}, cut: [NAME]}, or
/// {problem}. `evidence` comes from a stored line and is untrusted, so it cannot lead out of `run`:
/// no link is followed, and only plain files are read.
json::object embedded_evidence(const fs::path& run, const std::string& evidence);

} // namespace wfcore

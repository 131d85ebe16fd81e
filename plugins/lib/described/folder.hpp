#pragma once

#include <wfcore/json.hpp>

namespace described {

/// The files under `folder` by their relative paths, without the `hidden` ones and __pycache__.
/// They travel as JSON, so Error::bad_setting is thrown for one that is not text, and for too many.
wf::StringMap text_files_of(const std::string& folder, const wf::Strings& hidden);

} // namespace described

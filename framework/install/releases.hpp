#pragma once

// The releases of a package, in its registry's order.

#include "install/runtime.hpp"

namespace wfcore {

/// What the user's npm or pip lists, in no order: pre-releases too, but no yanked release. Throws
/// Error::broken with a fix.
Strings list_releases(const Package& package);

/// By semantic versioning for "npm", and by PEP 440 for "pypi".
bool release_before(std::string_view source, const std::string& left, const std::string& right);
bool is_prerelease(std::string_view source, const std::string& version);

/// From `first` to `last`, both included whether listed or not; downwards if `last` is the older.
/// Pre-releases are left out unless an end is one.
Strings releases_between(std::string_view source, const Strings& listed, const std::string& first,
                         const std::string& last);

} // namespace wfcore

#pragma once

#include "support/url.hpp"

namespace common {

using wfcore::is_target;
using wfcore::parse_httplib_url;
using wfcore::parse_url;
using wfcore::percent_encoded;
using wfcore::Url;

} // namespace common

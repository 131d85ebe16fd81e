#pragma once

#include "common/source.hpp"

namespace workplace {

using common::read_source;
using common::Source;

/// One of the files of builtin/.
Source builtin_source(const std::string& name);

} // namespace workplace

#pragma once

#include "task_rows/source.hpp"

namespace workplace {

using task_rows::read_source;
using task_rows::Source;

/// One of the files of builtin/.
Source builtin_source(const std::string& name);

} // namespace workplace

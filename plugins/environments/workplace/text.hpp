#pragma once

#include "task_rows/text.hpp"

namespace workplace {

using task_rows::contains;
using task_rows::fold_case;
using task_rows::has;
using task_rows::is_digits;
using task_rows::join;
using task_rows::quote;
using task_rows::shortened;
using task_rows::Strings;
using task_rows::take_line;
using task_rows::trim;
using task_rows::zero_padded;

} // namespace workplace

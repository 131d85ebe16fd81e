#pragma once

#include "common/text.hpp"

namespace workplace {

using common::contains;
using common::fold_case;
using common::has;
using common::is_digits;
using common::join;
using common::quote;
using common::shortened;
using common::Strings;
using common::take_line;
using common::trim;
using common::zero_padded;

} // namespace workplace

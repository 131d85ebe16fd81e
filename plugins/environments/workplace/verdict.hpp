#pragma once

#include "text.hpp"

#include <wfcore/environment.hpp>

namespace workplace {

/// Compares two results of Company::changes().
wf::Verdict judge(const Strings& expected, const Strings& actual);

} // namespace workplace

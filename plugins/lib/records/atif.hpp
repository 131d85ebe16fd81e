#pragma once

#include "records/record.hpp"

namespace records {

/// The record in an ATIF trajectory, which has no reward. Throws Error::bad_input without `steps`.
wf::Json from_atif(const wf::Json& trajectory);

} // namespace records

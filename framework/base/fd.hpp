#pragma once

#include "support/fd.hpp"

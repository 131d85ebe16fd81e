#include "bubblewrap.hpp"

WF_PLUGIN(bubblewrap::Bubblewrap)

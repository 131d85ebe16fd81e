#ifndef WFCORE_TESTS_CRASH_H
#define WFCORE_TESTS_CRASH_H

#include <signal.h> // NOLINT(modernize-deprecated-headers): C includes this too.

// Dies of SIGSEGV on purpose, so a sanitizer's handler must not report it.
#define CRASH() ((void)signal(SIGSEGV, SIG_DFL), (void)raise(SIGSEGV))

#endif

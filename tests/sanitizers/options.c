// Compiled into every sanitized program, because a child may get no environment, and nobody may
// read its standard error or its exit status. scripts/sanitize fails on any file in REPORTS.

#define COMMON "log_path='" REPORTS "/report':log_exe_name=1"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
const char* __asan_default_options(void) {
  return COMMON ":check_initialization_order=1:strict_string_checks=1:handle_abort=1";
}

const char* __ubsan_default_options(void) {
  return COMMON ":print_stacktrace=1";
}

const char* __tsan_default_options(void) {
  return COMMON ":second_deadlock_stack=1";
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)

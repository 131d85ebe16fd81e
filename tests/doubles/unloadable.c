/* Files that must be reported and left out. A macro chooses the fault. */

#include "crash.h"

#include <wfcore/abi.h>

#ifdef CRASHES_ON_LOAD
__attribute__((constructor)) static void crash(void) {
  CRASH();
}
#endif

#ifdef WRONG_ABI
#define ABI 99
#else
#define ABI WF_ABI_VERSION
#endif

#ifndef NO_ENTRY
const wf_plugin* wf_plugin_entry(const wf_host* host) {
  static const wf_plugin plugin = {
      .struct_size = sizeof(wf_plugin), .abi_version = ABI, .name = "unloadable"};
  (void)host;
  return &plugin;
}
#endif

/* Passes the plugin WRAPPED on under NAME, with structs that are shorter or LONGER than the core's.
 * Each ends where an inaccessible page begins, so a touch past struct_size is a crash. */

#include <wfcore/abi.h>

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { UNKNOWN_BYTES = 64 };

static const wf_host* real_host;

/* `shortest` is where the shorter struct ends. The longer one ends in bytes that are no pointers.
 */
static void* resized(const void* original, size_t shortest) {
  const size_t known = *(const size_t*)original;
  const size_t size = LONGER ? known + UNKNOWN_BYTES : shortest;
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char* pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0) {
    abort();
  }
  char* copy = pages + page - size;
  memset(copy, 0xA5, size);
  memcpy(copy, original, size < known ? size : known);
  memcpy(copy, &size, sizeof size);
  return copy;
}

static wf_status run(const wf_command* command, wf_exit* exit, wf_sink error) {
  wf_exit* ending = resized(exit, offsetof(wf_exit, cut));
  const wf_status status =
      real_host->run(resized(command, offsetof(wf_command, only_env)), ending, error);
  exit->code = ending->code;
  exit->timed_out = ending->timed_out;
  return status;
}

const wf_plugin* wf_plugin_entry(const wf_host* host) {
  static wf_host lent;
  real_host = host;
  lent = *host;
  lent.run = run;

  void* library = dlopen(WRAPPED, RTLD_NOW);
  if (library == NULL) {
    return NULL;
  }
  const wf_plugin* (*entry)(const wf_host*) = NULL;
  *(void**)&entry = dlsym(library, "wf_plugin_entry");
  wf_plugin plugin = *entry(&lent);
  plugin.name = NAME;
  if (plugin.provider != NULL) {
    plugin.provider = resized(plugin.provider, offsetof(wf_provider_api, list));
    return resized(&plugin, offsetof(wf_plugin, harness));
  }
  if (plugin.harness != NULL) {
    plugin.harness = resized(plugin.harness, offsetof(wf_harness_api, phrase));
    return resized(&plugin, offsetof(wf_plugin, environment));
  }
  /* An environment has no method that it may leave out. */
  plugin.environment = resized(plugin.environment, sizeof(wf_environment_api));
  return resized(&plugin, sizeof plugin);
}

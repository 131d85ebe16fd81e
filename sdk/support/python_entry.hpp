#pragma once

// How wfcore loads a plugin that is written in Python. The library python/bridge.so exports this.

#include <wfcore/abi.h>

/// {plugin_file, python} -> {}. Imports the file in that interpreter, and sets *plugin to tables
/// whose methods pass each call on to it. Calls come one at a time.
extern "C" __attribute__((visibility("default"))) wf_status
wf_python_entry(const wf_host* host, const wf_call* call, const wf_plugin** plugin);

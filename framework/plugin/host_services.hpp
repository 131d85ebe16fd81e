#pragma once

// The core's side of the C types in abi.h.

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/process.hpp"

#include <wfcore/abi.h>

#include <algorithm>
#include <cstring>

namespace wfcore {

/// The table that every plugin is lent. Its log goes to standard error.
const wf_host* host_services();

inline std::string_view view(wf_bytes bytes) {
  return {bytes.data, bytes.size};
}
wf_sink sink_into(std::string& text);

/// Makes the `secrets` in a plugin's reply to `describe` known to this process's masking.
void note_described_secrets(const json::value& described);
void write_to(wf_sink sink, std::string_view bytes);

/// A plugin's struct, with zeros for the fields that it lacks. Never bind a reference to its own:
/// the compiler may then read any field before struct_size is tested.
template <class Struct>
Struct sized_copy(const Struct* given) {
  Struct whole{};
  if (given != nullptr) {
    std::memcpy(&whole, given, std::min(given->struct_size, sizeof(Struct)));
  }
  return whole;
}

Command command_from_abi(const wf_command& command);
/// Hands the output to the command's sinks, and fills `exit`.
void finish_for_abi(const Finished& finished, const wf_command& command, wf_exit* exit);

json::object error_to_json(const Error& error);
Error error_from_json(wf_status status, const json::value& reply);

/// Runs `body` for a plugin: an exception becomes a status and a reply in `error`.
wf_status guarded(wf_sink error, const std::function<void()>& body) noexcept;

} // namespace wfcore

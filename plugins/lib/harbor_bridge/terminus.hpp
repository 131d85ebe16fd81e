#pragma once

// Terminus 2 uses no function calls. The model answers with JSON as text, whose keys go to tmux.

#include <wfcore/harness.hpp>

namespace harbor_bridge::terminus {

/// Typed after a scripted command. The bridge then waits for this signal, and not for a time.
inline constexpr const char* last_keys = "</dev/null; \"$WF_TMUX\" wait-for -S finished\n";

inline constexpr std::int64_t usual_pane_width = 10000;
inline constexpr std::int64_t usual_wait_seconds = 5;

wf::Json constraints();
/// The class's keyword arguments.
wf::Json options(const wf::Turn& turn, std::int64_t pane_width);

wf::Phrase shell(const std::string& command);
/// For a Terminus 2 that the user's own Harbor runs, where nothing waits for `last_keys`.
wf::Phrase timed_shell(const std::string& command, std::int64_t seconds);
wf::Phrase finish(const std::string& text);

/// It also returns without an error when it has lost its terminal.
bool marked_complete(const wf::Json& trajectory);

} // namespace harbor_bridge::terminus

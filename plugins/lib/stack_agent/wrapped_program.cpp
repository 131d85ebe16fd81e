#include "stack_agent/wrapped_program.hpp"

namespace stack_agent {

WrappedProgram wrapped_program(const std::string& name) {
  const std::map<std::string, WrappedProgram> known{
      {"claude-code",
       {{"npm", "@anthropic-ai/claude-code", "2.1.358", "claude", "18"},
        "anthropic-messages",
        "claude-opus-5-5",
        "Bash",
        "command",
        50000,
        29900}},
      {"codex",
       {{"npm", "@openai/codex", "0.177.4", "codex", "16"},
        "openai-responses",
        "gpt-5.5",
        "exec_command",
        "cmd",
        11900,
        9900}},
      {"gemini-cli",
       {{"npm", "@google/gemini-cli", "0.72.0", "gemini", "20"},
        "gemini",
        "gemini-3.1-pro-preview",
        "run_shell_command",
        "command",
        39900,
        39800}},
      {"mini-swe",
       {{"pypi", "mini-swe-agent", "2.4.6", "mini-swe-agent", "3.10"},
        "openai-chat",
        "gpt-5.4",
        "bash",
        "command",
        0,
        9900}},
      {"opencode",
       {{"npm", "opencode-ai", "1.19.5", "opencode", "18"},
        "openai-responses",
        "gpt-5.4",
        "bash",
        "command",
        51200,
        51200}},
      {"pi",
       {{"npm", "@earendil-works/pi-coding-agent", "1.11.0", "pi", "22.19"},
        "openai-chat",
        "gpt-5.4",
        "bash",
        "command",
        20480,
        51200}}};
  const auto found = known.find(name);
  return found != known.end() ? found->second : WrappedProgram();
}

} // namespace stack_agent

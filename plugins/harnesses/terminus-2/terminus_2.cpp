#include <wfcore/harness.hpp>

namespace {

constexpr const char* driver =
#include "driver.py.inc"
    ;

/// Typed after a scripted command. The driver then waits for this signal, and not for a time.
constexpr const char* last_keys = "</dev/null; \"$WF_TMUX\" wait-for -S finished\n";

/// Quotes `text` as one bash word, escaping each byte that a terminal or readline would interpret.
std::string typed_word(std::string_view text) {
  constexpr std::size_t letters_a_line = 900; // A terminal drops keys past a line's 4095th.
  constexpr std::string_view digits = "0123456789abcdef";
  std::string keys = "$'";
  std::size_t count = 0;
  for (const unsigned char letter : text) {
    if (letter < ' ' || letter > '~' || letter == '\'' || letter == '\\' || letter == '!') {
      keys += {'\\', 'x', digits[letter / 16], digits[letter % 16]};
    } else {
      keys += static_cast<char>(letter);
    }
    keys += ++count % letters_a_line == 0 ? "'\\\n$'" : "";
  }
  return keys + "'";
}

/// Terminus 2 uses no function calls. The model answers with this JSON as text.
std::string answer(const std::string& analysis, const wf::Strings& keystrokes, bool complete) {
  wf::Json commands = wf::Array{};
  for (const std::string& keys : keystrokes) {
    commands.push(wf::Object{{"keystrokes", keys}, {"duration", 0}});
  }
  return wf::Json(wf::Object{{"analysis", analysis},
                             {"plan", ""},
                             {"commands", commands},
                             {"task_complete", complete}})
      .dump();
}

class Terminus2 : public wf::Harness {
public:
  static wf::Manifest manifest() {
    return {"terminus-2", WFCORE_VERSION, "Harbor's Terminus 2, from PyPI",
            wf::Object{wf::setting("version", "string", "The release of harbor", "0.26.0"),
                       wf::model_setting("gpt-5.4"),
                       wf::setting("pane_width", "integer",
                                   "The terminal's columns; longer lines are broken", 10000)}};
  }

  explicit Terminus2(const wf::Config& config) : settings_(config.settings) {}

  std::optional<wf::Package> package() const override {
    return wf::Package{.source = "pypi",
                       .name = "harbor",
                       .version = settings_["version"].string(),
                       .program = "python",
                       .interpreter = "3.12",
                       .programs = {"tmux"}};
  }

  wf::Json constraints() const override {
    // Of over 10,000 bytes on the screen, the command included, it keeps 5,000 from each end.
    return wf::Object{{"mcp", wf::Strings{}},
                      {"model_apis", wf::Strings{"openai-chat"}},
                      {"max_shell_output_bytes", 4800},
                      {"skills_dir", "skills"},
                      {"features", wf::Strings{"shell"}}};
  }

  wf::Launch launch(const wf::Turn& turn) const override {
    const std::string model = turn.model_or(settings_["model"].string());
    const wf::Json options = wf::Object{{"model_name", "openai/" + model},
                                        {"api_base", turn.model_url},
                                        {"llm_kwargs", wf::Object{{"api_key", turn.token}}},
                                        {"skills_dir", turn.home + "/skills"},
                                        {"tmux_pane_width", settings_["pane_width"]},
                                        {"enable_summarize", false},
                                        {"record_terminal_session", false}};
    const wf::Json job =
        wf::Object{{"prompt", turn.prompt}, {"options", options}, {"last_keys", last_keys}};
    return {.argv = turn.program_with({"-I", turn.home + "/driver.py"}),
            .env = {{"LITELLM_LOCAL_MODEL_COST_MAP", "True"}},
            // It sets this limit too late for its own pane, and loses output after 2,000 lines.
            .files = {{"driver.py", driver}, {".tmux.conf", "set -g history-limit 10000000\n"}},
            .input = job.dump(),
            .model = model};
  }

  wf::Phrase shell(const std::string& command) const override {
    // In a shell of its own, so that `exit` does not close the terminal.
    return {.text = answer("", {"bash -c " + typed_word(command) + " \\\n", last_keys}, false)};
  }

  wf::Phrase finish(const std::string& text) const override {
    return {.text = answer(text, {}, true), .times = 2}; // It asks whether the model is sure.
  }

private:
  wf::Json settings_;
};

} // namespace

WF_PLUGIN(Terminus2)

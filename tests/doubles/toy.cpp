// An environment whose tools and task the test chooses. The solution calls each tool once.

#include "crash.h"

#include <wfcore/environment.hpp>

#include <unistd.h>

#include <filesystem>

namespace {

const char* const awkward_text = "say \"hi\"\n-- café 日本語 \\n 🙂";

int calls_of_all = 0;

class ToyEpisode : public wf::Episode {
public:
  ToyEpisode(wf::Json settings, const wf::Task& task, wf::Sandbox sandbox)
      : settings_(std::move(settings)), fault_(settings_["fault"].string_or()),
        steps_(settings_["tools"].array().size()), sandbox_(sandbox) {
    if (fault_ == "seed") {
      throw wf::Error::refused("the server answered 500");
    }
    sandbox_.put("seeded/note.txt", awkward_text);
    if (fault_ == "leaks-file") {
      sandbox_.put("/tmp/expected.json", wf::Json(task.solution).dump());
    }
    if (fault_ == "leaks-variable") {
      sandbox_.exec({{"sh", "-c", "echo 'export JUDGE=ToyBench' >> ~/.profile"}});
    }
  }

  wf::ToolResult call(const std::string& tool, const wf::Json& arguments) override {
    if (fault_ == "call-throws") {
      throw std::runtime_error("secret stack trace");
    }
    if (fault_ == "call-crashes") {
      CRASH();
    }
    while (fault_ == "call-hangs") {
      sandbox_.put("waiting", "");
      ::pause();
    }
    if (fault_ == "trusts-arguments") {
      return {arguments["text"].string()};
    }
    if (!arguments["text"].is_string() && fault_ != "never-errs") {
      return {fault_ == "leaks-answer" ? "ToyBench wants text" : "'text' must be a string",
              true,
              {},
              422};
    }
    if (fault_ == "saves-much") {
      try {
        sandbox_.put("large", std::string(1 << 20, 'x'));
      } catch (const wf::Error&) {
        return {"the failure is hidden"};
      }
    }
    if (fault_ == "slow-call") {
      sandbox_.exec({{"sh", "-c", "touch called; sleep 2"}});
    }
    ++calls_of_all;
    calls_.push_back(tool);
    std::string result =
        tool + " got " + (arguments["text"].is_string() ? arguments["text"].string() : "");
    if (!settings_["result_bytes"].is_null()) {
      result.resize(static_cast<std::size_t>(settings_["result_bytes"].integer()), 'x');
    }
    return {result};
  }

  wf::Verdict verify(const wf::Array& calls) override {
    if (!settings_["verify"].is_null()) {
      const wf::Finished check = sandbox_.exec({{"sh", "-c", settings_["verify"].string()}});
      return {check.ok() && !check.cut ? 1.0 : 0.0, "",
              check.cut ? "the output was cut" : check.err};
    }
    if (fault_ == "unstable-state") {
      return {1, ::getpid()};
    }
    if (fault_ == "shared-state") {
      return {calls_of_all > 0 ? 1.0 : 0.0, calls_of_all};
    }
    std::size_t known = 0;
    for (const wf::Json& call : calls) {
      const std::string& tool = call["tool"].string();
      const bool named_well = settings_["claude_names"].boolean()
                                  ? call["seen_as"].string_or() == "mcp__toy__" + tool
                                  : call["seen_as"].is_null();
      known += named_well ? 1 : 0;
    }
    const bool solved = known == steps_ && calls_.size() == steps_ &&
                        sandbox_.get("seeded/note.txt") == awkward_text;
    return {solved ? 1.0 : 0.0, calls_, "a call was not recognised"};
  }

private:
  wf::Json settings_;
  std::string fault_;
  std::size_t steps_;
  wf::Sandbox sandbox_;
  wf::Strings calls_;
};

class Toy : public wf::Environment {
public:
  static wf::Manifest manifest() {
    return {
        "toy", "1", "Tools that echo",
        wf::Object{wf::setting("tools", "strings", "", wf::Strings{"first", "second"}),
                   wf::setting("last_schema", "string", "The last tool's schema"),
                   wf::setting("id", "string", "The task's", "echo"),
                   wf::setting("shell", "string", "A command that is the solution"),
                   wf::setting("verify", "string", "A command whose success is the reward"),
                   wf::setting("claude_names", "boolean", "Verify by Claude Code's names", false),
                   wf::setting("result_bytes", "integer", ""), wf::setting("fault", "string", "")}};
  }

  explicit Toy(const wf::Config& config) : settings_(config.settings) {}

  wf::Json constraints() const override {
    return wf::Object{{"shown_names", settings_["claude_names"]},
                      {"evaluator_names", wf::Strings{"ToyBench"}}};
  }

  std::string probe() override {
    if (settings_["fault"].string_or() == "needs-file" && !std::filesystem::exists("needed")) {
      throw wf::Error::broken("the file 'needed' is missing");
    }
    return {};
  }

  wf::Catalog catalog() override {
    wf::Catalog catalog{"toy", {}, {{settings_["id"].string(), awkward_text, "Be brief."}}};
    const wf::Json schema = wf::parse_json(
        R"({"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]})");
    for (const std::string& name : settings_["tools"].strings()) {
      catalog.tools.push_back(
          {name, "Number " + std::to_string(catalog.tools.size()) + " of the tools that echo.",
           schema});
      catalog.tasks[0].solution.push_back(wf::call_step(name, wf::Object{{"text", awkward_text}}));
    }
    if (!settings_["last_schema"].is_null()) {
      catalog.tools.back().input_schema = wf::parse_json(settings_["last_schema"].string());
    }
    if (settings_["fault"].string_or() == "leaks-help") {
      catalog.tools.back().description += std::string(" Try: ") + awkward_text;
    }
    if (!settings_["shell"].is_null()) {
      catalog.tasks[0].solution.push_back(wf::shell_step(settings_["shell"].string()));
    }
    return catalog;
  }

  std::unique_ptr<wf::Episode> open(const wf::Task& task, wf::Sandbox sandbox) override {
    return std::make_unique<ToyEpisode>(settings_, task, sandbox);
  }

private:
  wf::Json settings_;
};

} // namespace

WF_PLUGIN(Toy)

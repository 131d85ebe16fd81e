// An environment: tools, tasks with their reference solutions, and a verifier.

#include <wfcore/environment.hpp>

namespace {

/// One task's state while an agent works on it.
class Notebook : public wf::Episode {
public:
  explicit Notebook(wf::Strings wanted) : wanted_(std::move(wanted)) {}

  /// A bad call is the model's mistake, so it gets an answer. An exception that escapes from here
  /// means that the environment is broken.
  wf::ToolResult call(const std::string& tool, const wf::Json& arguments) override {
    if (tool == "list_notes") {
      return {wf::Json(notes_).dump()};
    }
    if (tool != "add_note") {
      return {.text = "There is no tool " + tool + ".", .is_error = true};
    }
    const wf::Json& text = arguments["text"];
    if (!text.is_string() || text.string().empty()) {
      return {.text = "'text' must be a string, and not empty.", .is_error = true};
    }
    notes_.push_back(text.string());
    return {"Added note " + std::to_string(notes_.size()) + "."};
  }

  /// Judges the final state, so that any way to reach it counts and doing nothing does not.
  wf::Verdict verify(const wf::Array& /*calls*/) override {
    if (notes_ != wanted_) {
      return {.reward = 0, .state = notes_, .detail = "wanted " + wf::Json(wanted_).dump()};
    }
    return {.reward = 1, .state = notes_};
  }

private:
  wf::Strings wanted_;
  wf::Strings notes_;
};

class Notes : public wf::Environment {
public:
  static wf::Manifest manifest() { return {"my-plugin", "0.1.0", "A notebook with two tools"}; }

  wf::Catalog catalog() override {
    const wf::Tool add{"add_note", "Add a note to the notebook.", wf::parse_json(R"({
      "type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]})")};
    const wf::Tool list{"list_notes", "List the notes, oldest first.",
                        wf::parse_json(R"({"type": "object", "properties": {}})")};
    const wf::Task milk{.id = "milk",
                        .prompt = "Add the note 'buy milk', unless it is there already.",
                        .solution = {wf::call_step("list_notes", wf::Object{}),
                                     wf::call_step("add_note", wf::Object{{"text", "buy milk"}})},
                        .data = wf::Object{{"wanted", wf::Strings{"buy milk"}}}};
    return {.server = "notes", .tools = {add, list}, .tasks = {milk}};
  }

  /// Keep `sandbox` if a task puts files there, or its verifier runs commands.
  std::unique_ptr<wf::Episode> open(const wf::Task& task, wf::Sandbox /*sandbox*/) override {
    return std::make_unique<Notebook>(task.data["wanted"].strings());
  }
};

} // namespace

WF_PLUGIN(Notes)

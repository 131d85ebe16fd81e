// Keeps its state in the sandbox, so that an episode goes through wf_sandbox too.

#include <wfcore/environment.hpp>

namespace {

class Notebook : public wf::Episode {
public:
  Notebook(std::string wanted, wf::Sandbox sandbox)
      : wanted_(std::move(wanted)), sandbox_(sandbox) {
    sandbox_.put("notes", "Notes:\n");
  }

  wf::ToolResult call(const std::string& /*tool*/, const wf::Json& arguments) override {
    wf::Command append{.argv = {"tee", "--append", "notes"}};
    append.input = arguments["text"].string_or();
    const wf::Finished finished = sandbox_.exec(append);
    return {.text = "Added: " + finished.out, .is_error = !finished.ok()};
  }

  wf::Verdict verify(const wf::Array& calls) override {
    const std::string notes = sandbox_.get("notes");
    return {.reward = calls.size() == 1 && notes == "Notes:\n" + wanted_ ? 1.0 : 0.0,
            .state = notes};
  }

private:
  std::string wanted_;
  wf::Sandbox sandbox_;
};

class Notes : public wf::Environment {
public:
  static wf::Manifest manifest() { return {"v1-environment", "0.1.0", "A notebook in a file"}; }

  wf::Catalog catalog() override {
    const wf::Tool add{"add_note", "Add a note to the notebook.", wf::parse_json(R"({
      "type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]})")};
    const wf::Task milk{.id = "milk",
                        .prompt = "Add the note 'buy milk'.",
                        .solution = {wf::call_step("add_note", wf::Object{{"text", "buy milk"}})},
                        .data = wf::Object{{"wanted", "buy milk"}}};
    return {.server = "notes", .tools = {add}, .tasks = {milk}};
  }

  std::unique_ptr<wf::Episode> open(const wf::Task& task, wf::Sandbox sandbox) override {
    return std::make_unique<Notebook>(task.data["wanted"].string(), sandbox);
  }
};

} // namespace

WF_PLUGIN(Notes)

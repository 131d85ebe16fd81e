"""An environment: tools, tasks with their reference solutions, and a verifier."""

import json

import wfcore as wf


class Notebook(wf.Episode):
    """One task's state while an agent works on it."""

    def __init__(self, wanted: list[str]) -> None:
        self.wanted = wanted
        self.notes: list[str] = []

    def call(self, call: wf.ToolCall) -> wf.ToolResult:
        """A bad call is the model's mistake, so it gets an answer and not an exception."""
        if call.tool == "list_notes":
            return wf.ToolResult(json.dumps(self.notes))
        if call.tool != "add_note":
            return wf.ToolResult(f"There is no tool {call.tool}.", is_error=True)
        text = call.arguments.get("text")
        if not isinstance(text, str) or not text:
            return wf.ToolResult("'text' must be a string, and not empty.", is_error=True)
        self.notes.append(text)
        return wf.ToolResult(f"Added note {len(self.notes)}.")

    def verify(self, outcome: wf.Outcome) -> wf.Verdict:
        """Judges the final state, so that any way to reach it counts and doing nothing does not."""
        if self.notes != self.wanted:
            return wf.Verdict(0, state=self.notes, detail=f"wanted {self.wanted}")
        return wf.Verdict(1, state=self.notes)


class Notes(wf.Environment, name="my-plugin", version="0.1.0"):
    """A notebook with two tools."""

    def catalog(self) -> wf.Catalog:
        text = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
        nothing = {"type": "object", "properties": {}}
        tools = [
            wf.Tool("add_note", "Add a note to the notebook.", text),
            wf.Tool("list_notes", "List the notes, oldest first.", nothing),
        ]
        milk = wf.Task(
            id="milk",
            prompt="Add the note 'buy milk', unless it is there already.",
            solution=[wf.call_step("list_notes"), wf.call_step("add_note", {"text": "buy milk"})],
            data={"wanted": ["buy milk"]},
        )
        return wf.Catalog(server="notes", tools=tools, tasks=[milk])

    def open(self, task: wf.Task, sandbox: wf.Sandbox) -> Notebook:
        """Keep `sandbox` if a task puts files there, or its verifier runs commands."""
        return Notebook(task.data["wanted"])

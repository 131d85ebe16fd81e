//! An environment: tools, tasks with their reference solutions, and a verifier.

use wfcore::{call_step, json, Catalog, Config, Manifest, Plugin, Result, Task, Tool, Value};
use wfcore::{Environment, Episode, Outcome, Sandbox, ToolCall, ToolResult, Verdict};

/// One task's state while an agent works on it.
struct Notebook {
    wanted: Value,
    notes: Vec<String>,
}

impl Episode for Notebook {
    /// A bad call is the model's mistake, so it gets an answer and not an `Err`.
    fn call(&mut self, call: ToolCall) -> Result<ToolResult> {
        Ok(match (call.tool, call.arguments["text"].as_str()) {
            ("list_notes", _) => ToolResult::text(json!(self.notes).to_string()),
            ("add_note", None | Some("")) => {
                ToolResult::error("'text' must be a string, and not empty.")
            }
            ("add_note", Some(text)) => {
                self.notes.push(text.into());
                ToolResult::text(format!("Added note {}.", self.notes.len()))
            }
            (other, _) => ToolResult::error(format!("There is no tool {other}.")),
        })
    }

    /// Judges the final state, so that any way to reach it counts and doing nothing does not.
    fn verify(&mut self, _outcome: Outcome, _sandbox: &Sandbox) -> Result<Verdict> {
        let state = json!(self.notes);
        if state != self.wanted {
            return Ok(Verdict { reward: 0.0, state, detail: format!("wanted {}", self.wanted) });
        }
        Ok(Verdict { reward: 1.0, state, ..Default::default() })
    }
}

struct Notes;

impl Plugin for Notes {
    fn manifest() -> Manifest {
        Manifest {
            name: "my-plugin",
            version: env!("CARGO_PKG_VERSION"),
            summary: "A notebook with two tools",
            settings: json!({}),
        }
    }

    fn new(_config: Config) -> Result<Self> {
        Ok(Notes)
    }
}

impl Environment for Notes {
    type Episode = Notebook;

    fn catalog(&self) -> Result<Catalog> {
        let text = json!({"type": "object", "properties": {"text": {"type": "string"}},
                          "required": ["text"]});
        let nothing = json!({"type": "object", "properties": {}});
        let tools = vec![
            Tool::new("add_note", "Add a note to the notebook.", text),
            Tool::new("list_notes", "List the notes, oldest first.", nothing),
        ];
        let milk = Task {
            id: "milk".into(),
            prompt: "Add the note 'buy milk', unless it is there already.".into(),
            solution: vec![
                call_step("list_notes", json!({})),
                call_step("add_note", json!({"text": "buy milk"})),
            ],
            data: json!({"wanted": ["buy milk"]}),
            ..Default::default()
        };
        Ok(Catalog { server: "notes".into(), tools, tasks: vec![milk], ..Default::default() })
    }

    fn open(&self, task: Task, _sandbox: &Sandbox) -> Result<Notebook> {
        Ok(Notebook { wanted: task.data["wanted"].clone(), notes: Vec::new() })
    }
}

wfcore::export!(environment, Notes);

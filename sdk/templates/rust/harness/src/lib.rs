//! A harness only describes an agent program. wfcore installs it and runs it in the sandbox.

use std::collections::BTreeMap;
use wfcore::{json, Config, Description, Harness, Launch, Manifest, Package, Plugin, Result, Turn};

struct Agent {
    folder: String,
    model: String,
}

impl Plugin for Agent {
    fn manifest() -> Manifest {
        Manifest {
            name: "my-plugin",
            version: env!("CARGO_PKG_VERSION"),
            summary: "A small agent loop in Python",
            settings: json!({
                "folder": {"type": "path", "required": true, "about": "Holds agent.py"},
                "model": {"type": "string", "default": "gpt-5.5",
                          "about": "The model that it is told, unless the model is live"},
            }),
        }
    }

    fn new(config: Config) -> Result<Self> {
        let text = |setting| config.text(setting).unwrap_or_default();
        Ok(Agent { folder: text("folder"), model: text("model") })
    }

    fn describe(&self) -> Description {
        // A published agent has the source "npm" or "pypi", and a version, program and interpreter.
        let (source, name) = ("folder".into(), self.folder.clone());
        Description {
            package: Some(Package { source, name, ..Default::default() }),
            // What the agent speaks, and how it names a tool to the model.
            constraints: json!({
                "mcp": ["http"],
                "model_apis": ["openai-chat"],
                "tool_prefix": "mcp__",
                "tool_separator": "__",
                "needs": ["host_usr"], // For python3. A package from npm or PyPI brings its own.
            }),
            ..Default::default()
        }
    }
}

impl Harness for Agent {
    /// A published agent starts with `turn.program` and its arguments.
    fn launch(&self, turn: Turn) -> Result<Launch> {
        let model = if turn.model.is_empty() { self.model.clone() } else { turn.model };
        let servers: BTreeMap<_, _> = turn.mcp_servers.iter().map(|s| (&s.name, &s.url)).collect();
        let settings = json!({"model": model, "model_url": turn.model_url, "mcp_servers": servers});
        Ok(Launch {
            argv: vec!["python3".into(), format!("{}/agent.py", turn.package_dir)],
            env: [("AGENT_TOKEN".into(), turn.token)].into(),
            files: [("agent.json".into(), settings.to_string())].into(),
            input: turn.prompt,
            model,
        })
    }
}

wfcore::export!(harness, Agent);

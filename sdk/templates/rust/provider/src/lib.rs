//! A provider that wraps a command-line client: each method is one command line.

use std::time::Duration;
use wfcore::{json, Command, Config, Description, Error, Manifest, Plugin, Result};
use wfcore::{Provider, SandboxInfo, SandboxSpec, Streams};

/// The client's exit status when its service is down, as opposed to saying no.
const SERVICE_DOWN: i32 = 69;
const CANNOT_START: i32 = 127;

struct CliProvider {
    cli: String,
    project: String,
    token: Option<String>,
}

impl Plugin for CliProvider {
    fn manifest() -> Manifest {
        Manifest {
            name: "my-plugin",
            version: env!("CARGO_PKG_VERSION"),
            summary: "Sandboxes through a command-line client",
            settings: json!({
                "cli": {"type": "program", "required": true, "about": "The client"},
                "project": {"type": "string", "about": "Default: $SANDBOX_PROJECT, or 'default'"},
                "token": {"type": "secret", "about": "The service's, such as ${SANDBOX_TOKEN}"},
            }),
        }
    }

    fn new(config: Config) -> Result<Self> {
        let project = config.text("project").or_else(|| std::env::var("SANDBOX_PROJECT").ok());
        Ok(CliProvider {
            cli: config.text("cli").unwrap_or_default(),
            project: project.unwrap_or_else(|| "default".into()),
            token: config.text("token"),
        })
    }

    fn describe(&self) -> Description {
        Description {
            // Declare your service's real limits: `wfcore check provider` measures them. A remote
            // service has neither feature, and wfcore then uploads what it would have mounted.
            constraints: json!({
                "name_max_length": 63,
                "name_pattern": "[a-z0-9][a-z0-9-]*",
                "max_argument_bytes": 100_000,
                "features": ["mounts", "host_usr"],
            }),
            // `wfcore sweep` may run in a shell with other variables, and must look in this project.
            settings: json!({"project": self.project}),
            ..Default::default()
        }
    }

    fn probe(&self) -> Result<String> {
        Ok(self.ask(&["version"])?.trim().into())
    }
}

impl Provider for CliProvider {
    fn create(&self, spec: SandboxSpec) -> Result<SandboxInfo> {
        let mut arguments = vec!["create", &spec.name];
        for mount in &spec.mounts {
            arguments.extend(["--mount", &mount.source, &mount.target]);
        }
        self.ask(&arguments)?;
        let enter = self.client(&["exec", &spec.name, "--", "sh"]).argv;
        Ok(SandboxInfo { enter, ..Default::default() })
    }

    /// No time limit: a whole episode runs under one exec, and `destroy` ends it.
    fn exec(&self, name: &str, command: Command, streams: Streams) -> Result<i32> {
        let mut arguments = vec!["exec", name];
        for (variable, value) in &command.env {
            arguments.extend(["--env", variable, value]);
        }
        if let Some(cwd) = &command.cwd {
            arguments.extend(["--cwd", cwd]);
        }
        arguments.push("--");
        arguments.extend(command.argv.iter().map(String::as_str));
        Ok(self.client(&arguments).run_on(&streams)?.code)
    }

    fn destroy(&self, name: &str) -> Result<()> {
        self.ask(&["destroy", name]).map(drop)
    }

    fn list(&self) -> Result<Vec<String>> {
        Ok(self.ask(&["list"])?.lines().map(String::from).collect())
    }
}

impl CliProvider {
    fn client(&self, arguments: &[&str]) -> Command {
        let mut command =
            Command::new([&[&self.cli, "--project", &self.project], arguments].concat());
        if let Some(token) = &self.token {
            // As a variable, because every user of the host can read a command line.
            command.env.insert("SANDBOX_TOKEN".into(), token.clone());
        }
        command
    }

    /// What the client printed. A refusal fails the episode; a service that is down is an error.
    fn ask(&self, arguments: &[&str]) -> Result<String> {
        let timeout = Some(Duration::from_secs(60));
        let finished = Command { timeout, ..self.client(arguments) }.run()?;
        if finished.ok() {
            return Ok(String::from_utf8(finished.out)?);
        }
        let said = String::from_utf8_lossy(&finished.err);
        let cause = if finished.timed_out { "no answer in time" } else { &said };
        let message = format!("{}: {cause}", arguments[0]);
        if finished.timed_out || [SERVICE_DOWN, CANNOT_START].contains(&finished.code) {
            return Err(Error::broken(message).with_fix(format!("see that {} works", self.cli)));
        }
        Err(Error::refused(message))
    }
}

wfcore::export!(provider, CliProvider);

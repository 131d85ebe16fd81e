use crate::{Error, Finished, Plugin, Result, Value};
use serde::Deserialize;
use std::collections::BTreeMap;

/// It has a way in for each transport that the constraint `mcp` names.
#[derive(Debug, Deserialize)]
pub struct McpServer {
    pub name: String,
    pub url: Option<String>,
    /// For stdio.
    pub command: Option<Vec<String>>,
}

/// The request of `launch` in `abi.h`. Paths and URLs are as the sandbox sees them.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Turn {
    pub prompt: String,
    pub prompt_file: String,
    /// Ends in /v1.
    pub model_url: String,
    /// The model's key and the MCP bearer token.
    pub token: String,
    pub mcp_servers: Vec<McpServer>,
    /// Starts the package's program; add the arguments to it.
    pub program: Vec<String>,
    pub package_dir: String,
    pub home: String,
    pub workspace: String,
    pub conversation: String,
    /// With the feature `resume`: what the conversation's last turn printed.
    pub previous: Option<String>,
    pub port: u16,
    /// The live model's name. Empty for a scripted or replayed model.
    pub model: String,
}

#[derive(Debug, Default)]
pub struct Launch {
    pub argv: Vec<String>,
    /// Added to HOME, PATH, LANG and TMPDIR; there are no others.
    pub env: BTreeMap<String, String>,
    /// Path to content. Relative paths start at the home.
    pub files: BTreeMap<String, String>,
    pub input: String,
    /// The model's name as the program is told it.
    pub model: String,
}

/// What the scripted model says.
#[derive(Debug)]
pub enum Phrase {
    Text(String),
    /// A call of one of the harness's own tools, with its arguments.
    Call(String, Value),
}

/// Describes an agent program; wfcore runs it, in any provider.
pub trait Harness: Plugin {
    fn launch(&self, turn: Turn) -> Result<Launch>;

    /// How a model makes this harness run a shell command.
    fn shell(&self, _command: &str) -> Result<Phrase> {
        Err(Error::unsupported())
    }

    /// How a model ends the conversation.
    fn finish(&self, text: &str) -> Result<Phrase> {
        Ok(Phrase::Text(text.into()))
    }

    /// The reason if the program failed. `exit` has the last bytes of its output.
    fn failure(&self, exit: &Finished) -> Option<String> {
        (exit.code != 0).then(|| format!("exit status {}", exit.code))
    }
}

pub(crate) mod exported {
    use super::{Harness, Phrase};
    use crate::plugin::{answer, decoded, enter, text_at};
    use crate::{abi, json, Error, Finished};
    use std::ffi::c_void;

    unsafe extern "C" fn launch<H: Harness>(this: *mut c_void, call: *const abi::Call) -> i32 {
        answer(call, |request| {
            let launch = (*this.cast::<H>()).launch(decoded(request)?)?;
            let file = |(path, content)| json!({"path": path, "content": content});
            let files: Vec<_> = launch.files.iter().map(file).collect();
            Ok(json!({"argv": launch.argv, "env": launch.env, "files": files,
                      "input": launch.input, "model": launch.model}))
        })
    }

    unsafe extern "C" fn phrase<H: Harness>(this: *mut c_void, call: *const abi::Call) -> i32 {
        answer(call, |request| {
            let (harness, step) = (&*this.cast::<H>(), &request["step"]);
            let said = match text_at(step, "kind") {
                "shell" => harness.shell(text_at(step, "command")),
                "finish" => harness.finish(text_at(step, "text")),
                _ => Err(Error::unsupported()),
            };
            Ok(match said? {
                Phrase::Text(text) => json!({"text": text}),
                Phrase::Call(name, with) => json!({"calls": [{"name": name, "arguments": with}]}),
            })
        })
    }

    unsafe extern "C" fn judge_exit<H: Harness>(this: *mut c_void, call: *const abi::Call) -> i32 {
        answer(call, |request| {
            let exit = Finished {
                code: decoded(request["code"].clone())?,
                out: text_at(&request, "out").into(),
                err: text_at(&request, "err").into(),
                ..Default::default()
            };
            Ok(json!({"failure": (*this.cast::<H>()).failure(&exit)}))
        })
    }

    /// # Safety
    /// `host` is wfcore's table of services.
    pub unsafe fn harness<H: Harness>(host: *const c_void) -> *const c_void {
        let api = abi::HarnessApi {
            struct_size: std::mem::size_of::<abi::HarnessApi>(),
            launch: launch::<H>,
            phrase: phrase::<H>,
            judge_exit: judge_exit::<H>,
        };
        enter::<H>(host, |plugin| plugin.harness = Some(Box::leak(Box::new(api))))
    }
}

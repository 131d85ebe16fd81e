use crate::abi::{self, Bytes, Sink};
use crate::host::checked;
use crate::{json, Command, Finished, Plugin, Result, Value};
use serde::{Deserialize, Serialize};
use std::ffi::CString;

#[derive(Debug, Default, Serialize)]
pub struct Tool {
    pub name: String,
    /// Begin each one differently: wfcore knows a tool by it.
    pub description: String,
    pub input_schema: Value,
    pub output_schema: Value,
    pub annotations: Value,
}

impl Tool {
    pub fn new(name: &str, description: &str, input_schema: Value) -> Self {
        let (name, description) = (name.into(), description.into());
        Tool { name, description, input_schema, ..Default::default() }
    }
}

/// A step of a reference solution.
pub fn call_step(tool: &str, arguments: Value) -> Value {
    json!({"kind": "call", "tool": tool, "arguments": arguments})
}

pub fn shell_step(command: &str) -> Value {
    json!({"kind": "shell", "command": command})
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    pub id: String,
    pub prompt: String,
    /// Goes before the prompt.
    pub system: String,
    pub solution: Vec<Value>,
    pub image: String,
    /// Comes back in `open`. The agent never sees it.
    pub data: Value,
    /// What the task asks of its episode; "A task's setup" in the manual lists the keys.
    pub setup: Value,
}

#[derive(Debug, Default, Serialize)]
pub struct Catalog {
    /// The MCP server's name.
    pub server: String,
    pub tools: Vec<Tool>,
    /// The first is the smoke task.
    pub tasks: Vec<Task>,
    pub instructions: String,
}

#[derive(Debug, Default, Serialize)]
pub struct ToolResult {
    pub text: String,
    pub is_error: bool,
    /// MCP content blocks, if there is more than text; `text` must be among them.
    pub content: Vec<Value>,
    /// MCP's structuredContent.
    pub structured: Value,
}

impl ToolResult {
    pub fn text(text: impl Into<String>) -> Self {
        ToolResult { text: text.into(), ..Default::default() }
    }

    pub fn error(text: impl Into<String>) -> Self {
        ToolResult { is_error: true, ..Self::text(text) }
    }
}

/// What the agent did.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Outcome {
    /// The ledger: each is `{server, tool, arguments, is_error}`.
    pub calls: Vec<Value>,
    /// The text of the model's last turn.
    pub answer: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Verdict {
    pub reward: f64,
    /// Equal when the final states are equal; wfcore stores its hash.
    pub state: Value,
    /// Why the reward is not 1.
    pub detail: String,
}

/// The MCP client that made a call, for progress, logging, sampling and elicitation.
pub struct Client(*const abi::Client);

impl Client {
    /// The client's result; null for a notification.
    pub fn send(&self, method: &str, params: Value) -> Result<Value> {
        let message = json!({"method": method, "params": params}).to_string();
        let send =
            |reply| unsafe { ((*self.0).send)(self.0, Bytes::of(message.as_bytes()), reply) };
        let reply = checked(send)?;
        Ok(if reply.is_empty() { Value::Null } else { serde_json::from_slice(&reply)? })
    }
}

/// The episode's sandbox. Relative paths start at the workspace. It is lent to each method.
pub struct Sandbox(*const abi::Sandbox);

impl Sandbox {
    pub fn exec(&self, command: &Command) -> Result<Finished> {
        command
            .run_by(None, |raw, exit, error| unsafe { ((*self.0).exec)(self.0, raw, exit, error) })
    }

    pub fn put(&self, path: &str, content: &[u8], mode: u32) -> Result<()> {
        let (path, content) = (CString::new(path)?, Bytes::of(content));
        checked(|error| unsafe { ((*self.0).put)(self.0, path.as_ptr(), content, mode, error) })?;
        Ok(())
    }

    /// A refusal if there is no such file.
    pub fn get(&self, path: &str) -> Result<Vec<u8>> {
        let (path, mut content) = (CString::new(path)?, Vec::new());
        let sink = Sink::appending_to(&mut content);
        checked(|error| unsafe { ((*self.0).get)(self.0, path.as_ptr(), sink, error) })?;
        Ok(content)
    }

    pub fn put_folder(&self, source: &str, path: &str, honour_gitignore: bool) -> Result<()> {
        let (source, path) = (CString::new(source)?, CString::new(path)?);
        let (source, path, filter) = (source.as_ptr(), path.as_ptr(), honour_gitignore.into());
        checked(|error| unsafe { ((*self.0).put_folder)(self.0, source, path, filter, error) })?;
        Ok(())
    }

    /// `target` is on the host, and must not exist.
    pub fn get_folder(&self, path: &str, target: &str) -> Result<()> {
        let (path, target) = (CString::new(path)?, CString::new(target)?);
        let (path, target) = (path.as_ptr(), target.as_ptr());
        checked(|error| unsafe { ((*self.0).get_folder)(self.0, path, target, error) })?;
        Ok(())
    }
}

pub struct ToolCall<'a> {
    pub tool: &'a str,
    pub arguments: &'a Value,
    pub sandbox: &'a Sandbox,
    pub client: &'a Client,
}

/// One task's state while an agent works on it. Calls come one at a time.
pub trait Episode: Send + 'static {
    /// A bad call is a [`ToolResult::error`]. Fail only if the environment itself is broken.
    fn call(&mut self, call: ToolCall) -> Result<ToolResult>;
    fn verify(&mut self, outcome: Outcome, sandbox: &Sandbox) -> Result<Verdict>;
}

/// Tasks, their tools and a verifier. It never learns which harness ran.
pub trait Environment: Plugin {
    type Episode: Episode;

    /// Called once, when planning: check every input here.
    fn catalog(&self) -> Result<Catalog>;
    /// It runs in another process than `catalog`.
    fn open(&self, task: Task, sandbox: &Sandbox) -> Result<Self::Episode>;
}

pub(crate) mod exported {
    use super::{Client, Environment, Episode, Sandbox, ToolCall};
    use crate::abi;
    use crate::plugin::{answer, decoded, enter, release, text_at};
    use std::ffi::c_void;

    unsafe extern "C" fn catalog<E: Environment>(this: *mut c_void, call: *const abi::Call) -> i32 {
        answer(call, |_| (*this.cast::<E>()).catalog())
    }

    unsafe extern "C" fn open<E: Environment>(
        this: *mut c_void,
        call: *const abi::Call,
        episode: *mut *mut c_void,
    ) -> i32 {
        answer(call, |mut request| {
            let task = decoded(request["task"].take())?;
            let opened = (*this.cast::<E>()).open(task, &Sandbox((*call).sandbox))?;
            *episode = Box::into_raw(Box::new(opened)).cast();
            Ok(())
        })
    }

    unsafe extern "C" fn call_tool<E: Episode>(this: *mut c_void, call: *const abi::Call) -> i32 {
        answer(call, |request| {
            (*this.cast::<E>()).call(ToolCall {
                tool: text_at(&request, "tool"),
                arguments: &request["arguments"],
                sandbox: &Sandbox((*call).sandbox),
                client: &Client((*call).client),
            })
        })
    }

    unsafe extern "C" fn verify<E: Episode>(this: *mut c_void, call: *const abi::Call) -> i32 {
        let sandbox = Sandbox((*call).sandbox);
        answer(call, |request| (*this.cast::<E>()).verify(decoded(request)?, &sandbox))
    }

    /// # Safety
    /// `host` is wfcore's table of services.
    pub unsafe fn environment<E: Environment>(host: *const c_void) -> *const c_void {
        let api = abi::EnvironmentApi {
            struct_size: std::mem::size_of::<abi::EnvironmentApi>(),
            catalog: catalog::<E>,
            open: open::<E>,
            call: call_tool::<E::Episode>,
            verify: verify::<E::Episode>,
            close: release::<E::Episode>,
        };
        enter::<E>(host, |plugin| plugin.environment = Some(Box::leak(Box::new(api))))
    }
}

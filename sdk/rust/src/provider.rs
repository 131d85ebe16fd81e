use crate::{Command, Error, Plugin, Result, Streams};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A host file or folder, seen read-only inside the sandbox.
#[derive(Debug, Deserialize)]
pub struct Mount {
    pub source: String,
    pub target: String,
}

/// The one connection that a sandbox may make: `program` to `host`:`port`.
#[derive(Debug, Deserialize)]
pub struct Opening {
    pub host: String,
    pub port: u16,
    pub program: String,
}

/// The request of `create` in `abi.h`.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct SandboxSpec {
    pub name: String,
    pub image: Option<String>,
    pub build: Option<String>,
    pub image_timeout_seconds: Option<u64>,
    pub image_settings: bool,
    pub mounts: Vec<Mount>,
    pub route: Option<Opening>,
    pub port: Option<u16>,
    pub lifetime_seconds: Option<u64>,
    pub memory_mb: Option<u64>,
    pub max_processes: Option<u64>,
    pub test_network: Option<bool>,
}

#[derive(Debug, Serialize)]
pub struct SandboxInfo {
    /// The agent's writable working folder.
    pub workspace: String,
    /// Writable, and programs can run from it.
    pub scratch: String,
    /// A command that gives a person a shell inside.
    pub enter: Vec<String>,
    /// The variables that the task's image sets.
    pub env: BTreeMap<String, String>,
    /// The service's name for it, if that is another. It must keep the limits on names.
    pub own_name: Option<String>,
}

impl Default for SandboxInfo {
    fn default() -> Self {
        let (workspace, scratch) = ("/workspace".into(), "/tmp/wf".into());
        SandboxInfo { workspace, scratch, enter: Vec::new(), env: BTreeMap::new(), own_name: None }
    }
}

/// wfcore listens on `bind`, which the sandbox knows as `host`.
#[derive(Debug, Serialize)]
pub struct Route {
    pub bind: String,
    pub host: String,
}

/// Where the host reaches a port of the sandbox by WebSocket.
#[derive(Debug, Default, Serialize)]
pub struct ExposedPort {
    pub url: String,
    pub headers: BTreeMap<String, String>,
    pub ca_file: String,
}

/// Makes sandboxes and runs commands in them. A sandbox is known by its name alone, because
/// `destroy` may come in another process than `create`. Methods run on several threads at once.
pub trait Provider: Plugin + Sync {
    /// Allow no network. Refuse a name in use, and leave nothing behind on failure.
    fn create(&self, spec: SandboxSpec) -> Result<SandboxInfo>;
    /// Connects the command to `streams`, with no time limit, and returns its exit code.
    fn exec(&self, name: &str, command: Command, streams: Streams) -> Result<i32>;
    /// Ends every `exec`. Succeeds if there is no such sandbox.
    fn destroy(&self, name: &str) -> Result<()>;

    /// The sandboxes that this plugin made. wfcore confirms each `destroy` with it.
    fn list(&self) -> Result<Vec<String>> {
        Err(Error::unsupported())
    }
    fn stop(&self, _name: &str) -> Result<()> {
        Err(Error::unsupported())
    }
    fn start(&self, _name: &str) -> Result<()> {
        Err(Error::unsupported())
    }
    fn diagnostics(&self, _name: &str) -> Result<String> {
        Err(Error::unsupported())
    }
    fn route(&self) -> Result<Route> {
        Err(Error::unsupported())
    }
    /// Copies one host file inside, with its mode.
    fn upload(&self, _name: &str, _source: &str, _target: &str) -> Result<()> {
        Err(Error::unsupported())
    }
    /// With the feature `ports`.
    fn expose(&self, _name: &str, _port: u16) -> Result<ExposedPort> {
        Err(Error::unsupported())
    }
}

pub(crate) mod exported {
    use super::Provider;
    use crate::plugin::{answer, decoded, enter, text_at};
    use crate::{abi, json, Streams};
    use std::{ffi::c_void, os::fd::BorrowedFd};

    /// An ABI method from its body, which gets the provider, the sandbox's name and the request.
    macro_rules! method {
        (|$this:ident, $name:pat_param, $request:pat_param| $body:expr) => {{
            unsafe extern "C" fn run<P: Provider>(
                this: *mut c_void,
                call: *const abi::Call,
            ) -> i32 {
                let $this = &*this.cast::<P>();
                answer(call, |request| {
                    let ($name, $request) = (text_at(&request, "name"), &request);
                    $body
                })
            }
            run::<P>
        }};
    }

    unsafe extern "C" fn exec<P: Provider>(this: *mut c_void, call: *const abi::Call) -> i32 {
        answer(call, |request| {
            let [stdin, stdout, stderr] = (*(*call).streams).map(|fd| BorrowedFd::borrow_raw(fd));
            let (name, streams) = (text_at(&request, "name"), Streams { stdin, stdout, stderr });
            Ok(json!({"code": (*this.cast::<P>()).exec(name, decoded(request.clone())?, streams)?}))
        })
    }

    /// # Safety
    /// `host` is wfcore's table of services.
    pub unsafe fn provider<P: Provider>(host: *const c_void) -> *const c_void {
        let api = abi::ProviderApi {
            struct_size: std::mem::size_of::<abi::ProviderApi>(),
            create: method!(|this, _, request| this.create(decoded(request.clone())?)),
            exec: exec::<P>,
            destroy: method!(|this, name, _| this.destroy(name)),
            list: method!(|this, _, _| Ok(json!({"names": this.list()?}))),
            stop: method!(|this, name, _| this.stop(name)),
            start: method!(|this, name, _| this.start(name)),
            diagnostics: method!(|this, name, _| Ok(json!({"text": this.diagnostics(name)?}))),
            route: method!(|this, _, _| this.route()),
            upload: method!(|this, name, request| {
                this.upload(name, text_at(request, "source"), text_at(request, "target"))
            }),
            expose: method!(|this, name, request| {
                this.expose(name, decoded(request["port"].clone())?)
            }),
        };
        enter::<P>(host, |plugin| plugin.provider = Some(Box::leak(Box::new(api))))
    }
}

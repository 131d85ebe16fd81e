//! What the three kinds of plugin share.

use crate::{abi, json, Error, Result, Value};
use serde::{de::DeserializeOwned, Deserialize, Serialize};
use std::ffi::{c_char, c_void, CString};
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::atomic::Ordering;

pub struct Manifest {
    /// Lower-case letters, digits and hyphens.
    pub name: &'static str,
    pub version: &'static str,
    pub summary: &'static str,
    /// `{NAME: {type, about, default?, required?}}`. `abi.h` lists the types.
    pub settings: Value,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Config {
    /// Checked against the manifest, with the defaults filled in.
    pub settings: Value,
    pub plugin_dir: String,
    /// Host files and folders that must not reach a sandbox.
    pub hidden_paths: Vec<String>,
}

impl Config {
    /// A setting whose value is a string, if it is set.
    pub fn text(&self, setting: &str) -> Option<String> {
        self.settings[setting].as_str().map(String::from)
    }
}

/// Where a harness's program comes from.
#[derive(Debug, Default, Serialize)]
pub struct Package {
    /// "npm", "pypi", or "folder" for files that are on the host.
    pub source: String,
    /// The package, or the folder's path.
    pub name: String,
    pub version: String,
    /// The command that the package installs.
    pub program: String,
    /// The oldest Node or Python that runs it.
    pub interpreter: String,
    pub extras: Vec<String>,
    /// More packages of the registry.
    pub with: Vec<String>,
    /// System programs that it needs on PATH.
    pub programs: Vec<String>,
}

/// What a plugin says of itself, given its settings.
#[derive(Debug, Default, Serialize)]
pub struct Description {
    /// Limits and abilities, as an object. Whatever is left out has its default.
    pub constraints: Value,
    /// Settings whose value came from the host's variables, so that `sweep` has the same.
    pub settings: Value,
    /// For a provider whose sandboxes are not on this machine: where they are, in words.
    pub location: String,
    /// For an environment: the host paths that it reads, which agents must not see.
    pub inputs: Vec<String>,
    pub package: Option<Package>,
}

pub trait Plugin: Sized + Send + 'static {
    fn manifest() -> Manifest;

    /// Runs for every episode, so keep it cheap.
    fn new(config: Config) -> Result<Self>;

    fn describe(&self) -> Description {
        Description::default()
    }

    /// The version of what is behind the plugin, or why it is unusable on this machine.
    fn probe(&self) -> Result<String> {
        Ok(String::new())
    }
}

/// A request as a type, in which a member that is null has its default.
pub(crate) fn decoded<T: DeserializeOwned>(mut request: Value) -> Result<T> {
    if let Some(members) = request.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    Ok(serde_json::from_value(request)?)
}

pub(crate) fn text_at<'a>(request: &'a Value, key: &str) -> &'a str {
    request[key].as_str().unwrap_or_default()
}

/// Runs `body` on the parsed request and writes its reply. No panic gets past it.
pub(crate) unsafe fn answer<Reply: Serialize>(
    call: *const abi::Call,
    body: impl FnOnce(Value) -> Result<Reply>,
) -> i32 {
    let request = String::from_utf8_lossy((*call).request.slice());
    let run = || Ok(serde_json::to_value(body(serde_json::from_str(&request)?)?)?);
    let outcome = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let words = formatted.or(panic.downcast_ref::<&str>().copied());
        Err(Error::broken(format!("the plugin panicked: {}", words.unwrap_or("with no message"))))
    });
    let (status, reply) = match outcome {
        Ok(Value::Null) => (0, json!({})),
        Ok(reply) => (0, reply),
        Err(error) => (error.status, json!(error)),
    };
    let sink = (*call).reply;
    (sink.write)(sink.context, abi::Bytes::of(reply.to_string().as_bytes()));
    status
}

/// Frees what `Box::into_raw` gave.
pub(crate) unsafe extern "C" fn release<T>(object: *mut c_void) {
    // The panic's message has gone to the log.
    let _ = catch_unwind(AssertUnwindSafe(|| drop(Box::from_raw(object.cast::<T>()))));
}

unsafe extern "C" fn configure<P: Plugin>(call: *const abi::Call, this: *mut *mut c_void) -> i32 {
    answer(call, |request| {
        *this = Box::into_raw(Box::new(P::new(decoded(request)?)?)).cast();
        Ok(())
    })
}

unsafe extern "C" fn describe<P: Plugin>(this: *mut c_void, call: *const abi::Call) -> i32 {
    answer(call, |_| Ok((*this.cast::<P>()).describe()))
}

unsafe extern "C" fn probe<P: Plugin>(this: *mut c_void, call: *const abi::Call) -> i32 {
    answer(call, |_| Ok(json!({"version": (*this.cast::<P>()).probe()?})))
}

/// The plugin's table, to which `attach` adds that of its kind. It lives until the process ends.
pub(crate) fn enter<P: Plugin>(
    host: *const c_void,
    attach: impl FnOnce(&mut abi::Plugin),
) -> *const c_void {
    fn lasting(text: &str) -> *const c_char {
        CString::new(text).unwrap_or_default().into_raw()
    }
    crate::host::HOST.store(host.cast_mut().cast(), Ordering::Release);
    let manifest = P::manifest();
    let settings = if manifest.settings.is_null() { json!({}) } else { manifest.settings };
    let mut plugin = Box::new(abi::Plugin {
        struct_size: std::mem::size_of::<abi::Plugin>(),
        abi_version: abi::VERSION,
        name: lasting(manifest.name),
        version: lasting(manifest.version),
        summary: lasting(manifest.summary),
        settings: lasting(&settings.to_string()),
        configure: configure::<P>,
        release: release::<P>,
        describe: describe::<P>,
        probe: probe::<P>,
        provider: None,
        harness: None,
        environment: None,
    });
    attach(&mut plugin);
    Box::into_raw(plugin).cast()
}

//! The services that wfcore lends to a plugin.

use crate::abi::{self, Bytes, Sink};
use crate::{Error, Result};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::ffi::{c_char, CString};
use std::mem::size_of;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::time::Duration;

pub(crate) static HOST: AtomicPtr<abi::Host> = AtomicPtr::new(null_mut());

fn host() -> &'static abi::Host {
    // SAFETY: the entry stored it, and it is valid until the process ends.
    unsafe { HOST.load(Ordering::Acquire).as_ref() }.expect("wfcore has not loaded this plugin")
}

/// Adds a line to the episode's evidence.
pub fn log(line: &str) {
    unsafe { (host().log)(Bytes::of(line.as_bytes())) }
}

/// Whether the run was interrupted. Long work should then stop; `destroy` must still finish.
pub fn cancelled() -> bool {
    unsafe { (host().cancelled)() != 0 }
}

/// Without the matrix's credentials, for text that goes to the agent.
pub fn masked(text: &str) -> String {
    let mut clean = Vec::new();
    unsafe { (host().mask)(Bytes::of(text.as_bytes()), Sink::appending_to(&mut clean)) };
    String::from_utf8_lossy(&clean).into_owned()
}

/// Calls a host function that writes its reply, or its error, to the sink.
pub(crate) fn checked(function: impl FnOnce(Sink) -> i32) -> Result<Vec<u8>> {
    let mut reply = Vec::new();
    let status = function(Sink::appending_to(&mut reply));
    if status == 0 {
        return Ok(reply);
    }
    let mut error: Error = serde_json::from_str(&String::from_utf8_lossy(&reply))?;
    error.status = status;
    Err(error)
}

/// A command's standard streams. They stay wfcore's.
pub struct Streams<'a> {
    pub stdin: BorrowedFd<'a>,
    pub stdout: BorrowedFd<'a>,
    pub stderr: BorrowedFd<'a>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Command {
    pub argv: Vec<String>,
    /// Added to the default variables.
    pub env: BTreeMap<String, String>,
    pub cwd: Option<String>,
    pub input: Vec<u8>,
    pub timeout: Option<Duration>,
    /// On the host: pass none of the host's variables.
    pub only_env: bool,
}

/// How a command ended. A code other than 0 is a result, not an error.
#[derive(Clone, Debug, Default)]
pub struct Finished {
    /// 128 + the signal if one ended it; 127 if it could not start.
    pub code: i32,
    pub timed_out: bool,
    /// Output passed the limit, so `out` or `err` is not complete.
    pub cut: bool,
    pub out: Vec<u8>,
    pub err: Vec<u8>,
}

impl Finished {
    pub fn ok(&self) -> bool {
        self.code == 0 && !self.timed_out
    }
}

fn c_strings(texts: impl Iterator<Item = String>) -> Result<Vec<CString>> {
    texts.map(|text| Ok(CString::new(text)?)).collect()
}

fn pointers(texts: &[CString]) -> Vec<*const c_char> {
    texts.iter().map(|text| text.as_ptr()).chain([null()]).collect()
}

impl Command {
    pub fn new<Word: Into<String>>(argv: impl IntoIterator<Item = Word>) -> Self {
        Command { argv: argv.into_iter().map(Into::into).collect(), ..Default::default() }
    }

    /// Runs it on the host, and collects its output.
    pub fn run(&self) -> Result<Finished> {
        self.run_by(None, |command, exit, error| unsafe { (host().run)(command, exit, error) })
    }

    /// Runs it on the host, connected to `streams`.
    pub fn run_on(&self, streams: &Streams) -> Result<Finished> {
        let streams = [streams.stdin, streams.stdout, streams.stderr].map(|fd| fd.as_raw_fd());
        self.run_by(Some(&streams), |command, exit, error| unsafe {
            (host().run)(command, exit, error)
        })
    }

    pub(crate) fn run_by(
        &self,
        streams: Option<&[i32; 3]>,
        runner: impl FnOnce(&abi::Command, &mut abi::Exit, Sink) -> i32,
    ) -> Result<Finished> {
        let words = c_strings(self.argv.iter().cloned())?;
        let variables = c_strings(self.env.iter().map(|(name, value)| format!("{name}={value}")))?;
        let cwd = self.cwd.clone().map(CString::new).transpose()?;
        let (argv, env) = (pointers(&words), pointers(&variables));
        let (mut out, mut err) = (Vec::new(), Vec::new());
        let command = abi::Command {
            struct_size: size_of::<abi::Command>(),
            argv: argv.as_ptr(),
            env: env.as_ptr(),
            cwd: cwd.as_ref().map_or(null(), |cwd| cwd.as_ptr()),
            input: Bytes::of(&self.input),
            out: Sink::appending_to(&mut out),
            err: Sink::appending_to(&mut err),
            streams: streams.map_or(null(), |streams| streams),
            timeout_ms: self.timeout.map_or(Ok(0), |limit| limit.as_millis().max(1).try_into())?,
            only_env: self.only_env.into(),
        };
        let mut exit = abi::Exit { struct_size: size_of::<abi::Exit>(), ..Default::default() };
        checked(|error| runner(&command, &mut exit, error))?;
        Ok(Finished {
            code: exit.code,
            timed_out: exit.timed_out != 0,
            cut: exit.cut != 0,
            out,
            err,
        })
    }
}

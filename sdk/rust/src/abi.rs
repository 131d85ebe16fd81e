//! The C types of `abi.h`, as far as this crate uses them. The host's structs may be longer.

use std::ffi::{c_char, c_int, c_void};

pub const VERSION: u32 = 1;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Bytes {
    data: *const u8,
    size: usize,
}

impl Bytes {
    pub fn of(bytes: &[u8]) -> Self {
        Bytes { data: bytes.as_ptr(), size: bytes.len() }
    }

    /// # Safety
    /// The bytes must live as long as the result.
    pub unsafe fn slice<'a>(self) -> &'a [u8] {
        if self.size == 0 {
            return &[];
        }
        std::slice::from_raw_parts(self.data, self.size)
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Sink {
    pub context: *mut c_void,
    pub write: unsafe extern "C" fn(*mut c_void, Bytes),
}

impl Sink {
    /// `buffer` must be left alone while the sink is in use.
    pub fn appending_to(buffer: &mut Vec<u8>) -> Self {
        unsafe extern "C" fn append(context: *mut c_void, bytes: Bytes) {
            (*context.cast::<Vec<u8>>()).extend_from_slice(bytes.slice());
        }
        Sink { context: (buffer as *mut Vec<u8>).cast(), write: append }
    }
}

#[repr(C)]
pub struct Command {
    pub struct_size: usize,
    pub argv: *const *const c_char,
    pub env: *const *const c_char,
    pub cwd: *const c_char,
    pub input: Bytes,
    pub out: Sink,
    pub err: Sink,
    pub streams: *const [c_int; 3],
    pub timeout_ms: i64,
    pub only_env: i32,
}

#[repr(C)]
#[derive(Default)]
pub struct Exit {
    pub struct_size: usize,
    pub code: i32,
    pub timed_out: i32,
    pub cut: i32,
}

type Path = *const c_char;

#[repr(C)]
pub struct Sandbox {
    pub struct_size: usize,
    pub context: *mut c_void,
    pub exec: unsafe extern "C" fn(*const Sandbox, *const Command, *mut Exit, Sink) -> i32,
    pub put: unsafe extern "C" fn(*const Sandbox, Path, Bytes, u32, Sink) -> i32,
    pub get: unsafe extern "C" fn(*const Sandbox, Path, Sink, Sink) -> i32,
    pub put_folder: unsafe extern "C" fn(*const Sandbox, Path, Path, c_int, Sink) -> i32,
    pub get_folder: unsafe extern "C" fn(*const Sandbox, Path, Path, Sink) -> i32,
}

#[repr(C)]
pub struct Host {
    pub struct_size: usize,
    pub abi_version: u32,
    pub log: unsafe extern "C" fn(Bytes),
    pub cancelled: unsafe extern "C" fn() -> c_int,
    pub run: unsafe extern "C" fn(*const Command, *mut Exit, Sink) -> i32,
    pub read_json: *const c_void,
    pub mask: unsafe extern "C" fn(Bytes, Sink),
}

#[repr(C)]
pub struct Client {
    pub struct_size: usize,
    pub context: *mut c_void,
    pub send: unsafe extern "C" fn(*const Client, Bytes, Sink) -> i32,
}

#[repr(C)]
pub struct Call {
    pub struct_size: usize,
    pub request: Bytes,
    pub reply: Sink,
    pub streams: *const [c_int; 3],
    pub sandbox: *const Sandbox,
    pub client: *const Client,
}

pub type Method = unsafe extern "C" fn(*mut c_void, *const Call) -> i32;

#[repr(C)]
pub struct ProviderApi {
    pub struct_size: usize,
    pub create: Method,
    pub exec: Method,
    pub destroy: Method,
    pub list: Method,
    pub stop: Method,
    pub start: Method,
    pub diagnostics: Method,
    pub route: Method,
    pub upload: Method,
    pub expose: Method,
}

#[repr(C)]
pub struct HarnessApi {
    pub struct_size: usize,
    pub launch: Method,
    pub phrase: Method,
    pub judge_exit: Method,
}

#[repr(C)]
pub struct EnvironmentApi {
    pub struct_size: usize,
    pub catalog: Method,
    pub open: unsafe extern "C" fn(*mut c_void, *const Call, *mut *mut c_void) -> i32,
    pub call: Method,
    pub verify: Method,
    pub close: unsafe extern "C" fn(*mut c_void),
}

#[repr(C)]
pub struct Plugin {
    pub struct_size: usize,
    pub abi_version: u32,
    pub name: *const c_char,
    pub version: *const c_char,
    pub summary: *const c_char,
    pub settings: *const c_char,
    pub configure: unsafe extern "C" fn(*const Call, *mut *mut c_void) -> i32,
    pub release: unsafe extern "C" fn(*mut c_void),
    pub describe: Method,
    pub probe: Method,
    pub provider: Option<&'static ProviderApi>,
    pub harness: Option<&'static HarnessApi>,
    pub environment: Option<&'static EnvironmentApi>,
}

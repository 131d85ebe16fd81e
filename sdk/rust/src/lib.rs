//! Write a provider, a harness or an environment for wfcore, as a `cdylib`.
//!
//! Implement [`Plugin`] and one of [`Provider`], [`Harness`] and [`Environment`], and name the type
//! in [`export!`]. `abi.h` is the specification. A panic is caught, and counts as [`Error::broken`].

mod abi;
mod environment;
mod error;
mod harness;
mod host;
mod plugin;
mod provider;

pub use environment::*;
pub use error::*;
pub use harness::*;
pub use host::{cancelled, log, masked, Command, Finished, Streams};
pub use plugin::*;
pub use provider::*;
pub use serde_json::{self, json, Value};

/// Exports a plugin, once in a library: `wfcore::export!(provider, Acme);`
#[macro_export]
macro_rules! export {
    ($kind:ident, $plugin:ty) => {
        /// # Safety
        /// `host` is wfcore's table of services.
        #[no_mangle]
        pub unsafe extern "C" fn wf_plugin_entry(
            host: *const ::std::ffi::c_void,
        ) -> *const ::std::ffi::c_void {
            unsafe { $crate::entry::$kind::<$plugin>(host) }
        }
    };
}

#[doc(hidden)]
pub mod entry {
    pub use crate::environment::exported::environment;
    pub use crate::harness::exported::harness;
    pub use crate::provider::exported::provider;
}

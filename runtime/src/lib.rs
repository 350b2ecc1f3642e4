//! What rules that rowmatch has compiled need at run time. It has no compiler in it.
//!
//! A module that `rowmatch::aot::Build` generates depends on this crate, and uses the types below. The
//! rest is for generated code alone.

/// The linker's name for a helper. It has the version in it, so that an object file links only
/// with the library that it was made for.
macro_rules! symbol {
    ($name:ident) => {
        concat!(
            "rowmatch_rt_",
            env!("CARGO_PKG_VERSION_MAJOR"),
            "_",
            env!("CARGO_PKG_VERSION_MINOR"),
            "_",
            env!("CARGO_PKG_VERSION_PATCH"),
            "_",
            stringify!($name)
        )
    };
}

#[doc(hidden)]
pub mod call;
mod error;
#[doc(hidden)]
pub mod helper;
#[doc(hidden)]
pub mod log;
mod macros;
#[doc(hidden)]
pub mod object;
#[doc(hidden)]
pub mod raw;
mod rules;
mod workspace;

pub use chrono;
pub use error::Error;
pub use rowmatch_ir::{Decimal, ErrorKind, Moment};
#[doc(hidden)]
pub use {error::PLACE_UNIT, error::STEP_UNIT, rules::Rules, workspace::Workspace};

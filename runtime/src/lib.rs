//! What rules that rowmatch has compiled need at run time. It has no compiler in it.
//!
//! A module that `rowmatch::aot::Build` generates depends on this crate, and uses the types below. The
//! rest is for generated code alone.

#[doc(hidden)]
pub mod call;
mod error;
#[doc(hidden)]
pub mod helper;
mod macros;
#[doc(hidden)]
pub mod object;
#[doc(hidden)]
pub mod raw;
mod workspace;

pub use chrono;
pub use error::{Error, ErrorKind};
pub use rowmatch_ir::{Decimal, Moment};
#[doc(hidden)]
pub use workspace::Workspace;

//! Values as text and JSON, and the files that hold them.

pub(crate) mod builder;
pub(crate) mod convert;
pub mod csv;
pub mod guess;
pub mod json;
pub(crate) mod limits;
mod members;
pub mod names;
mod notation;
mod number;
pub(crate) mod outline;
pub mod source;
pub mod text;
mod time;
mod word;

#[cfg(feature = "arrow")]
pub mod arrow;
#[cfg(feature = "stream")]
pub(crate) mod events;
#[cfg(any(feature = "parquet", feature = "xlsx"))]
pub(crate) mod panics;
#[cfg(feature = "parquet")]
pub(crate) mod parquet;

pub use notation::{Notation, Origin, Rows};
pub use number::exact_long;
pub(crate) use time::day_alone;

//! Values in Apache Arrow arrays.

mod join;
mod lookup;
#[cfg(feature = "parquet")]
mod parquet;
mod read;
mod reader;
mod write;

pub use join::{ArrowJoin, JoinError, JoinOptions, Joined};
pub(crate) use lookup::{Lookup, row_numbers};
#[cfg(feature = "parquet")]
pub(crate) use parquet::parquet_metadata;
pub use read::{check_range, converted, has_range, kind_of, values};
pub use reader::ArrowReader;
pub use write::array;

//! Values in Apache Arrow arrays.

mod builder;
mod check;
mod decimals;
mod lookup;
mod read;
mod reader;
mod write;

pub(crate) use builder::ArrayBuilder;
pub(crate) use check::check_foreign;
pub use decimals::Scale;
#[cfg(feature = "stream")]
pub(crate) use lookup::Lookup;
pub(crate) use lookup::{Lookups, ids, row_numbers};
pub use read::{check_range, converted, has_range, kind_of, kind_of_field, values};
pub use reader::ArrowReader;
pub(crate) use write::with_views;
pub use write::{array, array_with, batch};

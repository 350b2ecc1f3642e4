//! Values in Apache Arrow arrays.

mod check;
mod lookup;
mod read;
mod reader;
mod write;

pub use check::check_foreign;
pub(crate) use lookup::{Lookup, ids, row_numbers};
pub use read::{check_range, converted, has_range, kind_of, kind_of_field, values};
pub use reader::ArrowReader;
pub use write::{Scale, array, array_with, batch};

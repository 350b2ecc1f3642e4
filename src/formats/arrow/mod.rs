//! Values in Apache Arrow arrays.

mod lookup;
mod read;
mod reader;
mod write;

pub(crate) use lookup::{Lookup, row_numbers};
pub use read::{check_range, converted, has_range, kind_of, kind_of_field, values};
pub use reader::ArrowReader;
pub use write::array;

//! Values in Apache Arrow arrays.

mod read;
mod write;

pub use read::{convert, kind_of, values};
pub use write::array;

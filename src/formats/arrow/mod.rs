//! Values in Apache Arrow arrays.

mod read;
mod reader;
mod write;

pub use read::{convert, kind_of, values};
pub use reader::ArrowReader;
pub use write::array;

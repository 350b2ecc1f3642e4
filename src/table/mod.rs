//! Loading tables: first the [`Sheet`] of raw cells that a file holds, then their types.

mod delimited;
mod dictionary;
#[cfg(feature = "cli")]
mod preview;
mod sheet;
mod totals;
mod typed;

#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "xlsx")]
mod workbook;

pub use dictionary::{ColumnBuilder, keep_rows};
#[cfg(feature = "cli")]
pub use preview::Preview;
pub use sheet::Sheet;
pub use typed::read_column;
#[cfg(feature = "cli")]
pub use workbook::{BLANK_ROW, read_lines};

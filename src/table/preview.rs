//! The first rows of each sheet of a file, before anything is known of its header.

use super::delimited;
use crate::formats::Notation;
use crate::formats::source::Content;

/// The top of one sheet.
pub struct Preview {
    /// The name of the worksheet, if the file is a workbook.
    pub name: Option<String>,
    /// The rows that are not empty, each with its number as a spreadsheet shows it.
    pub rows: Vec<(u32, Vec<String>)>,
}

impl Preview {
    /// One for the sheet that `notation` names, or else for each that is visible and not empty.
    pub fn all(content: Content, notation: &Notation) -> Result<Vec<Preview>, String> {
        let unpacked = content.unpack(notation);
        match unpacked.map_err(|error| format!("cannot read the table: {error}"))? {
            (None, bytes) => {
                Ok(vec![Preview { name: None, rows: delimited::top(&bytes, notation) }])
            }
            #[cfg(feature = "xlsx")]
            (Some(crate::formats::source::Format::Xlsx), bytes) => {
                super::workbook::previews(&bytes, notation)
            }
            _ => Ok(vec![Preview { name: None, rows: Vec::new() }]),
        }
    }
}

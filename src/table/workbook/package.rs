//! Opening a workbook, which is a zip file of XML parts.

use std::fmt::Display;
use std::io::{self, Cursor};

use calamine::{Reader, Xlsx};
use zip::ZipArchive;

use crate::formats::limits;

pub struct Workbook<'a> {
    pub parts: Xlsx<Cursor<&'a [u8]>>,
    /// Whether the program that wrote it leaves it to a spreadsheet to compute the formulas.
    pub is_uncomputed: bool,
    /// How many bytes its cells may take in memory.
    pub room: u64,
}

impl<'a> Workbook<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Workbook<'a>, String> {
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        // The zip reader holds each part to the size that it declares.
        let mut unpacked = 0u64;
        for part in 0..archive.len() {
            unpacked = unpacked.saturating_add(archive.by_index_raw(part).map_err(damaged)?.size());
        }
        limits::check_unpacked(bytes.len(), unpacked, "save it as CSV").map_err(damaged)?;
        let settings = archive.by_name("xl/workbook.xml").map(io::read_to_string);
        let settings = settings.ok().and_then(Result::ok).unwrap_or_default();
        let is_on = |value: &&str| settings.contains(&format!("fullCalcOnLoad=\"{value}\""));
        Ok(Workbook {
            parts: Xlsx::new(Cursor::new(bytes)).map_err(damaged)?,
            is_uncomputed: ["1", "true"].iter().any(is_on),
            room: limits::unpacked_limit(bytes.len()),
        })
    }
}

pub fn damaged(error: impl Display) -> String {
    format!("cannot read the workbook: {error}")
}

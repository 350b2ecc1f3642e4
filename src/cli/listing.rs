//! How `analyze` and `diff` print their findings.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Stop, json_line, print_verdict, spare};
use crate::analyze::{Analysis, Tally};
use crate::draft_file::DraftFile;

#[derive(clap::Args)]
pub struct Listing {
    /// Print every finding as a line of JSON
    #[arg(long)]
    json: bool,
    /// List every finding in full, however many there are
    #[arg(long)]
    all: bool,
    /// Also write the report as one page, with charts, that needs no other file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Listing {
    /// Writes the page if one is wanted, unless it would replace one of the files that were `read`.
    pub fn write_page(
        &self,
        read: impl Iterator<Item: AsRef<Path>>,
        page: impl FnOnce() -> String,
    ) -> Result<(), Stop> {
        let Some(path) = &self.html else { return Ok(()) };
        spare(path, read)?;
        Ok(DraftFile::complete_all(&[DraftFile::holding(path, page().as_bytes())?])?)
    }

    pub fn print(&self, analysis: &Analysis, tally: Option<&Tally>) -> Result<(), Stop> {
        #[derive(Serialize)]
        #[serde(tag = "kind", rename = "events")]
        struct Counted<'t, T> {
            rows: [i64; 0],
            example: (),
            #[serde(flatten)]
            tally: &'t T,
        }

        let text = |it: &dyn Display| if self.all { format!("{it:#}") } else { it.to_string() };
        let report = match self.json {
            true => {
                let counted =
                    tally.map(|tally| json_line(&Counted { rows: [], example: (), tally }));
                let usage = analysis.usage.as_ref();
                let usage = usage.map(|tally| json_line(&Counted { rows: [], example: (), tally }));
                analysis.findings.iter().map(json_line).chain(counted).chain(usage).collect()
            }
            false => {
                text(analysis) + &tally.map(|it| format!("\n{}", text(it))).unwrap_or_default()
            }
        };
        let is_unchanged = tally.is_none_or(|tally| tally.changed == 0 && tally.failed == 0);
        print_verdict(report, analysis.is_success() && is_unchanged)
    }
}

//! Where the output of a run goes, and what it holds.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use chrono::{DateTime, Utc};

use super::destination::Place;
use crate::formats::source::Format;

/// Where the output goes.
pub struct Output<'w> {
    pub(super) place: Place,
    pub(super) writer: Option<Box<dyn Write + Send + 'w>>,
}

impl<'w> Output<'w> {
    /// A file, by default in the format of its extension, which may end in `.gz` or `.zst`.
    pub fn path(path: impl Into<PathBuf>) -> Output<'w> {
        Output { place: Place::File(path.into()), writer: None }
    }

    /// A file in this folder for each port of a filter or output of a flow, by default in the
    /// format of the events.
    pub fn folder(path: impl Into<PathBuf>) -> Output<'w> {
        Output { place: Place::Folder(path.into()), writer: None }
    }

    /// A writer, which by default gets JSON Lines. Arrow is written in its streaming format.
    pub fn writer(writer: impl Write + Send + 'w) -> Output<'w> {
        Output { place: Place::Writer, writer: Some(Box::new(writer)) }
    }

    /// Standard output. That is like a writer, but a terminal by default gets aligned columns.
    pub fn stdout() -> Output<'w> {
        Output { place: Place::Stdout, writer: None }
    }
}

/// How a run works. Each field is the option of `rowmatch run` that has its name, and has the same
/// default.
#[derive(Clone, Debug)]
pub struct Options {
    /// The format of the output, if it is not the default of the [`Output`].
    pub to: Option<Format>,
    /// Writes aligned columns for people to read, in place of any format. This is `--to table`.
    pub aligned: bool,
    /// What is written for each event, if that is not left to the model and the format.
    pub emit: Option<Emit>,
    /// The columns to write, if not all.
    pub select: Vec<String>,
    /// The events to write, if not all.
    pub only: Option<Only>,
    /// In CSV and TSV, puts no apostrophe before text that a spreadsheet would run as a formula.
    pub exact: bool,
    /// In Parquet and Arrow, the digits after the point of decimals that are computed or read from
    /// text. It is at most 38.
    pub decimal_scale: u8,
    /// The file that keeps the events that fail, as they came.
    pub rejects: Option<PathBuf>,
    /// Stops at the first event that fails. No file of results is then written.
    pub fail_fast: bool,
    /// How many threads work, of which the caller's is one. The default is one for each core.
    pub threads: Option<NonZeroUsize>,
    /// The time that rules see as "now", in place of the system's.
    pub as_of: Option<DateTime<Utc>>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            to: None,
            aligned: false,
            emit: None,
            select: Vec::new(),
            only: None,
            exact: false,
            decimal_scale: 18,
            rejects: None,
            fail_fast: false,
            threads: None,
            as_of: None,
        }
    }
}

/// What is written for each event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Emit {
    /// A JSON array of its results
    Rows,
    /// A JSON array of the numbers of its rows, ports or outputs, or of the ids of its rules
    Ids,
    /// A line per result, with the event's columns
    Flat,
    /// The event as it came, in the format of the input
    Events,
}

/// Which events are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Only {
    /// Those that match a row, fire a rule, take a port or reach an output
    Matched,
    /// The others
    Unmatched,
}

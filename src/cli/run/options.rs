//! The options that shape the output.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::stream::{self, Emit, Format, Only, Options, Output};

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Writing {
    /// Write to this file, in the format of its extension [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write a file for each port of a filter or output of a flow, by default in the input's format
    #[arg(long, value_name = "DIR", conflicts_with_all = ["output", "emit", "only"])]
    out_dir: Option<PathBuf>,
    /// The format of the output [default: a table on a terminal, and otherwise jsonl]
    #[arg(long, value_name = "FORMAT", aliases = ["format", "output-format"])]
    to: Option<To>,
    /// What to write for each event [default: rows in jsonl, and flat in other formats and for filters and flows]
    #[arg(long, value_name = "WHAT")]
    emit: Option<Emit>,
    /// Write only these columns of the event or the result, or paths into them; also `row`, `rule`,
    /// `STEP.row`, `STEP.rule`, `event_number`, `model_version`, `model_hash` and `trail`
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    select: Vec<String>,
    /// Add the columns `trail`, with the rows of every table behind an answer, and `model_hash`
    #[arg(long, conflicts_with = "select")]
    trail: bool,
    /// Write only these events
    #[arg(long, value_name = "WHICH")]
    only: Option<Only>,
    /// In CSV and TSV, put no apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    exact: bool,
    /// In Parquet and Arrow, the digits after the point of decimals that are computed or read from text
    #[arg(long, value_name = "N", default_value_t = Options::default().decimal_scale, value_parser = clap::value_parser!(u8).range(..=38))]
    decimal_scale: u8,
}

/// A value of `--to`.
#[derive(Clone, Copy, PartialEq)]
enum To {
    Format(Format),
    Table,
}

impl ValueEnum for To {
    fn value_variants<'a>() -> &'a [To] {
        &[
            To::Format(Format::Json),
            To::Format(Format::Csv),
            To::Format(Format::Tsv),
            To::Format(Format::Parquet),
            To::Format(Format::Arrow),
            To::Format(Format::Xlsx),
            To::Table,
        ]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            To::Format(Format::Xlsx) => Some("xlsx".into()),
            To::Format(format) => format.to_possible_value(),
            To::Table => Some("table".into()),
        }
    }
}

impl Writing {
    pub fn output(&self) -> Output<'static> {
        match (&self.out_dir, self.output.as_deref().filter(|&path| path != Path::new("-"))) {
            (Some(folder), _) => Output::folder(folder),
            (_, Some(path)) => Output::path(path),
            _ => Output::stdout(),
        }
    }

    pub fn has_trail(&self) -> Result<bool, &'static str> {
        match self.emit {
            Some(Emit::Ids | Emit::Events) if self.trail => {
                Err("--trail needs --emit rows or --emit flat")
            }
            _ => Ok(self.trail || stream::has_trail(&self.select)),
        }
    }

    pub fn options(&self) -> Options {
        Options {
            to: if let Some(To::Format(format)) = self.to { Some(format) } else { None },
            aligned: self.to == Some(To::Table),
            emit: self.emit,
            select: self.select.clone(),
            only: self.only,
            exact: self.exact,
            decimal_scale: self.decimal_scale,
            ..Options::default()
        }
    }
}

//! Options that several commands share.

use bumpalo::Bump;
use chrono::{DateTime, Utc};
use chrono_tz::Tz;
use clap::ValueEnum;
use clap::builder::PossibleValue;
use rowmatch_ir::{Kind, Value};

use crate::check::Dialect;
use crate::formats::source::Format;
use crate::formats::{Notation, Origin, text};
use crate::matcher::Engine;
use crate::model;

/// How the events are written.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// The format of the events [default: by their extension or content]
    #[arg(long, value_name = "FORMAT", alias = "input-format")]
    pub from: Option<Format>,
    /// The character between cells, or `tab` [default: by the header]
    #[arg(long, value_name = "CHARACTER")]
    delimiter: Option<String>,
    /// The decimal mark, `.` or `,`
    #[arg(long, value_name = "MARK")]
    decimal: Option<String>,
    /// How dates are spelt, such as %d/%m/%Y
    #[arg(long, value_name = "PATTERN")]
    date_format: Option<String>,
    /// The encoding of text that is not UTF-8, such as windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

impl Reading {
    /// The settings that were given, by the names that a model has for them.
    pub fn settings(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let all = [
            ("delimiter", &self.delimiter),
            ("decimal", &self.decimal),
            ("date_format", &self.date_format),
            ("encoding", &self.encoding),
        ];
        all.into_iter().filter_map(|(setting, value)| Some((setting, value.as_deref()?)))
    }

    pub fn notation(&self, timezone: Tz) -> Result<Notation, String> {
        let mut notation = Notation { timezone, origin: Origin::Command, ..Notation::default() };
        for (setting, value) in self.settings() {
            let outcome = notation.set(setting, value);
            outcome.map_err(|why| format!("{}: {why}", notation.spell(setting, value)))?;
        }
        Ok(notation)
    }
}

/// What rules see as the present.
#[derive(clap::Args)]
pub struct Clock {
    /// The time that rules see as now, such as 2025-03-01T12:00Z [default: the system's]
    #[arg(long, value_name = "TIME")]
    as_of: Option<String>,
}

impl Clock {
    pub fn as_of(&self, timezone: Tz) -> Result<Option<DateTime<Utc>>, String> {
        let Some(as_of) = &self.as_of else { return Ok(None) };
        let notation = Notation { timezone, origin: Origin::Command, ..Notation::default() };
        match text::read(as_of, &Kind::Instant.into(), &notation, &Bump::new()) {
            Ok(Value::Instant(moment)) => Ok(moment.to_utc()),
            other => Err(format!("--as-of: {}", other.err().unwrap_or_default())),
        }
    }
}

pub fn timezone(name: &str) -> Result<Tz, String> {
    model::parse_timezone(name).map_err(|problem| problem.help.unwrap_or(problem.message))
}

impl ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Format] {
        &[Format::Json, Format::Csv, Format::Tsv, Format::Parquet, Format::Arrow]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Format::Json => PossibleValue::new("jsonl").aliases(["json", "ndjson"]),
            Format::Csv => PossibleValue::new("csv"),
            Format::Tsv => PossibleValue::new("tsv"),
            Format::Parquet => PossibleValue::new("parquet"),
            Format::Arrow => PossibleValue::new("arrow"),
            Format::Xlsx => return None,
        })
    }
}

impl ValueEnum for Engine {
    fn value_variants<'a>() -> &'a [Engine] {
        &[Engine::Interpreter, Engine::Scan, Engine::Compiled]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(match self {
            Engine::Interpreter => "interpreter",
            Engine::Scan => "scan",
            Engine::Compiled => "compiled",
            _ => return None,
        }))
    }
}

impl ValueEnum for Dialect {
    fn value_variants<'a>() -> &'a [Dialect] {
        &Dialect::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.name().into())
    }
}

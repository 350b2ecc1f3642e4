//! Rules that are given as options in place of a model file.

use std::path::{Path, PathBuf};

use chrono_tz::Tz;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use rowmatch_ir::Hit;

use super::options::{self, Reading};
use super::{Stop, show};
use crate::check::Dialect;
use crate::formats::Notation;
use crate::formats::events::{Events, Request};
use crate::model::{BlankRows, Draft, FilterDraft, HITS, Model};

#[derive(clap::Args)]
#[command(next_help_heading = "Without a model")]
pub struct Inline {
    /// The table: CSV, TSV, xlsx or Parquet
    #[arg(long, value_name = "FILE", requires = "when", group = "rules")]
    pub table: Option<PathBuf>,
    /// The SpEL condition under which a row matches, such as '#age > #ROW.MinAge'
    #[arg(long, value_name = "CONDITION", requires = "table", allow_hyphen_values = true)]
    when: Option<String>,
    /// Which matches count [default: all]
    #[arg(long, value_name = "POLICY", requires = "table", value_parser = one_of(&HITS))]
    pub hit: Option<Hit>,
    /// The worksheet that holds the table [default: the one with its columns]
    #[arg(long, value_name = "NAME", requires = "table")]
    sheet: Option<String>,
    /// What to do with the rows that a workbook hides
    #[arg(long, value_name = "RULE", requires = "table", value_parser = ["keep", "skip"])]
    hidden_rows: Option<String>,
    /// What to do with the rows that a workbook strikes through
    #[arg(long, value_name = "RULE", requires = "table", value_parser = ["keep", "skip"])]
    struck_rows: Option<String>,
    /// What to do with blank rows that would match
    #[arg(long, value_name = "RULE", requires = "table", value_parser = one_of(&BlankRows::CHOICES))]
    blank_rows: Option<BlankRows>,
    /// A StreamBase predicate that events must pass, such as 'quantity >= 10000'; repeat it for more ports
    #[arg(long = "where", value_name = "PREDICATE", allow_hyphen_values = true, group = "rules")]
    predicates: Vec<String>,
    /// Add a last port for the events that pass no predicate
    #[arg(long, requires = "predicates")]
    non_matching: bool,
    /// The language of the predicates [default: streambase]
    #[arg(long, requires = "predicates")]
    dialect: Option<Dialect>,
    /// The zone of times that have no offset [default: UTC]
    #[arg(long, value_name = "ZONE", requires = "rules", value_parser = options::timezone)]
    timezone: Option<Tz>,
}

fn one_of<T: Copy + Send + Sync>(
    choices: &'static [(&str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|&(word, _)| word)).try_map(|chosen| {
        choices
            .iter()
            .find(|(word, _)| *word == chosen)
            .map(|&(_, meaning)| meaning)
            .ok_or("unknown")
    })
}

/// Rules whose types are still to be settled.
pub enum Drafted {
    Table(Box<Draft>),
    Filter(FilterDraft),
}

impl Drafted {
    /// The model with the types as they stand. Its warnings are shown.
    pub fn model(&self) -> Result<Model, Stop> {
        let model = match self {
            Drafted::Table(draft) => draft.model()?,
            Drafted::Filter(draft) => draft.model()?,
        };
        show(model.warnings());
        Ok(model)
    }
}

impl Inline {
    pub fn has_rules(&self) -> bool {
        self.table.is_some() || !self.predicates.is_empty()
    }

    /// The rules, if there are any. The options for reading events apply to a table too.
    pub fn draft(&self, reading: &Reading) -> Result<Option<Drafted>, Stop> {
        if !self.predicates.is_empty() {
            let (dialect, timezone) =
                (self.dialect.unwrap_or(Dialect::StreamBase), self.timezone.unwrap_or_default());
            let draft = FilterDraft::new(&self.predicates, self.non_matching, dialect, timezone)?;
            return Ok(Some(Drafted::Filter(draft)));
        }
        let (Some(table), Some(when)) = (&self.table, &self.when) else { return Ok(None) };
        let mut draft = Draft::new(table, when, &self.table_notation(reading)?)?;
        (draft.hit, draft.blank_rows) = (self.hit.unwrap_or_default(), self.blank_rows);
        Ok(Some(Drafted::Table(draft.into())))
    }

    /// Opens the events, and lets the first of them settle the types of `draft`.
    pub fn open(
        &self,
        draft: &mut Drafted,
        path: Option<&Path>,
        reading: &Reading,
        keep_others: bool,
    ) -> Result<Events, Stop> {
        let input = match draft {
            Drafted::Table(draft) => draft.input().to_vec(),
            Drafted::Filter(draft) => draft.input().to_vec(),
        };
        let notation = &self.notation(reading)?;
        let wanted: &Vec<&str> = &input.iter().map(|field| field.name.as_str()).collect();
        let mut events =
            Events::open(Request { path, format: reading.from, notation, wanted, keep_others })?;
        let sample = events.guess(wanted, notation)?;
        match draft {
            Drafted::Table(draft) => draft.fit(&sample),
            Drafted::Filter(draft) => draft.fit(&sample),
        }
        Ok(events)
    }

    /// How the table is read, by the names that a model has for these settings.
    pub fn settings<'a>(
        &'a self,
        reading: &'a Reading,
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        let others = reading.settings().map(|(setting, value)| (setting as &str, value));
        let own = [
            ("sheet", &self.sheet),
            ("hidden_rows", &self.hidden_rows),
            ("struck_rows", &self.struck_rows),
        ];
        own.into_iter().filter_map(|(key, value)| Some((key, value.as_deref()?))).chain(others)
    }

    /// How the table is read.
    pub fn table_notation(&self, reading: &Reading) -> Result<Notation, String> {
        let mut notation = self.notation(reading)?;
        self.settings(reading).try_for_each(|(setting, value)| notation.set(setting, value))?;
        Ok(notation)
    }

    /// How events are read.
    pub fn notation(&self, reading: &Reading) -> Result<Notation, String> {
        reading.notation(self.timezone.unwrap_or_default())
    }
}

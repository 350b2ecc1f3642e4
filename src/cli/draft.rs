//! Rules that are given as options in place of a model file.

use std::path::{Path, PathBuf};

use chrono_tz::Tz;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::Stop;
use super::options::{self, Reading};
use crate::Hit;
use crate::formats::Notation;
use crate::formats::events::{Events, Request};
use crate::model::{BlankRows, Draft, HITS};

#[derive(clap::Args)]
#[command(next_help_heading = "Without a model")]
pub struct Inline {
    /// The table: CSV, TSV, xlsx or Parquet
    #[arg(long, value_name = "FILE", requires = "when")]
    pub table: Option<PathBuf>,
    /// The SpEL condition under which a row matches, such as '#age > #ROW.MinAge'
    #[arg(long, value_name = "CONDITION", requires = "table", allow_hyphen_values = true)]
    when: Option<String>,
    /// Which matches count [default: all]
    #[arg(long, value_name = "POLICY", requires = "table", value_parser = one_of(&HITS))]
    hit: Option<Hit>,
    /// The worksheet that holds the table [default: the one with its columns]
    #[arg(long, value_name = "NAME", requires = "table")]
    sheet: Option<String>,
    /// What to do with blank rows that would match
    #[arg(long, value_name = "RULE", requires = "table", value_parser = one_of(&BlankRows::CHOICES))]
    blank_rows: Option<BlankRows>,
    /// The zone of times that have no offset [default: UTC]
    #[arg(long, value_name = "ZONE", requires = "table", value_parser = options::timezone)]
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

impl Inline {
    /// Reads the table, if there is one. The options for reading events apply to it too.
    pub fn draft(&self, reading: &Reading) -> Result<Option<Draft>, Stop> {
        let (Some(table), Some(when)) = (&self.table, &self.when) else { return Ok(None) };
        let notation = Notation { sheet: self.sheet.clone(), ..self.notation(reading)? };
        let mut draft = Draft::new(table, when, &notation)?;
        (draft.hit, draft.blank_rows) = (self.hit.unwrap_or_default(), self.blank_rows);
        Ok(Some(draft))
    }

    /// Opens the events, and lets the first of them settle the types of `draft`.
    pub fn open(
        &self,
        draft: &mut Draft,
        path: Option<&Path>,
        reading: &Reading,
        keep_others: bool,
    ) -> Result<Events, Stop> {
        let (input, notation) = (draft.input().to_vec(), &self.notation(reading)?);
        let wanted: &Vec<&str> = &input.iter().map(|field| field.name.as_str()).collect();
        let mut events =
            Events::open(Request { path, format: reading.from, notation, wanted, keep_others })?;
        draft.fit(&events.guess(wanted, notation)?);
        Ok(events)
    }

    /// How the table is read, by the names that a model has for these settings.
    pub fn settings<'a>(
        &'a self,
        reading: &'a Reading,
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        let others = reading.settings().map(|(setting, value)| (setting as &str, value));
        self.sheet.as_deref().map(|name| ("sheet", name)).into_iter().chain(others)
    }

    fn notation(&self, reading: &Reading) -> Result<Notation, String> {
        reading.notation(self.timezone.unwrap_or_default())
    }
}

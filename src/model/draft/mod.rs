//! A match table without a model file: types are worked out from the table, the events and the
//! way in which the condition uses them.

mod candidates;
mod filter;
mod rules;
mod uses;

use std::fmt::Write;
use std::path::{Path, PathBuf};

pub use filter::FilterDraft;
use rowmatch_ir::graph::TableKind;
use rowmatch_ir::{Field, Hit, Kind, Program};
pub use rules::{RulesDraft, RulesSource};

use super::blank::BlankRows;
use super::match_table::{self, HITS, Loader};
use super::{Declarations, Model, Sources, heading};
use crate::check::{self, Inference};
use crate::diagnostic::{Report, Severity};
use crate::formats::events::Sample;
use crate::formats::guess::are_related;
use crate::formats::source::Content;
use crate::formats::{Notation, names};
use crate::model::ModelTable;
use crate::table::Sheet;

/// What messages call the condition.
const ORIGIN: &str = "--when";

pub struct Draft {
    path: PathBuf,
    sheet: Sheet,
    condition: String,
    /// The columns, with the kinds that are taken for now.
    columns: Vec<Field>,
    /// For each column, the kinds that it could have.
    candidates: Vec<Vec<Kind>>,
    inference: Inference,
    report: Report,
    pub hit: Hit,
    pub blank_rows: Option<BlankRows>,
}

impl Draft {
    /// Reads the table, and infers what it can without events.
    pub fn new(path: &Path, condition: &str, notation: &Notation) -> Result<Draft, Report> {
        let uses =
            uses::of(condition).map_err(|error| Report::of_text(ORIGIN, condition, [error]))?;
        let wanted: Vec<&str> = uses.iter().map(|usage| usage.name.as_str()).collect();
        let mut report = Report::default();
        let Some(sheet) = Sheet::read(path, Content::read(path), &wanted, notation, &mut report)
        else {
            return Err(report);
        };
        // A name that is missing is left to the type checker, which shows where it is written.
        let positions = names::bind(&sheet.header, &wanted, |_| false).map_err(|problems| {
            problems.into_iter().for_each(|problem| report.error(&sheet.origin, problem));
            report.clone()
        })?;
        for (place, why) in sheet.unreadable.values() {
            let help = "the condition does not use this column, so it is left out".to_owned();
            report.at(Severity::Warning, place.clone(), why.clone(), Some(help));
        }
        let named = sheet.header.iter().enumerate();
        let named =
            named.filter(|(at, name)| !name.is_empty() && !sheet.unreadable.contains_key(at));
        let (columns, candidates) = named
            .map(|(at, name)| {
                let usage = positions.iter().position(|&found| found == Some(at)).map(|n| &uses[n]);
                let kinds = candidates::of(&sheet, at, usage);
                (Field::new(usage.map_or(name, |usage| &usage.name), kinds[0].clone()), kinds)
            })
            .unzip();
        let (path, condition, inference) =
            (path.to_owned(), condition.to_owned(), Inference::default());
        let (hit, blank_rows) = (Hit::All, None);
        let mut draft = Draft {
            path,
            sheet,
            condition,
            columns,
            candidates,
            inference,
            report,
            hit,
            blank_rows,
        };
        draft.fit(&Sample::default());
        Ok(draft)
    }

    /// The fields that the condition reads.
    pub fn input(&self) -> &[Field] {
        &self.inference.input
    }

    /// Chooses the kinds of the columns that suit the condition and `sample` best.
    pub fn fit(&mut self, sample: &Sample) {
        let mut best = self.judge(&self.columns, sample);
        while best.0 > 0 {
            // Columns that meet one field only suit it if they change together.
            let singly = (0..self.columns.len()).map(|at| at..at + 1);
            let groups = singly.chain(std::iter::once(0..self.columns.len()));
            let trials = groups.flat_map(|group| {
                let kinds =
                    self.candidates[group.clone()].iter().filter(|kinds| kinds.len() > 1).flatten();
                kinds.map(move |kind| (group.clone(), kind))
            });
            let judged = trials.map(|(group, kind)| {
                let mut columns = self.columns.clone();
                for at in group.filter(|&at| self.candidates[at].contains(kind)) {
                    columns[at].ty.kind = kind.clone();
                }
                (self.judge(&columns, sample), columns)
            });
            match judged.min_by_key(|((misfits, _), _)| *misfits) {
                Some((verdict, columns)) if verdict.0 < best.0 => {
                    (best, self.columns) = (verdict, columns)
                }
                _ => break,
            }
        }
        self.inference = best.1;
    }

    /// How many type errors and misfits with the sample these columns lead to, and their input.
    fn judge(&self, columns: &[Field], sample: &Sample) -> (usize, Inference) {
        let seen = self.declarations(&sample.fields);
        let inference =
            check::infer(&self.condition, &seen.scope(Some(columns))).unwrap_or_default();
        let declared = self.declarations(&inference.input);
        let checked = check::condition(
            &self.condition,
            &declared.scope(Some(columns)),
            &mut Program::default(),
        );
        let misfits = inference.input.iter().filter(|field| {
            let seen = sample.fields.iter().find(|seen| seen.name == field.name);
            match (seen.map_or(&Kind::Nothing, |seen| &seen.ty.kind), &field.ty.kind) {
                (Kind::Nothing | Kind::List(_) | Kind::Record(_), _) => false,
                (seen, Kind::String) if sample.is_untyped => *seen == Kind::Bool,
                (seen, taken) => !are_related(seen, taken),
            }
        });
        // A type error is certain, whereas the sample may just hold bad events.
        (
            checked.err().map_or(0, |errors| errors.len() * (inference.input.len() + 1))
                + misfits.count(),
            inference,
        )
    }

    fn declarations(&self, input: &[Field]) -> Declarations {
        Declarations {
            input: input.to_vec(),
            timezone: self.sheet.notation.timezone,
            ..Declarations::default()
        }
    }

    /// Loads the table with the types as they stand.
    pub fn model(&self) -> Result<Model, Report> {
        let (declared, condition) = (self.declarations(self.input()), &self.condition);
        let (mut report, sources) =
            (self.report.clone(), Sources::of_condition(condition, declared.clone()));
        let (columns, blank_rows) = (&self.columns, self.blank_rows);
        let loader =
            Loader { declared: &declared, columns, condition, blank_rows, empty_string: None };
        let Some(table) = loader.load(&mut self.sheet.clone(), &mut report) else {
            return Err(report);
        };
        match match_table::assemble(declared, table, condition, self.hit) {
            Ok(ruleset) if report.count(Severity::Error) == 0 => {
                warn_of_guesses(&self.inference, ORIGIN, &mut report);
                let files = vec![self.path.clone()];
                let table = ModelTable::new(ruleset, TableKind::Match, sources);
                Ok(Model { files, ..Model::without_file(table, report) })
            }
            outcome => {
                for error in outcome.err().into_iter().flatten() {
                    report.in_text(Severity::Error, ORIGIN, condition, error);
                }
                Err(report)
            }
        }
    }

    /// The model file that says the same, given the path of the table and its settings.
    pub fn to_toml<'s>(
        &self,
        table: &str,
        settings: impl Iterator<Item = (&'s str, &'s str)>,
    ) -> String {
        fn word<T: PartialEq>(choices: &[(&'static str, T)], chosen: T) -> Option<&'static str> {
            choices.iter().find(|(_, meaning)| *meaning == chosen).map(|&(word, _)| word)
        }
        let timezone = Some(self.sheet.notation.timezone).filter(|&zone| zone != chrono_tz::UTC);
        let mut text = heading(timezone).to_string();
        let mut section = |name: &str, entries: Vec<(&str, String)>| {
            let entries = entries.into_iter().map(|(key, value)| (key.to_owned(), value.into()));
            let _ = write!(text, "{name}{}", entries.collect::<toml::Table>());
        };
        section(
            "\n[input]\n",
            self.input().iter().map(|f| (f.name.as_str(), f.ty.to_string())).collect(),
        );
        let mut keys = vec![("table", table), ("when", self.condition.as_str())];
        keys.extend(word(&HITS, self.hit).map(|word| ("hit", word)));
        keys.extend(
            self.blank_rows
                .and_then(|rule| word(&BlankRows::CHOICES, rule))
                .map(|word| ("blank_rows", word)),
        );
        let keys = keys.into_iter().map(|(key, value)| (key, value.to_owned()));
        section(
            "\n[match]\n",
            keys.chain(settings.map(|(key, value)| (key, value.to_owned()))).collect(),
        );
        section(
            "\n[match.columns]\n",
            self.columns.iter().map(|f| (f.name.as_str(), f.ty.kind.to_string())).collect(),
        );
        text
    }
}

fn warn_of_guesses(inference: &Inference, origin: &str, report: &mut Report) {
    for guess in &inference.guesses {
        let help = "`rowmatch init` writes a model in which to say so".to_owned();
        report.at(Severity::Warning, origin, guess.clone(), Some(help));
    }
}

//! A rule table on its way from another product's file to a model and a CSV file.

use chrono_tz::Tz;
use rowmatch_grammar::MAX_NESTING;
use rowmatch_ir::{Field, Kind};
use toml::Table;

use super::cells::unambiguous;
use super::table::{RuleTable, keys};
use super::{Imported, refusal, types};
use crate::diagnostic::Report;
use crate::formats::text::quoted;

#[derive(Default)]
pub struct Draft {
    /// The path and kind of each field that the rules read.
    fields: Vec<(Vec<String>, Kind)>,
    pub table: RuleTable,
    /// Whether the source says that its times are in UTC.
    pub is_in_utc: bool,
    /// What cannot be carried over.
    pub refusals: Vec<String>,
    /// What the user should know.
    pub notes: Vec<String>,
}

impl Draft {
    /// Declares a field, which is nested if its path has several names.
    pub fn read_field(&mut self, path: Vec<String>, kind: Kind) {
        let overlaps = |other: &[String]| other.starts_with(&path) || path.starts_with(other);
        match self.fields.iter().find(|(other, _)| overlaps(other)) {
            _ if path.len() > MAX_NESTING => self.refusals.push(format!(
                "{} nests deeper than the limit of {MAX_NESTING} levels",
                quoted(&path.join("."))
            )),
            None => self.fields.push((path, kind)),
            Some(known) if known.0 == path && known.1 == kind => {}
            Some(_) => self.refusals.push(format!("`{}` is used with two types", path.join("."))),
        }
    }

    /// A model of this table alone, unless something is refused.
    pub fn model(
        mut self,
        origin: &str,
        title: &str,
        timezone: Option<Tz>,
    ) -> Result<Imported, Report> {
        if !self.refusals.is_empty() {
            return Err(refusal(origin, &self.refusals));
        }
        let has_instants = self.fields.iter().any(|(_, kind)| *kind == Kind::Instant)
            || ["effective", "expires"].iter().any(|&key| self.table.settings.contains_key(key));
        if has_instants && timezone.is_none() && !self.is_in_utc {
            self.notes.push(
                "times without an offset are read as UTC; pass --timezone if they are not".into(),
            );
        }
        let zone = timezone.filter(|_| !self.is_in_utc);
        let mut model = crate::model::heading(zone);
        let (rules, csv) = self.write("table.csv");
        model.extend(keys([("input", self.input().into()), ("rules", rules.into())]));
        let files = vec![("model.toml".into(), model.to_string()), ("table.csv".into(), csv)];
        Ok(Imported { title: title.into(), files, notes: self.notes })
    }

    /// The `[input]` of a model. In the source's engine any field may be null, and so it may here.
    fn input(&self) -> Table {
        let paths: Vec<_> = self.fields.iter().map(|(path, kind)| (&path[..], kind)).collect();
        types(&nested(&paths))
    }

    /// The keys of `[rules]`, and the text of the table, which they say is in `file`.
    pub fn write(&self, file: &str) -> (Table, String) {
        let mut table = self.table.clone();
        for (at, condition) in self.table.conditions.iter().enumerate() {
            let field = self.fields.iter().find(|(path, _)| path.join(".") == condition.header);
            let Some((_, kind)) = field else { continue };
            for cell in table.rules.iter_mut().filter_map(|rule| rule.cells.get_mut(at)) {
                *cell = unambiguous(cell, kind).unwrap_or_else(|| std::mem::take(cell));
            }
        }
        table.write(file)
    }
}

/// The fields that these paths start with.
fn nested(paths: &[(&[String], &Kind)]) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    for &(path, kind) in paths {
        if fields.iter().all(|field| field.name != path[0]) {
            let inner = paths.iter().filter(|(other, _)| other[0] == path[0]);
            let inner: Vec<_> = inner.map(|&(other, kind)| (&other[1..], kind)).collect();
            let kind =
                if path.len() == 1 { kind.clone() } else { Kind::Record(nested(&inner).into()) };
            fields.push(Field::new(&path[0], kind.or_null()));
        }
    }
    fields
}

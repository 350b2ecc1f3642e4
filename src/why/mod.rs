//! Explains the result of one event: the way that it takes, and the rows of each table on that way.

mod calculation;
mod display;
mod distance;
mod evidence;
mod outline;
mod reasons;
mod report;
mod rows;
mod steps;
mod table;
mod tester;
mod trace;
mod working;

use std::cell::OnceCell;

use bumpalo::Bump;
use chrono::{DateTime, Utc};
use rowmatch_ir::{EventError, Field, Value};

pub(crate) use display::write_rest;
pub use report::{
    Cell, Explanation, NamedValue, Outcome, Row, RowName, Status, Step, Test, Verdict,
};
pub(crate) use report::{object_json, trimmed};
use table::TableExplainer;

use crate::diagnostic::did_you_mean;
use crate::formats::names::same_name;
use crate::formats::text::quoted;
use crate::formats::{Notation, json};
use crate::model::Model;

impl Model {
    /// Explains the result of `event`, as of a time or else now. This compiles nothing.
    ///
    /// ```
    /// use rowmatch::why::{Outcome, Verdict};
    ///
    /// let model = rowmatch::Model::load("examples/offers/model.toml")?;
    /// let why = model.why(&[17.into(), "Male".into(), true.into()], None);
    /// assert_eq!(why.outcome, Outcome::NoMatch);
    /// let failed = why.nearest[0].tests.iter().find(|test| test.verdict == Verdict::Failed);
    /// assert_eq!(failed.unwrap().test, "#input.age > #ROW.MinAge");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn why(&self, event: &[Value<'_>], as_of: Option<DateTime<Utc>>) -> Explanation {
        let now = as_of.unwrap_or_else(Utc::now);
        let explain = |input| Explainer::new(self).explain(input, event, now, None);
        self.chosen_input().map_or_else(Explanation::of_failure, explain)
    }

    /// [`why`](Model::why) for the event in a JSON object, which is read as `rowmatch run` reads it.
    pub fn why_json(&self, event: &str, as_of: Option<DateTime<Utc>>) -> Explanation {
        let notation = Notation { timezone: self.timezone(), ..Notation::default() };
        let (arena, mut keys) = (Bump::new(), Vec::new());
        let _ = json::members(event, |key, _| {
            keys.push(key.to_owned());
            Ok(())
        });
        self.why_read(json::event(event, self.input(), &notation, &arena), &keys, as_of)
    }

    /// [`why`](Model::why) for an event that was read from an object, or could not be. Its `keys`
    /// may show that a field is misspelt.
    pub fn why_read(
        &self,
        event: Result<&[Value<'_>], EventError>,
        keys: &[String],
        as_of: Option<DateTime<Utc>>,
    ) -> Explanation {
        let event = self.chosen_input().and(event.map_err(|error| error.to_string()));
        let mut explanation = event.map_or_else(Explanation::of_failure, |it| self.why(it, as_of));
        explanation.reasons.extend(misspelt_members(keys, self.input()));
        explanation
    }
}

/// Explains any number of events of one model.
pub(crate) struct Explainer<'m> {
    model: &'m Model,
    /// One for each table, once an event has come to it.
    tables: Vec<OnceCell<TableExplainer<'m>>>,
}

impl<'m> Explainer<'m> {
    pub(crate) fn new(model: &'m Model) -> Explainer<'m> {
        Explainer { model, tables: model.tables().iter().map(|_| OnceCell::new()).collect() }
    }

    /// Explains an event on the input at this position. In a model of one table, `hoped_for` picks
    /// the rows, counted from 0, among which to look for the nearest.
    pub(crate) fn explain(
        &self,
        input: usize,
        event: &[Value<'_>],
        now: DateTime<Utc>,
        hoped_for: Option<&dyn Fn(usize) -> bool>,
    ) -> Explanation {
        match self.model.only_table() {
            Some(_) => self.table(0).explain(event, now, hoped_for),
            None => self.follow(input, event, now),
        }
    }

    fn table(&self, at: usize) -> &TableExplainer<'m> {
        self.tables[at].get_or_init(|| TableExplainer::new(&self.model.tables()[at]))
    }
}

/// A sentence for each member that the model ignores, and that resembles a field which is absent.
fn misspelt_members(keys: &[String], input: &[Field]) -> Vec<String> {
    let mut keys: hashbrown::HashSet<&str> = keys.iter().map(String::as_str).collect();
    let absent: Vec<&str> =
        input.iter().map(|it| &*it.name).filter(|&it| !keys.remove(it)).collect();
    keys.retain(|key| !absent.iter().any(|name| same_name(name, key)));
    let mut sentences = Vec::from_iter(keys.iter().filter_map(|key| {
        let guess = did_you_mean(key, absent.iter().copied())?;
        Some(format!("The model does not read {}; {guess}", quoted(key)))
    }));
    sentences.sort();
    sentences
}

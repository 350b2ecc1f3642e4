//! Explains the result of one event.
//!
//! The result itself comes from the interpreter. Each row is then tried again, test by test.

mod display;
mod distance;
mod evidence;
mod outline;
mod reasons;
mod report;
mod rows;
mod tester;

use bumpalo::Bump;
use chrono::{DateTime, Utc};
use rowmatch_ir::{Field, Hit, Value};

pub(crate) use display::write_rest;
use outline::Outline;
pub(crate) use report::raw_json;
pub use report::{Cell, Explanation, NamedValue, Outcome, Row, RowName, Status, Test, Verdict};
use rows::Rows;

use crate::diagnostic::did_you_mean;
use crate::formats::text::quoted;
use crate::formats::{Notation, json};
use crate::{Engine, ErrorKind, EventError, Matcher, Model, Record, Scratch};
use rowmatch_ir::rules::Policy;

/// The most matching rows that an explanation lists.
const MOST_MATCHED: usize = 20;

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
        Explainer::new(self).explain(event, as_of.unwrap_or_else(Utc::now), None)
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
        event: Result<&[Value<'_>], String>,
        keys: &[String],
        as_of: Option<DateTime<Utc>>,
    ) -> Explanation {
        let mut explanation = event.map_or_else(Explanation::of_failure, |it| self.why(it, as_of));
        explanation.reasons.extend(misspelt_members(keys, self.input()));
        explanation
    }
}

/// Explains any number of events of one model.
pub(crate) struct Explainer<'m> {
    model: &'m Model,
    interpreter: Matcher,
    outline: Outline<'m>,
}

impl<'m> Explainer<'m> {
    pub(crate) fn new(model: &'m Model) -> Explainer<'m> {
        let interpreter = model.compile_with(Engine::Interpreter);
        let interpreter = interpreter.expect("the interpreter needs no compiling");
        Explainer { model, interpreter, outline: Outline::of(model) }
    }

    /// `hoped_for` picks the rows, counted from 0, among which to look for the nearest.
    pub(crate) fn explain(
        &self,
        event: &[Value<'_>],
        now: DateTime<Utc>,
        hoped_for: Option<&dyn Fn(usize) -> bool>,
    ) -> Explanation {
        let (model, mut scratch) = (self.model, Scratch::default());
        scratch.set_as_of(Some(now));
        let mut rows = Rows::new(model, &self.outline, event, now.into());
        let mut explanation = match self.interpreter.decide(event, &mut scratch) {
            Ok(decision) => {
                let fired = decision.answer.rows;
                let chosen: Vec<usize> = fired.iter().map(|&number| number as usize - 1).collect();
                let outcome = match chosen[..] {
                    [] if decision.is_default() => Outcome::Default,
                    [] => Outcome::NoMatch,
                    _ => Outcome::Matched,
                };
                Explanation {
                    ids: decision.ids().collect(),
                    results: decision.records().map(record_json).collect(),
                    ..self.of_result(&mut rows, outcome, &chosen, hoped_for)
                }
            }
            Err(error) => self.of_error(&mut rows, &error),
        };
        explanation.reasons.extend(reasons::of_period(model, now.into()));
        explanation.reasons.extend(reasons::of_timezone(model));
        explanation
    }

    fn of_result(
        &self,
        rows: &mut Rows<'_>,
        outcome: Outcome,
        chosen: &[usize],
        hoped_for: Option<&dyn Fn(usize) -> bool>,
    ) -> Explanation {
        let model = self.model;
        let takes_every_match =
            !matches!(model.policy(), Policy::First | Policy::Any | Policy::Longest);
        let matched = if takes_every_match { chosen.to_vec() } else { rows.matching().0 };
        let rivals = match chosen.first() {
            Some(&winner) if hoped_for.is_none() && model.ruleset().hit == Hit::First => winner,
            Some(_) if hoped_for.is_none() => 0,
            _ => model.conditional_rows(),
        };
        let nearest = rows.nearest((0..rivals).filter(|&row| hoped_for.is_none_or(|it| it(row))));
        let listed = matched.iter().take(MOST_MATCHED).map(|&row| {
            let is_chosen = chosen.binary_search(&row).is_ok();
            rows.report(row, if is_chosen { Status::Chosen } else { Status::Outranked })
        });
        Explanation {
            reasons: reasons::of_policy(model, outcome, &matched),
            matched_count: matched.len(),
            matched: listed.collect(),
            nearest: nearest.into_iter().map(|row| rows.report(row, Status::Missed)).collect(),
            ..Explanation::new(outcome, reasons::summary(model, outcome, chosen))
        }
    }

    fn of_error(&self, rows: &mut Rows<'_>, error: &EventError) -> Explanation {
        let mut explanation = Explanation::of_failure(error.to_string());
        if let ErrorKind::Input | ErrorKind::Period = error.kind() {
            return explanation;
        }
        let (matched, failing) = rows.matching();
        let is_first = self.model.ruleset().hit == Hit::First;
        // After the first match nothing is tested, so a later row is not to blame.
        let failing = failing.filter(|row| !is_first || matched.first().is_none_or(|it| it > row));
        let tier = |row: usize| self.model.rule_table().map(|table| table.rules()[row].tier);
        let status = |row: usize| match error.kind() {
            ErrorKind::Conflict if tier(row) != tier(matched[0]) => Status::Outranked,
            ErrorKind::Conflict => Status::Conflicting,
            _ => Status::Matched,
        };
        explanation.matched_count = matched.len();
        explanation
            .matched
            .extend(matched.iter().take(MOST_MATCHED).map(|&it| rows.report(it, status(it))));
        let failing = failing.map(|row| rows.report(row, Status::Failed));
        explanation.nearest.extend(failing.or_else(|| rows.report_action(error)));
        explanation
    }
}

/// A result as a JSON object.
fn record_json(record: Record<'_>) -> Box<serde_json::value::RawValue> {
    raw_json(|out| json::write_object(out, record.fields(), record.values()))
}

/// A sentence for each member that the model ignores, and that resembles a field which is absent.
fn misspelt_members(keys: &[String], input: &[Field]) -> Vec<String> {
    let mut keys: hashbrown::HashSet<&str> = keys.iter().map(String::as_str).collect();
    let absent: Vec<&str> =
        input.iter().map(|it| &*it.name).filter(|&it| !keys.remove(it)).collect();
    let mut sentences = Vec::from_iter(keys.iter().filter_map(|key| {
        let guess = did_you_mean(key, absent.iter().copied())?;
        Some(format!("The model does not read {}; {guess}", quoted(key)))
    }));
    sentences.sort();
    sentences
}

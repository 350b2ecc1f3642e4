//! Explains what one table makes of an event.
//!
//! The result itself comes from the interpreter. Each row is then tried again, test by test.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use rowmatch_ir::rules::Policy;
use rowmatch_ir::{ErrorKind, EventError, Hit, Value};

use super::outline::Outline;
use super::reasons;
use super::report::{Explanation, Outcome, Row, Status, object_json};
use super::rows::Rows;
use crate::matcher::{Engine, Matcher, Scratch};
use crate::model::{Model, ModelTable};

/// The most matching rows that an explanation lists.
const MOST_MATCHED: usize = 20;

/// Explains any number of events of one table.
pub(super) struct TableExplainer<'m> {
    table: &'m ModelTable,
    interpreter: Matcher,
    outline: Outline<'m>,
}

impl<'m> TableExplainer<'m> {
    pub(super) fn new(table: &'m Arc<ModelTable>) -> TableExplainer<'m> {
        let interpreter = Model::of_table(table.clone()).compile_with(Engine::Interpreter);
        let interpreter = interpreter.expect("the interpreter needs no compiling");
        TableExplainer { table, interpreter, outline: Outline::of(table) }
    }

    /// `hoped_for` picks the rows, counted from 0, among which to look for the nearest.
    pub(super) fn explain(
        &self,
        event: &[Value<'_>],
        now: DateTime<Utc>,
        hoped_for: Option<&dyn Fn(usize) -> bool>,
    ) -> Explanation {
        let (table, mut scratch) = (self.table, Scratch::default());
        scratch.set_as_of(Some(now));
        let mut rows = Rows::new(table, &self.outline, event, now.into());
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
                    results: decision
                        .records()
                        .map(|record| object_json(record.members()))
                        .collect(),
                    ..self.of_result(&mut rows, outcome, &chosen, hoped_for)
                }
            }
            Err(error) => self.of_error(&mut rows, &error),
        };
        explanation.reasons.extend(reasons::of_period(table, now.into()));
        explanation.reasons.extend(reasons::of_timezone(table));
        explanation
    }

    /// What can be said of a lookup that did without a value: the rows that it `found`, and what it gave.
    pub(super) fn name_rows(&self, found: &[u32], gave: Value<'_>) -> Explanation {
        let (table, fields) = (self.table, &self.table.lookup.results.table.fields);
        let chosen = Vec::from_iter(table.counted(found).iter().map(|&row| row as usize - 1));
        let outcome = match chosen[..] {
            [] if table.lookup.results.default_row().is_some() => Outcome::Default,
            [] => Outcome::NoMatch,
            _ => Outcome::Matched,
        };
        let records = if let Value::List(records) = gave { records } else { &[gave] };
        let results = records.iter().filter_map(|record| match *record {
            Value::Record(values) => Some(object_json(fields.iter().zip(values.iter().copied()))),
            _ => None,
        });
        let matched = chosen.iter().take(MOST_MATCHED).map(|&row| {
            let (outputs, tests) = Default::default();
            Row { name: table.row_name(row), status: Status::Chosen, outputs, tests }
        });
        Explanation {
            reasons: vec!["The table mentions a name that has failed, but did not need it.".into()],
            ids: chosen.iter().map(|&row| table.row_id(row)).collect(),
            results: results.collect(),
            matched_count: chosen.len(),
            matched: matched.collect(),
            ..Explanation::new(outcome, reasons::summary(table, outcome, &chosen))
        }
    }

    fn of_result(
        &self,
        rows: &mut Rows<'_>,
        outcome: Outcome,
        chosen: &[usize],
        hoped_for: Option<&dyn Fn(usize) -> bool>,
    ) -> Explanation {
        let table = self.table;
        let takes_every_match =
            !matches!(table.lookup.policy(), Policy::First | Policy::Any | Policy::Longest);
        let matched = if takes_every_match { chosen.to_vec() } else { rows.matching().0 };
        let rivals = match chosen.first() {
            Some(&winner) if hoped_for.is_none() && table.ruleset().hit == Hit::First => winner,
            Some(_) if hoped_for.is_none() => 0,
            _ => table.conditional_rows(),
        };
        let nearest = rows.nearest((0..rivals).filter(|&row| hoped_for.is_none_or(|it| it(row))));
        let listed = matched.iter().take(MOST_MATCHED).map(|&row| {
            let is_chosen = chosen.binary_search(&row).is_ok();
            rows.report(row, if is_chosen { Status::Chosen } else { Status::Outranked })
        });
        Explanation {
            reasons: reasons::of_policy(table, outcome, &matched),
            matched_count: matched.len(),
            matched: listed.collect(),
            nearest: nearest.into_iter().map(|row| rows.report(row, Status::Missed)).collect(),
            ..Explanation::new(outcome, reasons::summary(table, outcome, chosen))
        }
    }

    fn of_error(&self, rows: &mut Rows<'_>, error: &EventError) -> Explanation {
        let mut explanation = Explanation::of_failure(error.to_string());
        if let ErrorKind::Input | ErrorKind::Period = error.kind() {
            return explanation;
        }
        let (matched, failing) = rows.matching();
        let is_first = self.table.ruleset().hit == Hit::First;
        // After the first match nothing is tested, so a later row is not to blame.
        let failing = failing.filter(|row| !is_first || matched.first().is_none_or(|it| it > row));
        let tier = |row: usize| self.table.rules().map(|rules| rules.rules()[row].tier);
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

//! What an example expects, and how an outcome compares with that.

use rowmatch_ir::{Constant, Field, Value};

use crate::formats::json;
use crate::formats::text::quoted;
use crate::why::raw_json;
use crate::{Decision, Matcher, Model};

/// The most ids or results that a description lists.
const MOST_LISTED: usize = 10;

/// Values that a result has, by the positions of their fields. Its other fields may hold anything.
pub(crate) type Outputs = Vec<(usize, Constant)>;

/// At least one of these is given, and an error comes alone.
#[derive(Debug, Default)]
pub(crate) struct Expected {
    /// Every row number, rule id or port number, in order.
    pub ids: Option<Vec<i64>>,
    /// Every result, in order.
    pub results: Option<Vec<Outputs>>,
    /// A part of the message with which the event fails.
    pub error: Option<String>,
}

type Outcome<'a> = Result<Decision<'a>, String>;

impl Expected {
    pub(super) fn is_met_by(&self, outcome: &Outcome<'_>) -> bool {
        let decision = match (outcome, &self.error) {
            (Ok(decision), None) => *decision,
            (Err(message), Some(part)) => return message.contains(part),
            _ => return false,
        };
        let has_results = |results: &Vec<Outputs>| {
            results.len() == decision.records().len()
                && decision.records().zip(results).all(|(got, it)| agrees(it, |at| got.value(at)))
        };
        self.ids.as_ref().is_none_or(|ids| decision.ids().eq(ids.iter().copied()))
            && self.results.as_ref().is_none_or(has_results)
    }

    /// Picks the rows, counted from 0, that would give what is expected, if that can be told.
    pub(super) fn rows<'a>(
        &'a self,
        model: &'a Model,
        matcher: &'a Matcher,
    ) -> Option<Box<dyn Fn(usize) -> bool + 'a>> {
        if let Some(ids) = &self.ids {
            return Some(Box::new(move |row| ids.contains(&model.row_id(row))));
        }
        let is_constant =
            |(position, _): &&(usize, Constant)| !matcher.computed().contains(position);
        let constants = |outputs: &Outputs| outputs.iter().filter(is_constant).cloned().collect();
        let results: Vec<Outputs> = self.results.as_ref()?.iter().map(constants).collect();
        let columns = &matcher.table().columns;
        Some(Box::new(move |row| results.iter().any(|it| agrees(it, |at| columns[at].get(row)))))
    }

    pub(super) fn describe(&self, model: &Model, fields: &[Field]) -> String {
        if let Some(part) = &self.error {
            return format!("an error that says {}", quoted(part));
        }
        let results = self.results.iter().flatten().map(|outputs| {
            object(outputs.iter().map(|(position, value)| (&fields[*position], value.get())))
        });
        let results = self.results.as_ref().map(|all| listed(results, all.len(), "no result"));
        let ids = self.ids.as_ref().map(|ids| describe_ids(model, ids));
        ids.into_iter().chain(results).collect::<Vec<_>>().join(", giving ")
    }

    /// The outcome in the same terms as [`describe`](Self::describe).
    pub(super) fn describe_outcome(&self, model: &Model, outcome: &Outcome<'_>) -> String {
        let decision = match outcome {
            Ok(decision) => *decision,
            Err(message) => return format!("the error: {message}"),
        };
        let ids = match decision.is_default() {
            true => "the default".into(),
            false => describe_ids(model, &decision.ids().collect::<Vec<_>>()),
        };
        let Some(expected) = self.results.as_ref().filter(|_| decision.records().len() > 0) else {
            return ids;
        };
        let results = decision.records().enumerate().map(|(number, record)| {
            let positions: Vec<usize> = match expected.get(number).or(expected.last()) {
                Some(outputs) => outputs.iter().map(|&(position, _)| position).collect(),
                None => (0..record.fields().len()).collect(),
            };
            object(positions.into_iter().map(|at| (&record.fields()[at], record.value(at))))
        });
        format!("{ids}, giving {}", listed(results, decision.records().len(), ""))
    }
}

fn agrees<'a>(outputs: &Outputs, value_at: impl Fn(usize) -> Value<'a>) -> bool {
    outputs.iter().all(|(position, value)| value_at(*position).is_like(value.get()))
}

fn describe_ids(model: &Model, ids: &[i64]) -> String {
    let noun = model.noun();
    match ids {
        [] => format!("no {noun}"),
        &[port] if !model.ports().is_empty() => model.row_name(port as usize - 1).label,
        [id] => format!("{noun} {id}"),
        _ => format!("{noun}s {}", listed(ids.iter().map(i64::to_string), ids.len(), "")),
    }
}

fn object<'a>(members: impl Iterator<Item = (&'a Field, Value<'a>)>) -> String {
    let (fields, values): (Vec<_>, Vec<_>) = members.map(|(it, value)| (it.clone(), value)).unzip();
    raw_json(|out| json::write_object(out, &fields, values.into_iter())).get().to_owned()
}

fn listed(items: impl Iterator<Item = String>, count: usize, if_empty: &str) -> String {
    let list = items.take(MOST_LISTED).collect::<Vec<_>>().join(", ");
    match count {
        0 => if_empty.into(),
        1..=MOST_LISTED => list,
        _ => format!("{list} and {} more", count - MOST_LISTED),
    }
}

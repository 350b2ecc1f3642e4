//! An explanation as plain data.

use rowmatch_ir::{Field, Kind, Value};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::formats::json;

/// Why one event gets its result. `Display` writes it for people to read. For a decision, `{:#}`
/// also explains each table in full.
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    /// What became of the event.
    pub outcome: Outcome,
    /// The same as a sentence.
    pub summary: String,
    /// Sentences on how the hit policy, the order of rows, defaults and the period led to it.
    pub reasons: Vec<String>,
    /// Why the event failed, if it did.
    pub error: Option<String>,
    /// The row numbers, rule ids, port number or output numbers that the results come from.
    pub ids: Vec<i64>,
    /// The results, each as a JSON object.
    pub results: Vec<Box<RawValue>>,
    /// How many rows pass their tests, whether or not the hit policy takes them.
    pub matched_count: usize,
    /// The first of those rows, in the order of results.
    pub matched: Vec<Row>,
    /// The row that failed the event, or else the rows that came nearest, the nearest first. After
    /// a match by `hit = "first"` or a filter, these are rows that would have come before it.
    pub nearest: Vec<Row>,
    /// What a flow or a decision did, in order. Of a step that was taken many times, the first
    /// five are here, and the one that fails.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    /// How many steps the event and its copies took in all.
    #[serde(skip_serializing_if = "is_zero")]
    pub step_count: usize,
    /// The tables, values and functions of a decision that its answer did not need.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unneeded: Vec<String>,
}

/// A step of a flow that the event came to, or a table or formula of a decision that was needed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// What the model calls it.
    pub name: String,
    /// Its type, such as `map` or `rules`, or else `output`. In a decision it is `table`, `value`,
    /// `function` or `result`.
    pub kind: &'static str,
    /// The stream that the event came on.
    pub from: Option<String>,
    /// The stream that it went on to, if it did.
    pub to: Option<String>,
    /// Whether the event ends here without a result, as nothing takes it further.
    pub dropped: bool,
    /// The fields that a map has worked out, or the values that a decision has looked up.
    pub values: Vec<NamedValue>,
    /// How a table or a filter came to its result.
    pub table: Option<Explanation>,
    /// Its formula, as it is written.
    pub formula: Option<String>,
    /// The same with values in place of names.
    pub working: Option<String>,
    /// The value of that, or what left by an output. Nothing leaves if the event fails later.
    pub result: Option<Box<RawValue>>,
    /// Why it has failed. That fails the event, unless a table of a decision can do without it.
    pub error: Option<String>,
    /// The name of the table or formula that the error comes from, if that is another.
    pub cause: Option<String>,
    /// Whether it is a table of a decision that gives a list or a total.
    #[serde(skip)]
    pub(super) collects: bool,
}

impl Step {
    pub(super) fn new(name: &str, kind: &'static str) -> Step {
        let (from, to, dropped, values, table, formula, result, error, cause) = Default::default();
        let (name, working, collects) = (name.to_owned(), None, false);
        Step {
            name,
            kind,
            from,
            to,
            dropped,
            values,
            table,
            formula,
            working,
            result,
            error,
            cause,
            collects,
        }
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// What became of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// A row matched, a rule fired or a port took it, or it reached an output.
    Matched,
    /// No rule fired, and it got the default actions.
    Default,
    /// Nothing matched.
    NoMatch,
    /// It has no answer.
    Failed,
}

/// A row, rule or port, and how the event fared on it.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// Which it is.
    #[serde(flatten)]
    pub name: RowName,
    /// Its part in the result.
    pub status: Status,
    /// Its action cells, or the cells that the event is not tested against, unless they are empty.
    pub outputs: Vec<Cell>,
    /// Its tests, as they are written. A cell that accepts anything is left out, and so is a test
    /// that cannot be evaluated once an earlier one has failed.
    pub tests: Vec<Test>,
}

/// The names that a row, rule or port goes by.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RowName {
    /// All of them as text, such as `rule 40 (sheet row 5)`.
    pub label: String,
    /// Its row number, rule id or port number.
    pub id: i64,
    /// Its row as a spreadsheet numbers it, unless it is a port.
    pub sheet_row: Option<u32>,
    /// Its name, if it is a port.
    pub port: Option<String>,
    /// The name of its table, in a list of the rows of several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
}

/// The part that a row has in a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It matches, and the result comes from it.
    Chosen,
    /// It matches, but the hit policy takes an earlier row.
    Outranked,
    /// It matches together with others, which the hit policy forbids.
    Conflicting,
    /// It matches, but the event fails for another reason.
    Matched,
    /// It does not match.
    Missed,
    /// One of its tests or actions fails the event.
    Failed,
}

/// One test of one row.
#[derive(Clone, Debug, Serialize)]
pub struct Test {
    /// A rule's cell, or a part of a condition or predicate, as it is written.
    pub test: String,
    /// How it came out.
    pub verdict: Verdict,
    /// The cells that it reads.
    pub cells: Vec<Cell>,
    /// What it reads of the event, and what it computes from that.
    pub values: Vec<NamedValue>,
    /// Why it has no answer, if that is the verdict.
    pub error: Option<String>,
    /// If it is an `or` that fails, the failing tests of its nearest alternatives.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<Vec<Test>>,
}

/// How a test came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It is true.
    Passed,
    /// It is false or null.
    Failed,
    /// It cannot be evaluated.
    Error,
}

/// A cell of a row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Cell {
    /// The name of its column.
    pub column: String,
    /// What it holds, unless it is empty.
    pub text: Option<String>,
}

/// A field of the event, a constant or a calculation, and its value.
#[derive(Clone, Debug, Serialize)]
pub struct NamedValue {
    /// The name of the field or column, or else the expression.
    pub name: String,
    /// The value as JSON.
    pub value: Box<RawValue>,
}

impl Explanation {
    /// An explanation that names no rows.
    pub(super) fn new(outcome: Outcome, summary: String) -> Explanation {
        let (reasons, error, ids, results, matched, nearest) = Default::default();
        let (matched_count, steps, step_count, unneeded) = Default::default();
        Explanation {
            outcome,
            summary,
            reasons,
            error,
            ids,
            results,
            matched_count,
            matched,
            nearest,
            steps,
            step_count,
            unneeded,
        }
    }

    /// That of an event which fails before any row is tested.
    pub(crate) fn of_failure(error: String) -> Explanation {
        let summary = format!("The event fails: {error}.");
        Explanation { error: Some(error), ..Explanation::new(Outcome::Failed, summary) }
    }
}

impl NamedValue {
    pub(super) fn of(Field { name, ty }: &Field, value: Value<'_>) -> NamedValue {
        NamedValue { name: name.clone(), value: value_json(value, &ty.kind) }
    }
}

pub(super) fn value_json(value: Value<'_>, kind: &Kind) -> Box<RawValue> {
    raw_json(|out| json::write(out, value, kind))
}

/// `json` without the zeros that exact arithmetic leaves after the cents, if it is a number.
pub(crate) fn trimmed(json: &str) -> &str {
    let is_digits = |text: &str| text.bytes().all(|it| it.is_ascii_digit() || it == b'-');
    match json.split_once('.') {
        Some((whole, fraction)) if is_digits(whole) && is_digits(fraction) => {
            &json[..json.trim_end_matches('0').len().max(whole.len() + 3).min(json.len())]
        }
        _ => json,
    }
}

/// These fields as a JSON object.
pub(crate) fn object_json<'a>(
    members: impl Iterator<Item = (&'a Field, Value<'a>)>,
) -> Box<RawValue> {
    raw_json(|out| json::write_members(out, members))
}

/// The JSON that `write` appends.
fn raw_json(write: impl FnOnce(&mut Vec<u8>)) -> Box<RawValue> {
    let mut out = Vec::new();
    write(&mut out);
    serde_json::from_slice(&out).expect("values are written as JSON")
}

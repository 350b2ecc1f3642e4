//! How far an event is from passing a test, on one scale for every type.
//!
//! Numbers and times are less than 1 apart, text from 1 to 2, and all else 2. So a row that is a
//! little off in a range is nearer than one for another country.

use rowmatch_ir::{Comparison, Expr, Node, Op, Relation, Value};

use super::tester::{RowTester, TestResult, failures};

const UNRELATED: f64 = 2.0;
/// Comparing spellings takes quadratic time.
const LONGEST_COMPARED_TEXT: usize = 64;
const SECONDS_IN_DAY: f64 = 86_400.0;
const SECONDS_IN_YEAR: f64 = 365.25 * SECONDS_IN_DAY;

/// How far a row or an alternative is from passing: its failing tests, and then their distance.
pub(super) type Remoteness = (usize, f64);

pub(super) fn nearer_first(a: &Remoteness, b: &Remoteness) -> std::cmp::Ordering {
    a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))
}

impl RowTester<'_> {
    pub(super) fn remoteness(&self, results: &[TestResult<'_>]) -> Remoteness {
        let distance = |result: &TestResult<'_>| match result {
            TestResult::Check { passes: Ok(true), .. } => 0.0,
            TestResult::Check { check, .. } => self.distance(check.test, true),
            TestResult::NoneOf(_, alternatives) => {
                let each = alternatives.iter().map(|results| self.remoteness(results));
                each.min_by(nearer_first).map_or(UNRELATED, |nearest| nearest.1)
            }
        };
        (failures(results), results.iter().map(distance).sum())
    }

    /// How far `test` is from being as `wanted`, which it is not.
    fn distance(&self, test: Expr, wanted: bool) -> f64 {
        match self.program.node(test) {
            Node::Apply(Op::Not, inner) => self.distance(inner[0], !wanted),
            Node::Let(items) => self.distance(items[items.len() - 1], wanted),
            &Node::If([choice, then, otherwise]) => match self.evaluate(choice) {
                Ok(truth) => self.distance(if truth.is_true() { then } else { otherwise }, wanted),
                Err(_) => UNRELATED,
            },
            node @ (Node::All(items) | Node::Any(items)) => {
                let needs_all = matches!(node, Node::All(_)) == wanted;
                let mut so_far = if needs_all { 0.0 } else { UNRELATED };
                for &item in items {
                    if self.evaluate(item).is_ok_and(|value| value.is_true() != wanted) {
                        let next = self.distance(item, wanted);
                        so_far = if needs_all { next.max(so_far) } else { next.min(so_far) };
                    }
                }
                so_far
            }
            Node::Apply(op, sides) if let &[a, b] = &**sides => {
                self.between(op, [a, b], wanted).unwrap_or(UNRELATED)
            }
            _ => UNRELATED,
        }
    }

    fn between(&self, op: &Op, sides: [Expr; 2], wanted: bool) -> Option<f64> {
        let [a, b] = sides.map(|side| match self.program.node(side) {
            Node::Apply(Op::OrderKey { .. }, inner) => self.evaluate(inner[0]).ok(),
            _ => self.evaluate(side).ok(),
        });
        let is_event = |side: Expr| self.program.reads(side).input;
        let (own, other) = if is_event(sides[0]) { (a?, b?) } else { (b?, a?) };
        match (op, wanted, a?, b?) {
            (Op::Compare(Comparison::Equal), false, ..)
            | (Op::Compare(Comparison::NotEqual), true, ..) => None,
            (Op::Compare(_), ..) => gap(own, other),
            (Op::Relate(Relation::HasElement), true, Value::List(items), sought) => {
                items.iter().filter_map(|&item| gap(sought, item)).min_by(f64::total_cmp)
            }
            (Op::Relate(Relation::StartsWith), true, Value::String(text), Value::String(start)) => {
                let pairs = text.trim_start().bytes().zip(start.bytes());
                let shared = pairs.take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count();
                let share = shared as f64 / start.len() as f64;
                Some(if shared == start.len() { 0.0 } else { UNRELATED - share })
            }
            _ => None,
        }
    }
}

/// The distance from the event's `own` value to another of its kind.
fn gap(own: Value<'_>, other: Value<'_>) -> Option<f64> {
    let share = match (own, other) {
        (Value::String(a), Value::String(b)) => return text_gap(a, b),
        (Value::Date(a), Value::Date(b)) => {
            (a.to_chrono() - b.to_chrono()).as_seconds_f64() / SECONDS_IN_YEAR
        }
        (Value::Time(a), Value::Time(b)) => {
            (a.to_chrono() - b.to_chrono()).as_seconds_f64() / SECONDS_IN_DAY
        }
        (Value::DateTime(a), Value::DateTime(b)) | (Value::Instant(a), Value::Instant(b)) => {
            (a.to_utc()? - b.to_utc()?).as_seconds_f64() / SECONDS_IN_YEAR
        }
        _ => {
            let (own, other) = (magnitude(own)?, magnitude(other)?);
            (own - other) / if own == 0.0 { 1.0 } else { own }
        }
    };
    share.is_finite().then(|| share.abs() / (1.0 + share.abs()))
}

/// Text that differs only in letter case or spaces is as near as can be: it was probably meant.
fn text_gap(a: &str, b: &str) -> Option<f64> {
    if a.trim().eq_ignore_ascii_case(b.trim()) {
        return Some(0.0);
    }
    let is_short = a.len().max(b.len()) <= LONGEST_COMPARED_TEXT;
    is_short.then(|| UNRELATED - strsim::normalized_levenshtein(a, b))
}

fn magnitude(value: Value<'_>) -> Option<f64> {
    match value {
        Value::Int(number) => Some(number.into()),
        Value::Long(number) => Some(number as f64),
        Value::Double(number) => Some(number),
        Value::Decimal(number) => Some(number.to_double()),
        Value::Duration(_) => value.order_key(3).map(|key| key as f64),
        _ => None,
    }
}

//! What a row gives, in a form that is equal for equal results in any model.

use hashbrown::HashMap;
use rowmatch_ir::{Decimal, EventError, Field, Kind, Value};
use smallvec::SmallVec;

use super::finding::Response;
use super::space::Space;
use super::view::TableView;
use crate::formats::json;
use crate::matcher::Decision;

/// A text that is equal for decisions with equal results, whatever the order of their fields.
pub fn key(decision: Decision<'_>, counts_digits: bool) -> Vec<u8> {
    let mut key = Vec::new();
    for record in decision.records() {
        let mut members = SmallVec::<[_; 8]>::from_iter(record.members());
        members.sort_by_key(|(field, _)| &field.name);
        members
            .iter()
            .for_each(|&(field, value)| write_field(&mut key, field, value, counts_digits));
        key.push(b'\n');
    }
    key
}

/// Each result of `decision`, as the name and JSON of each field.
fn records(decision: Decision<'_>) -> Vec<Vec<(String, String)>> {
    let member = |(field, value): (&Field, Value<'_>)| {
        let mut text = Vec::new();
        json::write(&mut text, value, &field.ty.kind);
        (field.name.clone(), String::from_utf8(text).expect("JSON is text"))
    };
    decision.records().map(|record| record.members().map(member).collect()).collect()
}

impl Response {
    pub(super) fn of(outcome: Result<Decision<'_>, &EventError>) -> Response {
        match outcome {
            Ok(decision) => Response::Results(records(decision)),
            Err(error) => Response::Failed(error.to_string()),
        }
    }
}

/// The actions of a rule table, or every column of a match table: a caller gets the whole row,
/// and a column that the condition tests may well be the price. A filter has none.
pub fn result_fields<'m>(view: &TableView<'m>) -> &'m [Field] {
    match view.table.rules() {
        Some(table) => table.output(),
        None if view.is_filter() => &[],
        None => &view.ruleset.table.fields,
    }
}

fn write_field(key: &mut Vec<u8>, field: &Field, value: Value<'_>, counts_digits: bool) {
    json::write_string(key, &field.name);
    let write = if counts_digits { json::write } else { write_by_value };
    write(key, value, &field.ty.kind);
}

/// Numbers count by their value, so `5`, `5.0` and `5.00` are one result.
fn write_by_value(key: &mut Vec<u8>, value: Value<'_>, kind: &Kind) {
    match (value, kind.plain()) {
        (Value::List(items), Kind::List(element)) => {
            key.push(b'[');
            for &item in items {
                write_by_value(key, item, &element.kind);
                key.push(b',');
            }
            return key.push(b']');
        }
        (Value::Record(items), Kind::Record(fields)) => {
            let mut members = Vec::from_iter(fields.iter().zip(items));
            members.sort_by_key(|(field, _)| &field.name);
            key.push(b'{');
            members.into_iter().for_each(|(field, &item)| write_field(key, field, item, false));
            return key.push(b'}');
        }
        _ => {}
    }
    let number = match value {
        Value::Int(number) => Some(i64::from(number).into()),
        Value::Long(number) => Some(number.into()),
        Value::Double(number) => Decimal::from_double(number).ok(),
        Value::Decimal(number) => Some(number),
        _ => None,
    };
    match number.map(Decimal::without_trailing_zeros) {
        Some(it) => {
            key.push(b'#');
            key.extend(it.mantissa().to_le_bytes());
            key.extend(it.scale().to_le_bytes());
        }
        None => json::write(key, value, kind),
    }
}

/// A number for each different result that the rows of a space give.
pub struct Results {
    /// By model and row. A rule table's defaults come last.
    numbers: Vec<Vec<u32>>,
    /// For each number, whether the result depends on the event.
    is_computed: Vec<bool>,
}

impl Results {
    pub fn new(space: &Space<'_>) -> Results {
        let (mut known, mut is_computed) = (HashMap::<Vec<u8>, u32>::new(), Vec::new());
        let numbers = space.views.iter().enumerate().map(|(side, view)| {
            let fields = &view.table.lookup.results.table.fields;
            let mut sorted = Vec::from_iter(0..fields.len());
            sorted.sort_by_key(|&at| &fields[at].name);
            let rows = (0..view.rows() + u32::from(view.has_default())).map(|row| {
                let (key, computed) = row_key(space, side, &sorted, row as usize);
                space.meter.count(key.len());
                *known.entry(key).or_insert_with(|| {
                    is_computed.push(computed);
                    is_computed.len() as u32 - 1
                })
            });
            rows.collect()
        });
        Results { numbers: numbers.collect(), is_computed }
    }

    pub fn of(&self, side: u8, row: u32) -> u32 {
        self.numbers[usize::from(side)][row as usize]
    }

    pub fn is_computed(&self, number: u32) -> bool {
        self.is_computed[number as usize]
    }
}

/// The key of a row's result, and whether it has an expression in it.
fn row_key(space: &Space<'_>, side: usize, sorted: &[usize], row: usize) -> (Vec<u8>, bool) {
    let (view, mut key, mut is_computed) = (&space.views[side], Vec::new(), false);
    let (rules, table) = (view.table.rules(), &view.table.lookup.results.table);
    for &at in sorted {
        let (field, program) = (&table.fields[at], &view.ruleset.program);
        let action = rules.and_then(|rules| rules.actions().get(at));
        let expr = action.and_then(|action| action.expression(row));
        match expr.map_or(Ok(table.columns[at].get(row)), |expr| program.value(expr).ok_or(expr)) {
            Ok(value) => write_field(&mut key, field, value, view.counts_digits),
            Err(expr) => {
                is_computed = true;
                json::write_string(&mut key, &field.name);
                key.extend(format!("={:?}", space.share(side, expr, 0)).bytes());
            }
        }
    }
    (key, is_computed)
}

//! What a row gives, in a form that is equal for equal results in any model.

use hashbrown::HashMap;
use rowmatch_ir::{Decimal, Field, Kind, Value};

use super::space::Space;
use super::view::ModelView;
use crate::Decision;
use crate::formats::json;

/// The result fields of one model.
pub struct ResultLayout {
    /// Their positions in the order of their names, which is how results are compared.
    sorted: Vec<usize>,
}

impl ResultLayout {
    pub fn of(view: &ModelView<'_>) -> ResultLayout {
        if view.is_filter() {
            return ResultLayout { sorted: vec![0] };
        }
        let fields = result_fields(view);
        let mut sorted: Vec<usize> = (0..fields.len()).collect();
        sorted.sort_by_key(|&at| &fields[at].name);
        ResultLayout { sorted }
    }

    /// A text that is equal for decisions with equal results.
    pub fn key(&self, decision: Decision<'_>) -> Vec<u8> {
        let mut key = Vec::new();
        for record in decision.records() {
            for &at in &self.sorted {
                write_key(
                    &mut key,
                    &record.fields()[at].name,
                    record.value(at),
                    &record.fields()[at].ty.kind,
                );
            }
            key.push(b'\n');
        }
        key
    }

    /// Each result of `decision`, as the name and JSON of each field.
    pub fn records(&self, decision: Decision<'_>) -> Vec<Vec<(String, String)>> {
        let records = decision.records().map(|record| {
            let fields = (0..self.sorted.len()).map(|at| {
                let (field, mut value) = (&record.fields()[at], Vec::new());
                json::write(&mut value, record.value(at), &field.ty.kind);
                (field.name.clone(), String::from_utf8(value).expect("JSON is text"))
            });
            fields.collect()
        });
        records.collect()
    }
}

/// The actions of a rule table, or every column of a match table: a caller gets the whole row,
/// and a column that the condition tests may well be the price. A filter has none.
pub fn result_fields<'m>(view: &ModelView<'m>) -> &'m [Field] {
    match view.model.rule_table() {
        Some(table) => table.output(),
        None if view.is_filter() => &[],
        None => &view.ruleset.table.fields,
    }
}

/// Numbers count by their value, so `5`, `5.0` and `5.00` are one result.
fn write_key(key: &mut Vec<u8>, name: &str, value: Value<'_>, kind: &Kind) {
    json::write_string(key, name);
    match (value, kind.plain()) {
        (Value::List(items), Kind::List(element)) => {
            key.push(b'[');
            items.iter().for_each(|&item| write_key(key, "", item, &element.kind));
            return key.push(b']');
        }
        (Value::Record(items), Kind::Record(fields)) => {
            key.push(b'{');
            let members = fields.iter().zip(items);
            members.for_each(|(field, &item)| write_key(key, &field.name, item, &field.ty.kind));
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
        Some(it) => key.extend(format!("{}e{}", it.mantissa(), -it.scale()).bytes()),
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
            let layout = &ResultLayout::of(view);
            let rows = (0..view.rows() + u32::from(view.has_default())).map(|row| {
                let (key, computed) = row_key(space, side, layout, row as usize);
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
fn row_key(space: &Space<'_>, side: usize, layout: &ResultLayout, row: usize) -> (Vec<u8>, bool) {
    let (view, mut key, mut is_computed) = (&space.views[side], Vec::new(), false);
    let rules = view.model.rule_table();
    let table = rules.map_or(&view.ruleset.table, |rules| &rules.results);
    for &at in &layout.sorted {
        if let Some(port) = view.model.ports().get(row) {
            write_key(&mut key, "port", port.as_str().into(), &Kind::String);
            continue;
        }
        let (field, program) = (&table.fields[at], &view.ruleset.program);
        let action = rules.and_then(|rules| rules.actions().get(at));
        let expr = action.and_then(|action| action.expression(row));
        match expr.map_or(Ok(table.columns[at].get(row)), |expr| program.value(expr).ok_or(expr)) {
            Ok(value) => write_key(&mut key, &field.name, value, &field.ty.kind),
            Err(expr) => {
                is_computed = true;
                json::write_string(&mut key, &field.name);
                key.extend(format!("={:?}", space.share(side, expr, 0)).bytes());
            }
        }
    }
    (key, is_computed)
}

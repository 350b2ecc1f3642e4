//! Runs events through engines, alone and as a batch, and compares them with the interpreter.

use std::sync::Arc;

use rowmatch::{
    Batch, BatchColumn, Engine, Fallbacks, Field, Hit, Kind, Matcher, Scratch, Table, Value,
};
use rowmatch_ir::{Column, Pool, Program, Ruleset};

pub fn model(
    input: &[Field],
    columns: &[Field],
    rows: &[Vec<Value>],
    when: &str,
    hit: Hit,
) -> Arc<Ruleset> {
    let column = |(at, field): (usize, &Field)| {
        let mut pool = Pool::default();
        let mut known = std::collections::HashMap::new();
        let entries = rows
            .iter()
            .map(|row| *known.entry(row[at]).or_insert_with(|| pool.push(row[at])))
            .collect();
        (field.name.clone(), field.ty.kind.clone(), Column { dictionary: Arc::new(pool), entries })
    };
    let table = Table::new(rows.len(), columns.iter().enumerate().map(column));
    let mut program = Program::default();
    let scope = rowmatch::check::Scope {
        columns: Some(&table.fields),
        ..rowmatch::check::Scope::new(input)
    };
    let condition = rowmatch::check::condition(when, &scope, &mut program)
        .unwrap_or_else(|e| panic!("{when}: {e:?}"));
    Arc::new(Ruleset {
        input: input.to_vec(),
        allowed: Vec::new(),
        table,
        program,
        condition,
        hit,
        predicates: Vec::new(),
    })
}

pub fn with_interpreter(
    ruleset: &Arc<Ruleset>,
    engines: &[Engine],
    events: &[Vec<Value>],
    context: &str,
) {
    let mut scratch = Scratch::default();
    let reference = Matcher::new(ruleset.clone(), Engine::Interpreter).unwrap();
    let expected: Vec<_> = events
        .iter()
        .map(|event| reference.find(event, &mut scratch).map(<[u32]>::to_vec))
        .collect();

    let batch = batch(reference.input(), events);
    for &engine in engines {
        let matcher = Matcher::new(ruleset.clone(), engine).unwrap();
        for (event, expected) in events.iter().zip(&expected) {
            let found = matcher.find(event, &mut scratch).map(<[u32]>::to_vec);
            assert_eq!(found, *expected, "{engine:?} on {event:?}: {context}");
        }
        let found = matcher.find_batch(&batch, &mut scratch).iter();
        let found: Vec<_> =
            found.map(|rows| rows.map(<[u32]>::to_vec).map_err(Clone::clone)).collect();
        assert_eq!(found, expected, "{engine:?} on a batch: {context}");
        assert_eq!(scratch.fallbacks(), Fallbacks::default(), "{engine:?}: {context}");
    }
}

pub fn batch<'a>(input: &[Field], events: &[Vec<Value<'a>>]) -> Batch<'a> {
    let values = |at: usize| events.iter().map(|event| event[at]).collect();
    let columns = input.iter().enumerate().map(|(at, field)| column(&field.ty.kind, values(at)));
    Batch::new(events.len(), columns.collect()).unwrap()
}

/// `values` as a typed column where there is one.
fn column<'a>(kind: &Kind, values: Vec<Value<'a>>) -> BatchColumn<'a> {
    macro_rules! typed {
        ($variant:ident, $null:expr) => {{
            let plain =
                |value: &Value<'a>| if let Value::$variant(it) = *value { it } else { $null };
            &*Vec::leak(values.iter().map(plain).collect())
        }};
    }
    let column = match kind {
        Kind::Bool => typed!(Bool, true).into(),
        Kind::Int => typed!(Int, 7).into(),
        Kind::Long => typed!(Long, 7).into(),
        Kind::Double => typed!(Double, 7.0).into(),
        Kind::String if values[0].to_string().len().is_multiple_of(2) => {
            typed!(String, "ab").into()
        }
        Kind::String => {
            let texts = typed!(String, "ab");
            let ends = texts
                .iter()
                .scan(0, |end, text| Some(*end + text.len() as u32).inspect(|next| *end = *next));
            BatchColumn::joined(
                Vec::leak([0].into_iter().chain(ends).collect()),
                texts.concat().leak(),
            )
            .unwrap()
        }
        _ => return (&*values.leak()).into(),
    };
    if !values.contains(&Value::Null) {
        return column;
    }
    let byte = |eight: &[Value]| {
        eight.iter().rfold(0, |byte, value| byte << 1 | u8::from(!value.is_null()))
    };
    column.with_validity(Vec::leak(values.chunks(8).map(byte).collect())).unwrap()
}

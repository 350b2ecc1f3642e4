//! Arrow batches, in every layout, give what their events give one by one.

use std::sync::Arc;

use arrow_array::types::{Int8Type, UInt32Type};
use arrow_array::*;
use arrow_buffer::NullBuffer;
use fastrand::Rng;
use rowmatch::{Engine, Field, Kind, Model, Scratch, Value};

use crate::conditions::Writer;
use crate::each_seed;
use crate::values::Palette;

/// `values` in a random layout, with other values of the column hidden under its nulls.
pub fn array(values: &[Value<'static>], kind: &Kind, rng: &mut Rng) -> Option<ArrayRef> {
    let filler = values.iter().copied().find(|value| !value.is_null())?;
    let filled: Vec<_> =
        values.iter().map(|&value| if value.is_null() { filler } else { value }).collect();
    let key = |value: &Value| value.order_key(0).unwrap();
    let texts =
        || filled.iter().map(|value| if let Value::String(text) = *value { text } else { "" });
    let plain: ArrayRef = match (kind, rng.u8(..3)) {
        (Kind::Int, 0) => Arc::new(Int64Array::from_iter_values(filled.iter().map(key))),
        (Kind::Int | Kind::Long, 1)
            if filled.iter().all(|value| i16::try_from(key(value)).is_ok()) =>
        {
            Arc::new(Int16Array::from_iter_values(filled.iter().map(|value| key(value) as i16)))
        }
        (Kind::Long, _) if filled.iter().all(|value| i32::try_from(key(value)).is_ok()) => {
            Arc::new(Int32Array::from_iter_values(filled.iter().map(|value| key(value) as i32)))
        }
        (Kind::String, 0) => Arc::new(LargeStringArray::from_iter_values(texts())),
        (Kind::String, 1) => Arc::new(StringViewArray::from_iter_values(texts())),
        _ => rowmatch::formats::arrow::array(&filled, kind).ok()?,
    };
    let nulls = NullBuffer::from_iter(values.iter().map(|value| !value.is_null()));
    let positions = 0..values.len() as u32;
    Some(match rng.u8(..6) {
        0 if values.len() < 128 => {
            let keys = Int8Array::new(positions.map(|at| at as i8).collect(), Some(nulls));
            Arc::new(DictionaryArray::<Int8Type>::new(keys, plain))
        }
        1 => Arc::new(DictionaryArray::<UInt32Type>::new(
            positions.collect(),
            with_nulls(&plain, nulls),
        )),
        _ => with_nulls(&plain, nulls),
    })
}

fn with_nulls(array: &ArrayRef, nulls: NullBuffer) -> ArrayRef {
    make_array(array.to_data().into_builder().nulls(Some(nulls)).build().unwrap())
}

pub fn assert_routes_alike(model: &Model, records: &RecordBatch, context: &str) {
    let reference = model.compile_with(Engine::Interpreter).unwrap();
    let (matcher, mut reader, mut scratch) =
        (model.compile().unwrap(), model.arrow_reader(), Scratch::default());
    let batch = reader.batch(records).unwrap();
    let expect = |at| {
        reference.find(&batch.event(at).collect::<Vec<_>>(), &mut scratch).map(<[u32]>::to_vec)
    };
    let expected: Vec<_> = (0..batch.len()).map(expect).collect();

    let found = matcher.find_batch(&batch, &mut scratch).iter();
    let found: Vec<_> = found.map(|rows| rows.map(<[u32]>::to_vec).map_err(Clone::clone)).collect();
    assert_eq!(found, expected, "{context}");

    let ports = matcher.route(&batch, &mut scratch);
    let has = |port: u32, at: usize| ports.bitmap(port)[at / 64] >> (at % 64) & 1 != 0;
    let taken =
        |at| (1..=model.ports().len() as u32).filter(|&port| has(port, at)).collect::<Vec<_>>();
    for (at, expected) in expected.iter().enumerate() {
        assert_eq!(taken(at), expected.clone().unwrap_or_default(), "event {at}: {context}");
    }
    assert!((batch.len()..batch.len().next_multiple_of(64)).all(|at| taken(at).is_empty()));
    let errors =
        expected.into_iter().enumerate().filter_map(|(at, outcome)| Some((at, outcome.err()?)));
    assert_eq!(ports.errors(), errors.collect::<Vec<_>>(), "{context}");
    assert_eq!(scratch.fallbacks(), rowmatch::Fallbacks::default(), "{context}");
}

pub fn filter(input: &[Field], predicates: &[String], dialect: &str) -> Model {
    let fields: String =
        input.iter().map(|field| format!("{} = '{}'\n", field.name, field.ty)).collect();
    let predicates = serde_json::to_string(predicates).unwrap();
    let text = format!(
        "[input]\n{fields}[filter]\ndialect = '{dialect}'\nnon_matching = true\npredicates = {predicates}"
    );
    Model::parse(&text, "filter.toml").unwrap_or_else(|error| panic!("{error}"))
}

fn random_batch(model: &Model, palette: &Palette, rng: &mut Rng) {
    let (input, len) = (model.input(), rng.usize(1..280));
    let mut columns = vec![("other".to_owned(), Arc::new(NullArray::new(len)) as ArrayRef)];
    let mut written = Vec::new();
    for field in input {
        // Now and then a required field is null as well.
        let ty = field.ty.with_nullable(field.ty.nullable || rng.u8(..12) == 0);
        let values: Vec<_> = (0..len).map(|_| palette.value(&ty, rng)).collect();
        let Some(array) = array(&values, &ty.kind, rng) else { return };
        columns.push((field.name.clone(), array));
        written.push(values);
    }
    let start = rng.usize(..len.min(20));
    let records = RecordBatch::try_from_iter(columns).unwrap().slice(start, len - start);
    let mut reader = model.arrow_reader();
    let batch = reader.batch(&records).unwrap();
    for at in 0..batch.len() {
        assert!(
            batch.event(at).zip(&written).all(|(read, values)| read.is_like(values[start + at]))
        );
    }
    let ruleset = model.ruleset().unwrap();
    let show = |&port: &_| ruleset.program.show(port, ruleset.names());
    assert_routes_alike(
        model,
        &records,
        &ruleset.predicates.iter().map(show).collect::<Vec<_>>().join("; "),
    );
}

#[test]
fn spel_filters_over_any_layout() {
    each_seed(250, |rng| {
        let palette = Palette::new(rng, 5);
        let mut writer = Writer::without_table(rng.fork(), &palette);
        let count = rng.choice([1, 1, 2, 3, 6]).unwrap();
        let predicate = |_| if rng.bool() { writer.formula() } else { writer.condition(2) };
        let predicates: Vec<String> = (0..count).map(predicate).collect();
        random_batch(&filter(&writer.finish().0, &predicates, "spel"), &palette, rng);
    });
}

#[test]
fn streambase_filters_over_any_layout() {
    let kinds = [
        ("a", Kind::Int),
        ("b", Kind::Int),
        ("n", Kind::Long),
        ("x", Kind::Double),
        ("s", Kind::String),
        ("t", Kind::Bool),
    ];
    let tests = [
        "a >= 3",
        "a * b > 10",
        "a + b < n",
        "n - a != 0",
        "x * a > 2.5",
        "a / b > 1",
        "n * n >= 4",
        "a % b = 0",
        "x between a and b",
        "a in [1, 2, 3]",
        "s in ['a', 'ab', 'b']",
        "s = 'a'",
        "isnull(a)",
        "notnull(x)",
        "t",
        "(if t then a else b) > 0",
        "-a < x",
        "abs(a - b) < 3",
        "abs(x) >= a",
        "a % 3 = b / 2",
        "a = b",
        "n <= a",
    ];
    each_seed(150, |rng| {
        let palette = Palette::new(rng, 6);
        let input = kinds
            .clone()
            .map(|(name, kind)| Field::new(name, rowmatch::Type { kind, nullable: rng.bool() }));
        let count = rng.usize(1..5);
        let mut test =
            || format!("{}({})", rng.choice(["", "", "not "]).unwrap(), rng.choice(tests).unwrap());
        let predicates: Vec<_> =
            (0..count).map(|_| format!("{} and {} or {}", test(), test(), test())).collect();
        random_batch(&filter(&input, &predicates, "streambase"), &palette, rng);
    });
}

#[test]
fn a_value_out_of_range_fails_its_own_event() {
    let model = filter(
        &[Field::new("a", Kind::Int), Field::new("d", Kind::Date)],
        &["#a > 0".into()],
        "spel",
    );
    let a: ArrayRef = Arc::new(Int64Array::from_iter_values(
        (0..130).map(|n| if n == 70 { 1 << 32 | 5 } else { n }),
    ));
    let d: ArrayRef = Arc::new(Date32Array::from_iter_values(
        (0..130).map(|n| if n == 3 { i32::MAX } else { n }),
    ));
    let records = RecordBatch::try_from_iter([("a", a), ("d", d)]).unwrap();
    assert_routes_alike(&model, &records, "out of range");

    let (mut reader, mut scratch) = (model.arrow_reader(), Scratch::default());
    let errors =
        model.compile().unwrap().route(&reader.batch(&records).unwrap(), &mut scratch).errors();
    assert_eq!(errors.iter().map(|(at, _)| *at).collect::<Vec<_>>(), [3, 70]);
    assert_eq!(errors[1].1.to_string(), "field `a` is of type int, but has the long 4294967301");
    let missing = reader.batch(&records.project(&[0]).unwrap()).map(|_| ()).unwrap_err();
    assert!(missing.to_string().starts_with("there is no column `d`"), "{missing}");
}

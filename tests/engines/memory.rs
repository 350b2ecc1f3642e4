//! Generated code stays inside its strings and its columns.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray, StringViewArray};
use rowmatch::{Engine, Field, Kind, Scratch, Value};

use crate::batches::{array, assert_routes_alike, filter};
use crate::fence::Fence;
use crate::values::Palette;
use crate::{each_seed, texts};

#[test]
fn strings_against_a_fence() {
    let scratch = &mut Scratch::default();
    for (when, model) in texts::models() {
        let [reference, scan, compiled] = [Engine::Interpreter, Engine::Scan, Engine::Compiled]
            .map(|engine| model.compile_with(engine).unwrap());
        let mut reader = model.arrow_reader();
        for (text, fence) in texts::of_every_length().flat_map(|it| Fence::BOTH.map(|at| (it, at)))
        {
            let expected = reference.find(&[text.into()], scratch).unwrap().to_vec();
            let (bytes, about) = (fence.bytes(text.as_bytes()), format!("{when} on {text:?}"));
            let event = [Value::String(str::from_utf8(&bytes).unwrap())];
            for matcher in [&scan, &compiled] {
                assert_eq!(matcher.find(&event, scratch).unwrap(), expected, "{about}");
            }
            let columns: [ArrayRef; 2] = [
                Arc::new(StringArray::from(vec![text])),
                Arc::new(StringViewArray::from(vec![text])),
            ];
            for column in columns {
                let records = RecordBatch::try_from_iter([("s", fence.array(&column))]).unwrap();
                let found = compiled.find_batch(&reader.batch(&records).unwrap(), scratch);
                assert_eq!(found.get(0).unwrap(), expected, "{about}");
            }
        }
    }
}

#[test]
fn empty_and_sliced_columns_against_a_fence() {
    let kinds = [
        ("a", Kind::Int),
        ("n", Kind::Long),
        ("x", Kind::Double),
        ("s", Kind::String),
        ("t", Kind::Bool),
        ("d", Kind::Decimal),
        ("day", Kind::Date),
    ];
    let input = kinds.map(|(name, kind)| Field::new(name, kind.or_null()));
    // Every kernel, then vectors, bits, and tests that go event by event.
    let predicates = [
        "#a >= 3 and #n < 5 and #x > 1.5",
        "#s == 'ab' or #s == 'aaaaaaa'",
        "#a != null and #n != null and #x != null and (#a * #n > 10 or #x * #a > 2.5 or #a < #n)",
        "#t == null or (#t and #day == null)",
        "#d > 1 or #s < 'b'",
    ];
    let model = filter(&input, &predicates.map(String::from), "spel");
    each_seed(40, |rng| {
        let (palette, fence) = (Palette::new(rng, 4), rng.choice(Fence::BOTH).unwrap());
        // A kernel takes 64 events at a time, in blocks of 1,024.
        let len = rng.choice([0, 1, 63, 64, 64, 65, 128, 1024, 1088]).unwrap();
        let start = if len < 64 { 40 } else { rng.choice([0, 0, 3, 8]).unwrap() };
        let columns = input.iter().map(|field| {
            let ty = field.ty.with_nullable(rng.bool());
            let values: Vec<_> = (0..start + len).map(|_| palette.value(&ty, rng)).collect();
            Some((&field.name, fence.array(&array(&values, &ty.kind, rng)?)))
        });
        // Not all decimals fit one column.
        let Some(columns) = columns.collect::<Option<Vec<_>>>() else { return };
        let records = RecordBatch::try_from_iter(columns).unwrap().slice(start, len);
        assert_routes_alike(&model, &records, &format!("{len} from {start}, {fence:?}"));
    });
}

//! The shared cases and the interpreter's outcomes, as the data that `cases.c` declares.

use std::path::Path;

use arrow_array::ffi::FFI_ArrowSchema;
use arrow_array::{Array, RecordBatch, StructArray};
use arrow_data::ArrayData;
use rowmatch::formats::{Notation, arrow, json};
use rowmatch::{Decision, Engine, EventError, Model, Scratch, Value};

/// The source of the array `cases`, and how many events they have.
pub fn as_c(folder: &Path) -> (String, usize) {
    let cases = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let (cases, counts): (Vec<_>, Vec<usize>) =
        cases.filter(|it| it.is_dir()).map(|it| case(&it)).unzip();
    (
        format!("static const struct shared_case cases[] = {{{}, {{0}}}};\n", cases.join(",\n")),
        counts.iter().sum(),
    )
}

fn case(folder: &Path) -> (String, usize) {
    let path = folder.join("model.toml");
    let model = Model::load(&path).unwrap();
    let (matcher, scratch) =
        (model.compile_with(Engine::Interpreter).unwrap(), &mut Scratch::default());
    let lines = std::fs::read_to_string(folder.join("events.jsonl")).unwrap();
    let (notation, arena) =
        (Notation { timezone: model.timezone(), ..Notation::default() }, Default::default());
    let events =
        lines.lines().map(|line| json::event(line, model.input(), &notation, &arena).unwrap());
    let events: Vec<_> = events.collect();

    // A column has one scale, so a batch's decimals may be written differently.
    let columns = model.input().iter().enumerate().map(|(at, field)| {
        let values: Vec<_> = events.iter().map(|event| event[at]).collect();
        (&field.name, arrow::array(&values, &field.ty.kind).unwrap())
    });
    let (batch, mut batched) = (RecordBatch::try_from_iter(columns).unwrap(), Vec::new());
    matcher.decide_arrow(&batch, scratch, |_, it| batched.push(outcome(it))).unwrap();

    let each = lines.lines().zip(&events).zip(batched).map(|((line, event), batched)| {
        let alone = outcome(matcher.decide(event, scratch));
        format!("{{{}, {}, {alone}, {batched}}}\n", text(line), values(event.iter().copied()))
    });
    let (each, data) = (array_of("struct event", each), StructArray::from(batch).to_data());
    let (path, schema) =
        (text(path.to_str().unwrap()), schema(&data.data_type().try_into().unwrap()));
    (format!("{{{path}, {each}, {}, {}, {schema}}}", events.len(), array(&data)), events.len())
}

fn outcome(outcome: Result<Decision<'_>, EventError>) -> String {
    let it = match outcome {
        Ok(decision) => decision,
        Err(error) => return format!("{{.error = {}}}", text(&error.to_string())),
    };
    let ids = array_of("int64_t", it.ids().map(|id| id.to_string()));
    let values = values(it.records().flat_map(|record| record.values()));
    let counts = format!("{}, {}, {}", it.ids().len(), it.records().len(), it.is_default());
    format!("{{NULL, {ids}, {counts}, {values}, {}}}", text(&it.to_json()))
}

fn array_of(ty: &str, items: impl Iterator<Item = String>) -> String {
    match Vec::from_iter(items) {
        items if items.is_empty() => "NULL".into(),
        items => format!("({ty}[]){{{}}}", items.join(", ")),
    }
}

fn text(text: &str) -> String {
    format!("\"{}\"", String::from_iter(text.bytes().map(|byte| format!("\\{byte:o}"))))
}

fn values<'a>(values: impl Iterator<Item = Value<'a>>) -> String {
    array_of("rowmatch_value", values.map(value))
}

fn value(value: Value<'_>) -> String {
    let long = |number: i64| format!("(int64_t){}u", number as u64);
    let member = match value {
        Value::Null => "int32 = 0".into(),
        Value::Bool(it) => format!("boolean = {it}"),
        Value::Int(it) => format!("int32 = {it}"),
        Value::Long(it) => format!("int64 = {}", long(it)),
        Value::Double(it) => format!("int64 = {}", long(it.to_bits() as i64)),
        Value::Decimal(it) => {
            format!(
                "decimal = {{{}u, {}, {}}}",
                it.mantissa() as u64,
                it.mantissa() >> 64,
                it.scale()
            )
        }
        Value::String(it) => format!("string = {{{}, {}}}", text(it), it.len()),
        Value::Date(it) => format!("date = {}", it.epoch_days()),
        Value::Time(it) => format!("time = {}", it.nanos()),
        Value::DateTime(it) | Value::Instant(it) | Value::Duration(it) => {
            format!("moment = {{{}, {}}}", it.seconds(), it.subsecond_nanos())
        }
        Value::Ip(it) => format!("ip = {{{}u, {}u}}", it.position() >> 64, it.position() as u64),
        Value::List(it) | Value::Record(it) => {
            format!("items = {{{}, {}}}", values(it.iter().copied()), it.len())
        }
    };
    let variant: String =
        format!("{value:?}").chars().take_while(char::is_ascii_alphabetic).collect();
    format!("{{ROWMATCH_{}, {{.{member}}}}}", variant.to_uppercase())
}

fn schema(it: &FFI_ArrowSchema) -> String {
    let (format, name) = (text(it.format()), text(it.name().unwrap_or_default()));
    let (count, children) =
        (it.children().count(), array_of("struct ArrowSchema *", it.children().map(schema)));
    format!(
        "&(struct ArrowSchema){{{format}, {name}, NULL, 2, {count}, {children}, NULL, release_schema, NULL}}"
    )
}

fn array(it: &ArrayData) -> String {
    let bytes = |bytes: &[u8]| array_of("uint8_t", bytes.iter().map(u8::to_string));
    let validity = bytes(it.nulls().map_or(&[], |nulls| nulls.validity()));
    let buffers = [validity].into_iter().chain(it.buffers().iter().map(|buffer| bytes(buffer)));
    let children = array_of("struct ArrowArray *", it.child_data().iter().map(array));
    let counts = [it.len(), it.null_count(), 0, it.buffers().len() + 1, it.child_data().len()];
    let (counts, buffers) =
        (counts.map(|count| count.to_string()).join(", "), array_of("const void *", buffers));
    format!("&(struct ArrowArray){{{counts}, {buffers}, {children}, NULL, release_array, NULL}}")
}

//! The input types that are worked out from a condition.

use rowmatch::check::{self, Scope};
use rowmatch::{Field, Kind};
use rowmatch_ir::Program;

/// The inferred input as a record type, and how many guesses it took. It must typecheck.
fn infer(condition: &str, sample: &str) -> (String, usize) {
    let columns = [("N", Kind::Int), ("X", Kind::Decimal), ("S", Kind::String), ("D", Kind::Date)];
    let columns = columns.map(|(name, kind)| Field::new(name, kind.or_null()));
    let sample = rowmatch::import::Sample::read(sample.as_bytes()).unwrap().kinds();
    let scope = Scope { columns: Some(&columns), ..Scope::new(&sample) };
    let inference = check::infer(condition, &scope).unwrap();
    let scope = Scope { input: &inference.input, ..scope };
    check::condition(condition, &scope, &mut Program::default()).expect(condition);
    (Kind::Record(inference.input.into()).to_string(), inference.guesses.len())
}

#[test]
fn from_use() {
    for (condition, input) in [
        ("#input.age > #ROW.N and #vip", "{age: int, vip: bool}"),
        ("#a == #b and #b == #c and #c == #ROW.D", "{a: date, b: date, c: date}"),
        ("#n > #ROW.N and #n < #ROW.X", "{n: decimal}"),
        ("#n between {#ROW.N, 2.5}", "{n: double}"),
        (
            "#a == null or (#b ?: 'x') == #a or #c?.startsWith(#ROW.S)",
            "{a: string?, b: string?, c: string?}",
        ),
        (
            "#l.^[#this == #ROW.S] != null and #c.kind == #ROW['S']",
            "{l: list<string>, c: {kind: string}}",
        ),
        (
            "#items.?[qty > 1 and sku matches 'a'].size > 0",
            "{items: list<{qty: int, sku: string}>}",
        ),
        ("#items.![sku].contains(#ROW.S)", "{items: list<{sku: string}>}"),
        ("{'a', 'b'}.contains(#s) and #l[0] == 1L", "{s: string, l: list<long>}"),
        ("#l.contains(#ROW.N)", "{l: list<int>}"),
        (
            "#d.isAfter(#ROW.D) and #t.isBefore('12:00') and #u > '2024-01-01T00:00'",
            "{d: date, t: time, u: datetime}",
        ),
        ("#DATE.isBetween(#d, #ROW.D, #e)", "{d: date, e: date}"),
        ("#s.toLowerCase == #ROW.S and #ROW.S.equalsIgnoreCase(#t)", "{s: string, t: string}"),
        ("#input.size > 1 and #input['a b']", "{size: int, a b: bool}"),
        ("#input > #ROW.N", "{input: int}"),
        ("#input.x and #x > 1", "{input: {x: bool}, x: int}"),
    ] {
        assert_eq!(infer(condition, "{}"), (input.into(), 0), "{condition}");
    }
}

#[test]
fn what_is_open_is_said_and_a_sample_settles_it() {
    for (condition, guessed, sample, settled) in [
        ("#a == #b", "{a: string, b: string}", r#"{"a": true}"#, "{a: bool, b: bool}"),
        ("#a.contains('x')", "{a: string}", r#"{"a": []}"#, "{a: list<string>}"),
        ("#a / 2 > #ROW.N", "{a: int}", r#"{"a": 0.5}"#, "{a: double}"),
        ("#a.year > 2000", "{a: date}", r#"{"a": {"year": 1}}"#, "{a: {year: int}}"),
        ("#a.year > 2000", "{a: date}", r#"{"a": "2024-01-01T10:00"}"#, "{a: datetime}"),
    ] {
        assert!(matches!(infer(condition, "{}"), (input, 1..) if input == guessed), "{condition}");
        assert_eq!(infer(condition, sample), (settled.into(), 0), "{condition}");
    }
}

#[test]
fn a_sample_neither_overrules_use_nor_adds_nulls() {
    let sample = r#"{"code": "2024-01-01", "n": null, "unused": 1}"#;
    assert_eq!(
        infer("#code == #ROW.S and #n > #ROW.N", sample),
        ("{code: string, n: int}".into(), 0)
    );
}

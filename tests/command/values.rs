//! Values as cells and as JSON: each spelling has one meaning, or is refused.

use bumpalo::Bump;
use rowmatch::check::parse_type;
use rowmatch::formats::{Notation, json, text};

use crate::support::Folder;

/// What a cell is, in JSON, or why it is refused.
fn cell(ty: &str, spelling: &str, notation: &Notation) -> String {
    let (ty, arena, mut out) = (parse_type(ty).unwrap(), Bump::new(), Vec::new());
    let value = match text::read(spelling, &ty, notation, &arena) {
        Ok(value) => value,
        Err(why) => return why,
    };
    json::write(&mut out, value, &ty.kind);
    let written = String::from_utf8(out).unwrap();
    assert_eq!(json::parse(&written, &ty, notation, &arena), Ok(value));
    let shown = text::show(value, &ty.kind);
    assert_eq!(text::read(&shown, &ty, &Notation::default(), &arena), Ok(value));
    written
}

#[test]
fn spellings_with_one_meaning_are_read_and_can_be_read_back() {
    let cases = [
        ("int", " 5.0 ", "5"),
        ("int", "5e0", "5"),
        ("int", "1,234,567", "1234567"),
        ("int", "−1 234", "-1234"),
        ("int?", "", "null"),
        ("long", "9007199254740993", "9007199254740993"),
        ("double", "15%", "0.15"),
        ("double", "1,234.5", "1234.5"),
        ("double", "-0.0", "-0.0"),
        ("double", "-inf", "\"-Infinity\""),
        ("decimal", "19.990", "19.990"),
        ("decimal", "1e-30", "0.000000000000000000000000000001"),
        ("decimal", "3.141592653589793e-25", "0.0000000000000000000000003141592653589793"),
        ("instant", "2024-07-01T17:00+02:00[Europe/Berlin]", "\"2024-07-01T15:00:00Z\""),
        ("instant", "2024-07-01T17:00:00Z[UTC]", "\"2024-07-01T17:00:00Z\""),
        ("instant", "2024-01-01T17:00[Europe/Berlin]", "\"2024-01-01T16:00:00Z\""),
        ("bool", "TRUE", "true"),
        ("string", "01234", "\"01234\""),
        ("date", "2025/4/3", "\"2025-04-03\""),
        ("date", "3 Apr 2025", "\"2025-04-03\""),
        ("date", "April 3, 2025", "\"2025-04-03\""),
        ("date", "03.04.2025", "\"2025-04-03\""),
        ("date", "13/04/2025", "\"2025-04-13\""),
        ("date", "2025-04-03 00:00:00", "\"2025-04-03\""),
        ("time", "2:30 PM", "\"14:30:00\""),
        ("datetime", "2025-04-03 14:30:00.5", "\"2025-04-03T14:30:00.500\""),
        ("instant", "2025-06-01T12:00+02:00", "\"2025-06-01T10:00:00Z\""),
        ("instant", "2025-06-01 12:00:00 -0530", "\"2025-06-01T17:30:00Z\""),
        ("duration", "-P1DT0.5S", "\"PT-24H-0.5S\""),
        ("duration", "26:30:00", "\"PT26H30M\""),
        ("list<{a: long?}>", r#"[{"a": 1, "b": 2}, {}]"#, r#"[{"a":1},{"a":null}]"#),
    ];
    for (ty, spelling, expected) in cases {
        assert_eq!(cell(ty, spelling, &Notation::default()), expected, "{spelling}");
    }
}

#[test]
fn what_is_ambiguous_or_inexact_is_refused_with_the_cause() {
    let cases = [
        ("int", "", "a value is required"),
        ("int", "5.5", "not a whole number"),
        ("int", "2147483648", "out of the range"),
        ("int", "1.000", "decimal = \",\""),
        ("int", "1,000", "decimal = \".\""),
        ("int", "1e-50", "not a whole number"),
        ("instant", "2024-01-01T17:00[Europe/Bonn]", "not an instant"),
        ("int", "1-5", "not an int"),
        ("long", "1e30", "out of the range"),
        ("double", "12,50", "decimal = \",\""),
        ("double", "1e999", "out of the range"),
        ("double", "1e-999", "out of the range"),
        ("double", "NA", "not a double"),
        ("date", "2024-02-30", "not a date"),
        ("date", "03/04/2025", "date_format = \"%d/%m/%Y\""),
        ("date", "03/04/25", "date_format = \"%d/%m/%y\""),
        ("date", "2025-04-03T10:00", "time of day"),
        ("datetime", "2025-04-03T10:00Z", "is an instant"),
        ("duration", "P1M", "not a duration"),
        ("list<int>", "[1, \"2\"]", "element 2"),
    ];
    for (ty, spelling, expected) in cases {
        let said = cell(ty, spelling, &Notation::default());
        assert!(said.contains(expected), "{spelling}: {said}");
    }
}

#[test]
fn settings_settle_what_is_ambiguous() {
    let mut notation = Notation { timezone: chrono_tz::Europe::Warsaw, ..Notation::default() };
    notation.set("decimal", ",").unwrap();
    notation.set("date_format", "%m/%d/%Y").unwrap();
    assert_eq!(cell("double", "1.234", &notation), "1234.0");
    assert_eq!(cell("decimal", "12,50", &notation), "12.50");
    assert!(cell("double", "12.5", &notation).contains("not a double"));
    assert_eq!(cell("instant", "03/04/2025 12:00", &notation), "\"2025-03-04T11:00:00Z\"");
    assert!(cell("instant", "2025-03-30T02:30", &notation).contains("skips"));
    assert!(cell("instant", "2025-10-26T02:30", &notation).contains("repeats"));
    // The zone database lists changes of the clocks only up to 2099.
    assert_eq!(cell("instant", "2150-07-01T12:00", &notation), "\"2150-07-01T10:00:00Z\"");
    assert!(cell("instant", "2150-03-29T02:30", &notation).contains("skips"));
    assert!(notation.set("date_format", "%d/%m/%Y %H:%M").unwrap_err().contains("date alone"));
}

#[test]
fn eval_prints_json_and_tells_a_failure_from_an_invalid_call() {
    let folder = Folder::new();
    assert_eq!(folder.run("eval --var a:decimal=0.1 --var b:decimal=0.2 #a+#b").ok(), "0.3\n");
    assert_eq!(folder.run("eval --var x:double=\"NaN\" {a:{#x}}").ok(), "{\"a\":[\"NaN\"]}\n");
    folder.run("eval --var n:int=2147483647 #n+1").fails(1, &["overflow"]);
    folder.run("eval --var n:int=\"20\" #n").fails(2, &["the text `\"20\"` is not an int"]);
    folder.run("eval --var age:int=1 #aeg").fails(2, &["did you mean"]);
}

#[test]
fn objects_are_scanned_as_serde_json_reads_them() {
    let valid = r#"{"a":-0.5,"long key é":"x\n", "b" : [1,{"c":null}],"\u0064":1e3,"e":true,"f":"plain text here","g":10}"#;
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..20_000 {
        let mut text: Vec<char> = valid.chars().collect();
        let at = random.usize(..text.len());
        text.splice(
            at..at + random.usize(..2),
            random
                .choice("\"\\{}[],:.-0e1 \t\u{1}x".bytes())
                .map(char::from)
                .filter(|_| random.u8(..4) > 0),
        );
        let (text, mut members) = (String::from_iter(text), serde_json::Map::new());
        let outcome = json::members(&text, |key, value| {
            members.insert(key.into(), serde_json::from_str(value).map_err(|e| e.to_string())?);
            Ok(())
        });
        accepted += usize::from(outcome.is_ok());
        assert_eq!(outcome.ok().map(|()| members), serde_json::from_str(&text).ok(), "{text}");
    }
    assert!(accepted > 2000);
}

#[test]
fn an_event_is_read_alike_whatever_came_before_it() {
    let input =
        "a = 'double'\nb = 'list<int?>?'\nisOn = 'bool?'\nf = 'string'\ng = 'int'\nd = 'date?'";
    let result = "a = 'a'\nb = 'b'\nisOn = 'isOn'\nf = 'f'\ng = 'g'\nd = 'd'";
    let model = format!("[input]\n{input}\n[result]\n{result}");
    let matcher = rowmatch::Model::parse(&model, "m.toml").unwrap().compile().unwrap();
    let usual = r#"{"a":12.5,"other":"x\n","b":[1,null],"is_on":true,"f":"text","g":1070,"d":"2026-01-02"}"#;
    let (mut random, mut events) = (fastrand::Rng::with_seed(1), Vec::new());
    for _ in 0..20_000 {
        let (mut text, at) = (usual.to_owned(), random.usize(..usual.len()));
        let other = random
            .choice("\"\\{}[],:.-0e1 \tgx".bytes())
            .map(char::from)
            .filter(|_| random.u8(..4) > 0);
        text.replace_range(at..at + random.usize(..2), &String::from_iter(other));
        events.push(text);
    }
    let decide = |event: &str, scratch: &mut rowmatch::Scratch| {
        matcher.decide_json(event, scratch).map(|it| it.to_json()).map_err(|it| it.to_string())
    };
    let alone = Vec::from_iter(events.iter().map(|it| decide(it, &mut Default::default())));
    assert!((4000..16_000).contains(&alone.iter().flatten().count()));
    for (event, expected) in events.iter().zip(&alone) {
        let mut scratch = Default::default();
        decide(usual, &mut scratch).unwrap();
        assert_eq!(&decide(event, &mut scratch), expected, "{event}");
    }

    let folder = Folder::new();
    folder.write("m.toml", &model);
    folder.write("e.jsonl", format!("{usual}\n{}\n", events.join("\n")));
    let lines = folder.run("run m.toml e.jsonl --emit rows").stdout;
    assert_eq!(lines.lines().count(), 1 + events.len());
    for ((line, expected), event) in lines.lines().skip(1).zip(&alone).zip(&events) {
        assert_eq!(
            Some(line).filter(|it| it.starts_with('[')),
            expected.as_deref().ok(),
            "{event}"
        );
    }
}

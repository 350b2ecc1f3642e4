//! Events as programs export them, and as they go wrong.

use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::*;
use rowmatch::formats::csv::{Dialect, Splitter, whole_records};

use crate::support::{Folder, resaved};

const IDS: &str = "[5]\n[4]\n[]\n[11]\n";
const GOOD: &str = r#"{"age":45,"gender":"Male","isBigSpender":true}"#;

#[test]
fn resaved_events_give_the_clean_result() {
    let folder = Folder::offers();
    for (name, bytes) in resaved(&folder.read("events.csv")) {
        assert_eq!(folder.pipe("run model.toml --emit ids", &bytes).ok(), IDS, "piped {name}");
        let output =
            folder.write("e.csv", bytes).run("run model.toml e.csv --to csv --select customer,row");
        assert_eq!(
            output.ok().replace('"', ""),
            "customer,row\nC-1001,5\nC-1002,4\nC-1003,\nC-1004,11\n",
            "{name}"
        );
    }
}

#[test]
fn json_may_be_an_array_or_laid_out_over_lines() {
    let folder = Folder::offers();
    let lines = folder.read("events.jsonl").replace("C-1002", r#"]\"}{\\"#);
    let array = format!("[{}]", lines.trim().replace('\n', ","));
    let spread = |json: &str| json.replace("{\"c", "{\n  \"c").replace(",\"", ",\n  \"");
    for json in [&array, &spread(&array), &spread(&lines), &lines.replace('\n', "\r\n\r\n")] {
        assert_eq!(folder.pipe("run model.toml --emit ids", json).ok(), IDS, "{json}");
    }
    folder.pipe("run model.toml", &array[..array.len() - 1]).fails(2, &["cut short"]);
    for nothing in ["", "[]", "age,gender,isBigSpender\n"] {
        assert_eq!(folder.pipe("run model.toml", nothing).ok(), "");
    }
}

#[test]
fn json_is_never_coerced_and_a_bad_line_costs_only_itself() {
    let cases = [
        (GOOD.replace("45", "\"45\""), "field `age`: the text"),
        (GOOD.replace("45", "45.5"), "not a whole number"),
        (GOOD.replace("45", "null"), "field `age`: a value is required"),
        (GOOD.replace("45", "045"), "not JSON"),
        (GOOD.replace("\"Male\"", "1"), "field `gender`"),
        (GOOD.replace("\"age", "\"AGE\": 1, \"Age"), "`age` is there twice"),
        (GOOD.replace("45", "45,\"age\":1"), "twice"),
        (GOOD.replace('}', ""), "not JSON"),
        (GOOD.replace('}', ",}"), "not JSON"),
        (format!("{GOOD}{GOOD}"), "not JSON"),
        ("[1]".into(), "not a JSON object"),
        (format!("{{\"x\":\"{}\"}}", "a".repeat(17 << 20)), "limit of 16 MB"),
    ];
    let folder = Folder::offers();
    for (bad, said) in cases {
        let ran = folder.pipe("run model.toml --emit ids", format!("{bad}\n{GOOD}\n"));
        let output = ran.fails(1, &["line 1: ", said]);
        assert!(output.starts_with("{\"error\":") && output.ends_with("\"}\n[5]\n"), "{output}");
    }
    let deep =
        GOOD.replace("45", &format!("4.5e1,\"x\":{}{}", "[".repeat(99_999), "]".repeat(99_999)));
    assert_eq!(folder.pipe("run model.toml --emit ids", deep).ok(), "[5]\n");
}

#[test]
fn a_bad_record_costs_only_itself_and_is_rejected_as_it_came() {
    let folder = Folder::offers();
    let header = b"age,gender,isBigSpender\r\n";
    let bad = b"1,\"Male,true\r\n2,M\xe4le,true\r\n3,Male\r\n4,Male,true,x\r\n,Male,true\r\n";
    folder.write("e.csv", [&header[..], bad, b"45,\"Male\",true\r\n"].concat());
    let said = [
        "line 2: a cell opens",
        "line 3: the text is not UTF-8",
        "--encoding",
        "line 4",
        "line 5",
        "line 6",
    ];
    let output = folder.run("run model.toml e.csv --to csv --select row --rejects r.csv");
    assert_eq!(output.fails(1, &said), "row\n5\n");
    assert_eq!(std::fs::read(folder.path("r.csv")).unwrap(), [&header[..], bad].concat());
    folder
        .write("e.csv", "age,gender\n")
        .run("run model.toml e.csv")
        .fails(2, &["no column `isBigSpender`"]);
}

#[test]
fn a_repeated_column_fails_before_the_first_event() {
    let events = "age,gender,isBigSpender,age\n45,Male,true,16\n";
    assert_eq!(Folder::offers().pipe("run model.toml", events).fails(2, &["`age` twice"]), "");
}

#[test]
fn the_zone_of_the_host_is_never_used() {
    let folder = Folder::new();
    let arguments = ["run", "--where", "at == timestamp('2025-06-01 12:00')", "e.csv"];
    folder.write("e.csv", "at\n2025-06-01T12:00Z\n2025-06-01T12:00\n2025-06-01T03:00Z\n");
    let output = folder.command(&arguments).env("TZ", "Asia/Tokyo").output().unwrap();
    assert_eq!(output.stdout, b"at\n2025-06-01T12:00Z\n2025-06-01T12:00\n", "{output:?}");
}

#[test]
fn other_fields_pass_through_untouched() {
    let folder = Folder::offers();
    let late = GOOD.replace('}', r#","id":12345678901234567890.10,"tags":["a,b"],"Gender":"?"}"#);
    folder.write("e.jsonl", format!("{}{late}\n", format!("{GOOD}\n").repeat(5000)));
    let output = folder.run("run model.toml e.jsonl --to csv").ok();
    assert!(output.starts_with("age,gender,isBigSpender,id,tags,Gender,MinAge,MaxAge,ROW.Gender,"));
    assert!(
        output.ends_with(
            "true,12345678901234567890.10,\"[\"\"a,b\"\"]\",?,30,50,Male,true,Premium\n"
        )
    );
    // On a pipe the columns are fixed before that event comes, so it fails rather than lose any.
    folder.pipe("run model.toml --to csv", folder.read("e.jsonl")).fails(1, &["line 5001", "`id`"]);
}

#[test]
fn arrow_columns_are_converted_only_if_nothing_is_lost() {
    let folder = Folder::offers();
    let batch = |genders: [&str; 3]| {
        let columns: [(&str, ArrayRef); 4] = [
            ("Age", Arc::new(Float64Array::from(vec![Some(45.0), Some(45.5), None]))),
            ("gender", Arc::new(DictionaryArray::<Int8Type>::from_iter(genders))),
            ("isBigSpender", Arc::new(BooleanArray::from(vec![true; 3]))),
            ("at", Arc::new(TimestampSecondArray::from(vec![60; 3]).with_timezone("+01:00"))),
        ];
        RecordBatch::try_from_iter(columns).unwrap()
    };
    let batches = [batch(["Male", "x", "x"]), batch(["Female", "y", "y"])];
    let file = std::fs::File::create(folder.path("e.arrows")).unwrap();
    let mut writer = arrow_ipc::writer::StreamWriter::try_new(file, &batches[0].schema()).unwrap();
    batches.iter().for_each(|batch| writer.write(batch).unwrap());
    writer.finish().unwrap();

    let said = ["row 2: field `age`: `45.5`", "row 6: field `age`: a value is required"];
    folder.run("run model.toml e.arrows -o out.arrow --rejects r.arrow").fails(1, &said);
    let output = folder.run("run model.toml out.arrow --to csv --select at,gender,row");
    assert_eq!(
        output.ok(),
        "at,gender,row\n1970-01-01T00:01:00Z,Male,5\n1970-01-01T00:01:00Z,Female,7\n"
    );
    folder.run("run model.toml r.arrow").fails(1, &["4 of 4 events failed"]);
}

#[test]
fn where_a_stream_is_cut_never_changes_its_records() {
    let dialect = Dialect { delimiter: b',', newline: b'\n', padded: false };
    let records = |bytes: &[u8]| {
        let (mut splitter, mut records) = (Splitter::new(bytes, 0, dialect), Vec::new());
        loop {
            let mut cells = Vec::new();
            let Some(record) = splitter.next(&mut cells) else { return records };
            let cells: Vec<Vec<u8>> =
                cells.iter().map(|cell| bytes[cell.range()].to_vec()).collect();
            records.push((record.broken, cells));
        }
    };
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let text: Vec<u8> =
            (0..random.usize(..200)).map(|_| b"aaaa,,\"\n\r "[random.usize(..10)]).collect();
        let (head, tail) =
            text.split_at(whole_records(&text[..random.usize(..=text.len())], dialect));
        assert_eq!(
            [records(head), records(tail)].concat(),
            records(&text),
            "{}",
            text.escape_ascii()
        );
    }
}

#[test]
fn a_header_that_comes_again_is_no_event() {
    let folder = Folder::new();
    let run = |events| folder.run_with(&["run", "--where", "a != 'x'"], events);
    assert_eq!(run("a,b\np,q\na,b\na,c\n").ok(), "a,b\np,q\na,c\n");
    run("a,b\np,q\nb,a\nq,p\n").fails(2, &["line 3", "another order"]);
    let output = run("a\np\na\n\"a\"\n").fails(1, &["line 3", "repeats the header"]);
    assert_eq!(output, "a\np\n\"a\"\n");
}

#[test]
fn text_on_a_pipe_is_json_only_if_it_starts_with_a_bracket() {
    let folder = Folder::new();
    folder.write("m.toml", "input.x = 'int?'\nfilter.predicates = ['x > 0']");
    for (events, expected) in [
        (r#"[{"x":1,"id":5}]"#, "x,id\n1,5\n"),
        ("\n\n\n\n\n\n{\"x\":1,\"id\":5}", "x,id\n1,5\n"),
        ("id,x\n{6f1c},1\n", "id,x\n{6f1c},1\n"),
        ("x,\"a\nb\"\n1,2\n", "x,\"a\nb\"\n1,2\n"),
        ("id,x\r\r\n7,1\r\r\n", "id,x\r\r\n7,1\r\r\n"),
    ] {
        assert_eq!(folder.pipe("run m.toml --to csv", events).ok(), expected);
    }
    folder.pipe("run m.toml", "1,2\n3,4\n").fails(2, &["neither JSON", "`x`"]);
}

#[test]
fn a_point_beside_semicolons_may_group_thousands() {
    let folder = Folder::new();
    for ty in ["double", "decimal"] {
        let rules = format!("match.table = 't.csv'\nmatch.columns.Min = '{ty}'");
        folder.write("m.toml", format!("input.x = '{ty}'\nmatch.when = '#x > #ROW.Min'\n{rules}"));
        folder
            .write("t.csv", "Min;v\n1.000;1\n")
            .run("check m.toml")
            .fails(2, &["decimal = \",\""]);
        folder.write("t.csv", "Min,v\n1.000,1\n");
        let run = |options: &str| {
            let events = "x;n\n2.500;1\n0.500;2\n1234.500;3\n2.5;4\n";
            folder.pipe(&format!("run m.toml --emit ids{options}"), events)
        };
        assert!(run("").fails(1, &["line 2", "--decimal"]).ends_with("}\n[]\n[1]\n[1]\n"));
        assert_eq!(run(" --decimal .").ok(), "[1]\n[]\n[1]\n[1]\n");
    }
}

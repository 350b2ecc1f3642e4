//! `test --record`, `--examples` and `--junit`, and `analyze --events`.

use std::path::Path;

use crate::support::Folder;

const MODEL: &str = r#"
input = { code = "string", note = "string?", count = "int" }
values.double = "count * 2"
result = { label = "labels.Label", note = { type = "string?", value = "note" }, tags = "tags.Tag", total = "double" }

[tables]
labels = { table = "labels.csv", conditions = ["code"], actions.Label = "string", hit = "unique" }
tags = { table = "tags.csv", conditions = ["count"], actions.Tag = "string" }
"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("m.toml", MODEL).write("labels.csv", "code,Label\na,=1+1\nb,<b>&\nc,c\n");
    folder.write("tags.csv", "count,Tag\n> 0,some\n> 5,many\n");
    folder
}

#[test]
fn what_is_recorded_passes_until_an_answer_changes() {
    let folder = folder();
    let events = r#"{"code": "a", "note": "null", "count": 1}
{"code": "b", "note": "", "count": 9}
{"code": "a", "count": 0}
{"code": "b", "note": " two\nlines\u0001 ", "count": 2}
{"code": "z", "count": 1}
{"code": "a", "count": "many"}
"#;
    folder.write("e.jsonl", events).run("test m.toml --record e.jsonl -o golden.jsonl").ok();
    let first = r#"{"input":{"code":"a","note":"null","count":1},"output":{"label":"=1+1","note":"null","tags":["some"],"total":2}}"#;
    assert_eq!(folder.read("golden.jsonl").lines().next(), Some(first));
    let report = folder.run("test m.toml --examples golden.jsonl").ok();
    assert!(
        report.ends_with("rule 3 (sheet row 4) of `labels`\n6 of 6 examples passed.\n"),
        "{report}"
    );

    folder.write("m.toml", format!("examples = 'golden.jsonl'\n{MODEL}"));
    folder.write("labels.csv", "code,Label\na,=1+1\nb,<i>\nz,z\n");
    let ran = folder.run("test m.toml --junit report.xml");
    assert!(ran.stdout.contains("3 of 6 examples passed"), "{}", ran.stdout);
    let xml = folder.read("report.xml");
    let (mut reader, mut elements) = (quick_xml::Reader::from_str(&xml), Vec::new());
    loop {
        use quick_xml::events::Event::{Empty, Eof, Start};
        match reader.read_event().unwrap() {
            Start(tag) | Empty(tag) => elements.push(tag.name().as_ref().to_owned()),
            Eof => break,
            _ => {}
        }
    }
    let count = |name: &str| elements.iter().filter(|it| *it == name).count();
    assert_eq!((count("testcase"), count("failure"), elements.len()), (6, 3, 11), "{xml}");
    assert!(xml.contains("&lt;b&gt;&amp;") && !xml.contains('\u{1}'), "{xml}");
}

#[test]
fn every_kind_of_model_passes_what_it_has_recorded() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    for name in
        ["filter-ports", "flow-fan-out", "match-nested", "match-times", "rules-sum", "rules-unique"]
    {
        let [model, events] = ["model.toml", "events.jsonl"].map(|it| cases.join(name).join(it));
        let (folder, model) = (Folder::new(), model.to_str().unwrap());
        let lines =
            folder.run_with(&["test", model, "--record", events.to_str().unwrap()], "").stdout;
        let report =
            folder.write("g.jsonl", &lines).run_with(&["test", model, "--examples", "g.jsonl"], "");
        let count = lines.lines().count();
        assert!(
            count > 2 && report.ok().contains(&format!("{count} of {count} examples passed")),
            "{name}"
        );
    }
}

#[test]
fn mistakes_in_recording_and_in_recorded_files_are_named() {
    let folder = folder();
    folder.write("e.csv", "code,count\na,1\nb,many\n").write("e.jsonl", "{}\n");
    folder
        .run("test m.toml --record e.csv -o g.jsonl")
        .fails(1, &["Recorded 1 example", "line 3", "`many`"]);
    folder.run("test m.toml --record e.csv -o g.csv").fails(2, &[".jsonl"]);
    folder.run("test m.toml --record e.jsonl -o e.jsonl").fails(2, &["would overwrite"]);
    folder.run("test m.toml --examples g.jsonl --junit m.toml").fails(2, &["would overwrite"]);
    folder.write("g.jsonl", "\u{feff}{\"inpt\": {}}\r\n\r\n{\"input\": {\r\n");
    folder
        .run("test m.toml --examples g.jsonl")
        .fails(2, &["line 1", "`input`", "line 3", "no valid JSON"]);
    folder.run("test m.toml --examples absent.jsonl").fails(2, &["absent.jsonl", "cannot read"]);
}

#[test]
fn a_table_of_examples_has_columns_for_tables_and_values() {
    let folder = folder();
    folder.write("x.csv", "code,count,expect double,expect tags.Tag\nc,6,12,\"[\"\"some\"\",\"\"many\"\"]\"\nc,1,3,\n");
    let report = folder.run("test m.toml --examples x.csv").stdout;
    assert!(
        report.contains(r#"with {"double":2}"#) && report.contains("1 of 2 examples passed"),
        "{report}"
    );
}

#[test]
fn events_are_counted_for_every_row() {
    let folder = folder();
    folder.write("e.csv", "code,count\na,1\nb,many\na,7\nz,1\nb,0\n");
    let report = folder.run("analyze m.toml --events e.csv --kind unused --json").stdout;
    let lines = Vec::from_iter(report.lines().map(|it| it.parse::<serde_json::Value>().unwrap()));
    let [unused, counts] = &lines[..] else { panic!("{report}") };
    assert_eq!(
        (&unused["kind"], &unused["step"], &unused["rows"][0]),
        (&"unused".into(), &"labels".into(), &3.into())
    );
    assert_eq!((&counts["events"], &counts["failed"]), (&5.into(), &2.into()));
    assert!(counts["first_failure"].as_str().unwrap().starts_with("line 3: "), "{counts}");
    let rows =
        counts["tables"].as_array().unwrap().iter().flat_map(|it| it["rows"].as_array().unwrap());
    assert_eq!(Vec::from_iter(rows.map(|it| it["events"].as_u64().unwrap())), [2, 1, 0, 2, 1]);
    folder.run("analyze m.toml --kind unused").fails(2, &["--events"]);
    folder.run("analyze m.toml --kind gaps").fails(2, &["the kinds are"]);
}

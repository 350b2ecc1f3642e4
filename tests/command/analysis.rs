//! `analyze` and `diff`.

use serde_json::{Value, json};

use crate::support::Folder;

fn parcels() -> Folder {
    let folder = Folder::new();
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/parcels");
    for file in std::fs::read_dir(example).unwrap().map(Result::unwrap) {
        folder.write(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    folder
}

fn lines(output: &str) -> Vec<Value> {
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_sound_table_has_no_findings() {
    let folder = parcels();
    assert!(folder.run("analyze mended.toml").ok().starts_with("No faults"));
    assert!(folder.run("diff mended.toml mended.toml").ok().starts_with("No change"));
    assert_eq!(folder.run("diff mended.toml mended.toml --json").ok(), "");
}

#[test]
fn examples_run_as_they_are() {
    let folder = parcels();
    let findings = lines(&folder.run("analyze model.toml --json").fails(1, &[]));
    let [overlap, gap] = &findings[..] else { panic!("{findings:?}") };
    assert_eq!((&overlap["kind"], &overlap["rows"]), (&json!("overlap"), &json!([3, 4])));
    folder.pipe("run model.toml", overlap["example"].to_string()).fails(1, &["rules 3 and 4 fire"]);
    assert_eq!(folder.pipe("run model.toml", gap["example"].to_string()).ok(), "[]\n");
}

#[test]
fn real_events_are_counted_in_a_last_line() {
    let events = "{\"region\": \"NO\", \"weight\": 5.5}\n{\"region\": \"DK\", \"weight\": 1}\n";
    let ran = parcels().pipe("diff model.toml mended.toml --json --events -", events);
    let shift = json!({"events": 1, "first": "line 1", "before": [], "after": [{"price": 150}]});
    let mut last = lines(&ran.fails(1, &[])).pop().unwrap();
    let failure = last.as_object_mut().unwrap().remove("first_failure").unwrap().to_string();
    assert!(failure.contains("line 2") && failure.contains("DK"), "{failure}");
    assert_eq!(
        last,
        json!({"kind": "events", "rows": [], "example": null, "events": 2, "changed": 1, "failed": 1, "shifts": [shift]})
    );
}

#[test]
fn long_lists_are_cut_short() {
    let (folder, rows) = (parcels(), (1..=19).map(|kg| format!("*,{kg},{kg}\n")));
    folder.write("prices.csv", format!("region,weight,price\n{}", rows.collect::<String>()));
    let report = folder.run("analyze model.toml").fails(1, &[]);
    assert!(
        report.ends_with("... and 10 more gaps; `--all` lists them\n\nFound 20 gaps.\n"),
        "{report}"
    );
    assert_eq!(folder.run("analyze model.toml --all").fails(1, &[]).matches("[gap]").count(), 20);
}

#[test]
fn an_invalid_cell_is_a_finding_but_an_invalid_model_is_not() {
    let folder = parcels();
    folder.write("prices.csv", "region,weight,price\nNo,*,1\nSE,*,2\n");
    assert!(folder.run("analyze model.toml").fails(1, &[]).contains("did you mean `NO`?"));
    folder.run("diff model.toml mended.toml").fails(2, &["did you mean `NO`?"]);
    folder.write("prices.csv", "region,price\nNO,1\n");
    folder.run("analyze model.toml").fails(2, &["weight"]);
}

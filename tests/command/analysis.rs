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
    let last = lines(&ran.fails(1, &[])).pop().unwrap();
    let failure = last["first_failure"].to_string();
    assert!(failure.contains("line 2") && failure.contains("DK"), "{failure}");
    let expected = json!({
        "kind": "events", "rows": [], "example": null, "events": 2, "changed": 1, "failed": 1,
        "shifts": [shift], "totals": {"price": {"before": 0, "after": 150}},
    });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(last[key], *value));
}

#[test]
fn a_replay_is_the_same_in_every_format_and_on_any_number_of_threads() {
    let folder = parcels();
    let model = |fee| format!("input.n = 'int'\nresult.fee = '{fee}'");
    folder.write("old.toml", model("n * 0.01")).write("new.toml", model("max(n * 0.01, 150)"));
    let padding = "x".repeat(100);
    let rows = (0..20_000).map(|n| format!("{n},shop {},{padding}\n", n % 3));
    folder.write("e.csv", format!("n,Shop,note\n{}", String::from_iter(rows)));
    let tally = |options: &str| {
        let ran =
            folder.run(&format!("diff old.toml new.toml --json --by shop --events {options}"));
        lines(&ran.fails(1, &[])).pop().unwrap()
    };
    let one = tally("e.csv --threads 1");
    assert_eq!(one["totals"], json!({"fee": {"before": 1_999_900.0, "after": 3_124_975.0}}));
    assert_eq!(
        (&one["segments"][2]["value"], &one["segments"][2]["changed"]),
        (&json!("shop 2"), &json!(5000))
    );
    assert!(tally("e.csv --threads 3") == one);
    folder.write("e.csv", "n,shop\n5,a\n20000,b\n");
    for file in ["e.jsonl", "e.parquet"] {
        folder.run(&format!("run --where n>0 e.csv -o {file}")).ok();
        assert_eq!(tally(file)["segments"], tally("e.csv")["segments"], "{file}");
    }
    folder.run("diff old.toml new.toml --events e.csv --by fe").fails(2, &["`fe`", "`fee`"]);
}

#[test]
fn a_page_keeps_text_as_text_and_replaces_no_input() {
    let (folder, markup) = (parcels(), "<img src=x onerror=alert(1)>");
    let model = |cell| {
        format!(
            "input.who = 'string'\nrules = {{ table = '{cell}.csv', conditions = ['who'], actions.fee = 'int' }}"
        )
    };
    for (name, fee) in [("old", 1), ("new", 2)] {
        folder.write(&format!("{name}.toml"), model(name));
        folder.write(&format!("{name}.csv"), format!("who,fee\n'{markup}',{fee}\n"));
    }
    folder.write("e.jsonl", json!({"who": markup}).to_string());
    folder.run("diff old.toml new.toml --events e.jsonl --by who --html diff.html").fails(1, &[]);
    folder.run("analyze new.toml --html analyze.html");
    for page in ["diff.html", "analyze.html"].map(|name| folder.read(name)) {
        assert!(
            page.contains("&lt;img src=x") && !page.contains("<img") && !page.contains("<script")
        );
    }
    assert!(folder.read("diff.html").contains(r#"class="histogram""#));
    folder.run("diff old.toml new.toml --html new.csv").fails(2, &["would overwrite new.csv"]);
    folder.run("analyze new.toml --html new.csv").fails(2, &["would overwrite new.csv"]);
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

#[test]
fn a_part_that_does_not_load_is_never_passed_over() {
    let folder = Folder::new();
    folder.write("matrix.csv", "x,n,s\n< 5,1,2\n>= 5,on request,3");
    folder.write("plain.csv", "x,F\n*,2").write("list.csv", "Code\n1\non request");
    let matrix =
        "table = 'matrix.csv'\nmatrix = { rows = 'x', columns = 'r' }\nactions.Rate = 'int'";
    let plain = "[tables.b]\ntable = 'plain.csv'\nconditions = ['x']\nactions.F = 'int'";
    let list = "[constants]\ncodes = { type = 'list<int>', table = 'list.csv', column = 'Code' }";
    for parts in [
        format!("[tables.a]\n{matrix}\n[result]\np = 'a.Rate'"),
        format!("[tables.a]\n{matrix}\n{plain}\n[result]\np = 'b.F'"),
        format!("{list}\n{plain}\n[result]\np = 'b.F'"),
    ] {
        folder.write("m.toml", format!("[input]\nx = 'int'\nr = 'string'\n{parts}"));
        folder.run("analyze m.toml").fails(2, &["`on request` is not an int", "row 3"]);
    }
}

//! `rowmatch import` of Nussknacker scenarios.

use serde_json::{Value as Json, json};

use crate::support::Folder;

const NAMES: [&str; 2] = ["Decision Table", "Match condition"];

fn node(names: [&str; 2], columns: &[(&str, &str)], rows: Json, condition: &str) -> Json {
    let columns: Vec<Json> = columns
        .iter()
        .map(|(name, class)| json!({"name": name, "type": format!("java.{class}")}))
        .collect();
    let table = json!({"rows": rows, "columns": columns}).to_string();
    let parameters = [(names[0], &*table), (names[1], condition)]
        .map(|(name, text)| json!({"name": name, "expression": {"expression": text}}));
    json!({"type": "Enricher", "id": "pick", "service": {"id": "decision-table", "parameters": parameters}})
}

fn scenario(nodes: &[Json]) -> Folder {
    let folder = Folder::new();
    folder.write("s.json", json!({"nodes": nodes, "additionalBranches": []}).to_string());
    folder
}

#[test]
fn null_cells_empty_strings_and_blank_rows_survive() {
    let columns = [("Client type", "lang.String"), ("Max", "lang.Double")];
    let rows = json!([["", " 1.234d"], [null, null], ["(empty)", "1e3"], ["a,\"b\"\n", null]]);
    let condition = "(#ROW['Client type'] == null or #client.kind == #ROW['Client type'])\n\
                     && (#ROW.Max != null ? #input.total <= #ROW.Max : true)";
    let folder = scenario(&[node(NAMES, &columns, rows, condition)]);
    folder.run("import s.json --out out").ok();
    let events = [("", 1.2), ("", 1.3), ("(empty)", 5.0), ("a,\"b\"\n", 5.0)]
        .map(|(kind, total)| json!({"client": {"kind": kind}, "total": total}).to_string());
    let rows = folder.pipe("run out/model.toml --emit ids", events.join("\n")).ok();
    assert_eq!(rows, "[1,2]\n[2]\n[2,3]\n[2,4]\n");
}

#[test]
fn nested_tables_and_old_parameter_names() {
    let first =
        node(NAMES, &[("A", "lang.String")], json!([[null], [" "], ["x"]]), "#ROW.A != 'x'");
    let old = ["Basic Decision Table", "Expression"];
    let second = node(
        old,
        &[("Day", "time.LocalDate")],
        json!([["2024-01-05"]]),
        "#input.day.isAfter(#ROW.Day)",
    );
    let folder =
        scenario(&[json!({"type": "Filter", "nextFalse": [first]}), json!({"nexts": [[second]]})]);
    folder.run("import s.json --out out").ok();
    assert_eq!(folder.pipe("run out/model.toml --emit ids", "{}").ok(), "[1,2]\n");
    assert_eq!(
        folder.pipe("run out/model-2.toml --emit ids", r#"{"day": "2024-01-06"}"#).ok(),
        "[1]\n"
    );
}

#[test]
fn a_sample_settles_what_is_guessed() {
    let condition = "#input.tags.contains(#ROW.Tag) and #input.price > 5";
    let folder = scenario(&[node(NAMES, &[("Tag", "lang.String")], json!([["sms"]]), condition)]);
    folder
        .run("import s.json --out guessed")
        .fails(0, &["`tags` is taken to be a string, but a list", "--sample"]);
    folder
        .write("e.jsonl", "{\"tags\": [], \"price\": null}\n{\"tags\": [\"a\"], \"price\": 9.5}\n");
    assert!(!folder.run("import s.json --out out --sample e.jsonl").stderr.contains("taken to be"));
    assert!(
        folder.read("out/model.toml").contains("tags = \"list<string>\"\nprice = \"double\"\n")
    );
}

#[test]
fn every_bad_cell_is_named_and_nothing_is_written() {
    let columns = [("N", "lang.Integer"), ("X", "lang.Double")];
    let folder =
        scenario(&[node(NAMES, &columns, json!([["1", "inf"], [" 2", "1"], ["3"]]), "true")]);
    let phrases = ["row 1, column `X`", "` 2` is not a java.lang.Integer", "1 cells for 2 columns"];
    folder.run("import s.json --out out").fails(2, &phrases);
    assert!(!folder.path("out").exists());
    scenario(&[]).run("import s.json --out out").fails(2, &["no `decision-table`"]);
}

#[test]
fn a_condition_with_errors_is_written_and_reported() {
    let folder = scenario(&[node(
        NAMES,
        &[("N", "lang.Integer")],
        json!([["1"]]),
        "#RANDOM.nextInt > #ROW.N",
    )]);
    folder.run("import s.json --out out").fails(1, &["pass a random value as an input field"]);
    assert!(folder.read("out/model.toml").contains("#RANDOM.nextInt"));
}

#[test]
fn an_edited_model_is_not_overwritten() {
    let folder = scenario(&[node(NAMES, &[("N", "lang.Integer")], json!([["1"]]), "true")]);
    folder.run("import s.json --out out").ok();
    folder.run("import s.json --out out").ok();
    folder.write("out/model.toml", "edited").run("import s.json --out out").fails(2, &["--force"]);
    assert_eq!(folder.read("out/model.toml"), "edited");
    folder.run("import s.json --out out --force").ok();
    folder.run("check out/model.toml").ok();
}

#[test]
fn spaces_in_a_heading_or_a_cell_stay_what_they_are() {
    let table = serde_json::json!({
        "columns": [{"name": "Prefix", "type": "java.lang.String"}, {"name": "Plan ", "type": "java.lang.String"}],
        "rows": [["Mr ", "a"]],
    });
    let parameter = |name, text: &str| serde_json::json!({"name": name, "expression": {"language": "spel", "expression": text}});
    let parameters = [
        parameter("Decision Table", &table.to_string()),
        parameter("Match condition", "#input.name.startsWith(#ROW.Prefix)"),
    ];
    let service = serde_json::json!({"id": "decision-table", "parameters": parameters});
    let scenario =
        serde_json::json!({"nodes": [{"id": "t", "type": "Enricher", "service": service}]});
    let folder = Folder::new();
    folder.write("s.json", scenario.to_string()).run("import s.json --out a").ok();
    let output = folder.pipe("run a/model.toml --emit ids", "name\nMrs Smith\nMr Smith\n");
    assert_eq!(output.ok(), "[]\n[1]\n");
}

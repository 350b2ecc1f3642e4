//! The model file and its errors, and the commands that only read it.

use rowmatch::{Kind, Model, Value};

use crate::support::Folder;

fn model(when: &str, more: &str) -> String {
    format!(
        "[input]\nage = \"int\"\n[match]\ntable = \"t.csv\"\nwhen = {when}\n{more}\n\
         [match.columns]\nMin = \"int\"\nPlan = \"string\"\n"
    )
}

#[test]
fn every_error_comes_in_one_run() {
    let folder = Folder::new();
    folder.write("t.csv", "Min,Plan\n1O,a\n2,b\n2.5,c\n4,d,e\n");
    folder.write("m.toml", model("'#aeg > #ROW.Mni'", "hti = 1\nblank_rows = \"kep\""));
    let said = [
        "did you mean `hit`",
        "did you mean `keep`",
        "`1O` is not an int\n--> t.csv, row 2, column `Min`",
        "`2.5` is not a whole number\n--> t.csv, row 4, column `Min`",
        "3 cells, but the header has 2\n--> t.csv, row 5",
        "did you mean `Min`",
        "#aeg",
    ];
    folder.run("check m.toml").fails(2, &said);
}

#[test]
fn a_span_in_the_condition_is_underlined_in_the_file() {
    let folder = Folder::new();
    let when = "\"\"\"\n#ROW.Plan == \\\"\\u00e9\\\" AND \\\n   #ROW.Mni > 1\"\"\"";
    folder.write("t.csv", "Min,Plan\n").write("m.toml", model(when, ""));
    folder
        .run("check m.toml")
        .fails(2, &["m.toml:7:9", "7 |    #ROW.Mni > 1\"\"\"\n  |         ^^^\n"]);
}

#[test]
fn a_blank_row_is_skipped_only_if_it_could_never_match() {
    let folder = Folder::new();
    folder.write("t.csv", "Min,Plan\n10,a\n\n,\n5,b\n\n");
    let ids = |when: &str, more: &str| {
        folder.write("m.toml", model(when, more)).pipe("run m.toml --emit ids", "{\"age\": 7}")
    };
    assert_eq!(ids("'#age <= #ROW.Min'", "").ok(), "[1]\n");
    assert_eq!(ids("'#ROW.Min != null AND #age > #ROW.Min'", "").ok(), "[2]\n");
    for when in ["'#age > #ROW.Min'", "'#ROW.Min == null OR #age > #ROW.Min'"] {
        ids(when, "").fails(2, &["t.csv, row 4", "blank_rows = \"keep\"", "blank_rows = \"skip\""]);
        assert_eq!(ids(when, "blank_rows = 'keep'").ok(), "[2,3]\n");
        assert_eq!(ids(when, "blank_rows = 'skip'").ok(), "[2]\n");
    }
}

#[test]
fn null_and_the_empty_string_stay_apart() {
    let folder = Folder::new();
    folder.write("t.csv", "Min,Plan\n1,\n2,<empty>\n");
    folder.write("m.toml", model("'#age > #ROW.Min'", "empty_string = '<empty>'"));
    let rows = "[{\"Min\":1,\"Plan\":null},{\"Min\":2,\"Plan\":\"\"}]\n";
    assert_eq!(folder.pipe("run m.toml", "{\"age\": 7}").ok(), rows);
}

#[test]
fn constants_and_the_time_zone_reach_the_rules() {
    let folder = Folder::new();
    folder.write("t.csv", "From\n2025-06-01 12:00\n").write(
        "m.toml",
        r##"timezone = "Europe/Warsaw"
        input = { at = "instant", price = "decimal", tag = "string" }
        [constants]
        tags = ["a", "b"]
        fee = { type = "decimal", value = 0.1 }
        [match]
        table = "t.csv"
        when = "#at >= #ROW.From AND #tags.contains(#tag) AND #price + #fee == #fee * 3"
        columns = { From = "instant" }"##,
    );
    let events =
        "at,price,tag\n2025-06-01T10:00Z,0.2,a\n2025-06-01T11:59,0.2,a\n2026-01-01,0.2,c\n";
    assert_eq!(folder.pipe("run m.toml --emit ids", events).ok(), "[1]\n[]\n[]\n");
}

#[test]
fn the_builder_reports_every_mistake() {
    let builder =
        Model::builder("#age > #ROW.Min").input("age", Kind::Int).column("Min", Kind::Int);
    let said = builder.row([Value::Long(1)]).row([]).build().unwrap_err().to_string();
    assert!(
        said.contains("row 1, column `Min`") && said.contains("0 cells for 1 columns"),
        "{said}"
    );
}

#[test]
fn plan_bench_and_completions_describe_the_example() {
    let folder = Folder::offers();
    assert!(folder.run("plan model.toml --show ir").ok().contains("MinAge"));
    assert!(folder.run("completions bash").ok().contains("--fail-fast"));
    let figures = folder.run("bench model.toml events.csv --json").ok();
    let figures: serde_json::Value = serde_json::from_str(&figures).unwrap();
    assert_eq!((figures["rows"].as_u64(), figures["events"].as_u64()), (Some(12), Some(4)));
    for engine in ["interpreter", "scan", "compiled", "batch"] {
        assert!(figures["ns_per_event"][engine].as_f64().unwrap() > 0.0);
    }
}

#[test]
fn common_slips_come_with_their_fix() {
    let check = |[input, keys, columns]: [&str; 3], when: &str, cell: &str| {
        let model = format!(
            "[input]\nx = 'int'\n{input}\n[match]\ntable = 't.csv'\nwhen = \"{when}\"\n{keys}\n\
             [match.columns]\n{columns}"
        );
        Folder::new()
            .write("m.toml", model)
            .write("t.csv", format!("A\n\"{cell}\"\n"))
            .run("check m.toml")
    };
    let (zone, int, test) = ("timezone = 'Europe/Warsaw'", "A = 'int'", "#x == #ROW.A");
    check([zone, "", int], test, "1").fails(2, &["to the top"]);
    check(["", zone, int], test, "1").fails(2, &["to the top"]);
    check([&format!("[constants]\n{zone}"), "", int], test, "1").fails(2, &["to the top"]);
    check(["", "", int], test, "*").fails(2, &["leave the cell empty", "`#ROW.A == null or"]);
    check(["", "", int], "#ROW.A == '*'", "1").fails(2, &["leave the cell empty", "`== null`"]);
    for cell in ["DE,PL", "DE; PL", "[DE, PL]", "{'DE', 'PL'}"] {
        check(["", "", "A = 'list<string>'"], "true", cell).fails(2, &[r#"`["DE","PL"]`"#]);
    }
    check(["", "", "A = 'list<int>'"], "true", "1;2").fails(2, &["`[1,2]`"]);
}

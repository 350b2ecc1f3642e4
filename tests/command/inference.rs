//! `run --table --when`, and `init`.

use crate::support::{Folder, Ran};

fn run(table: &str, when: &str, events: &str) -> Ran {
    let folder = Folder::new();
    let arguments = ["run", "--table", "t.csv", "--when", when, "--select", "Out"];
    folder.write("t.csv", table).run_with(&arguments, events)
}

/// The value of `Out` in each match, with `!` for an event that failed.
fn outs(output: String) -> String {
    let lines = output.lines().map(|line| match serde_json::from_str(line).unwrap() {
        serde_json::Value::Array(rows) => {
            rows.iter().map(|row| row["Out"].as_str().unwrap()).collect()
        }
        _ => String::from("!"),
    });
    lines.collect::<Vec<_>>().join(" ")
}

#[test]
fn codes_stay_text() {
    let when = "#code == #ROW.Code";
    let table = "Code,Out\n01234,a\nNA,b\n1E5,c\n";
    assert_eq!(outs(run(table, when, "code\n01234\n1234\nNA\n100000\n1E5\n").ok()), "a  b  c");
    let digits = "Code,Out\n1234,a\n48,b\n";
    assert_eq!(outs(run(digits, when, "code\n01234\n1234\n").ok()), " a");
    assert_eq!(outs(run(digits, when, "{\"code\":\"48\"}").ok()), "b");
    assert_eq!(outs(run(digits, when, "{\"code\":48}").ok()), "b");
    assert_eq!(outs(run(digits, "#code.startsWith(#ROW.Code)", "code\n48601\n").ok()), "b");
}

#[test]
fn both_ends_of_a_range_of_codes_are_text() {
    let table = "From,To,Out\n01000,19999,a\n20000,99999,b\n";
    let when = "#zip >= #ROW.From and #zip <= #ROW.To";
    assert_eq!(outs(run(table, when, "zip\n01067\n50667\n00999\n").ok()), "a b ");
}

#[test]
fn a_bound_is_never_compared_as_text() {
    let (table, when) = ("Min,Out\n9,a\n100,b\n", "#age > #ROW.Min");
    assert_eq!(
        outs(run(table, when, "age\n10\n9.5\nold\n\"\"\n").fails(1, &["`old`", "required"])),
        "a a ! !"
    );
    run(table, when, "{\"age\":\"10\"}").fails(1, &["is not an int"]);
    run("Min,Out\n9,a\n1O,b\n", when, "age\n10\n").fails(2, &["row 3, column `Min`"]);
    run("Min;Out\n9,5;a\n", when, "age\n10\n").fails(2, &["--decimal ','"]);
    run("Min,Out\n03/04/2025,a\n", when, "age\n2025-05-01\n").fails(2, &["--date-format"]);
}

#[test]
fn a_field_is_optional_only_if_the_condition_tests_it() {
    let table = "Vip,Out\nyes,a\nno,b\n";
    let events = "{\"vip\":true}\n{}\n";
    assert_eq!(outs(run(table, "#vip == #ROW.vip", events).fails(1, &["line 2"])), "a !");
    assert_eq!(outs(run(table, "#vip == null OR #vip == #ROW.Vip", events).ok()), "a ab");
}

#[test]
fn init_writes_the_model_that_run_infers() {
    let folder = Folder::offers();
    std::fs::create_dir(folder.path("models")).unwrap();
    let when = "#age > #ROW.MinAge AND #age <= #ROW.MaxAge AND #gender == #ROW.Gender";
    let rules = ["--table", "offers.csv", "--when", when, "--hit", "first", "events.csv"];
    let init = [&["init", "-o", "models/m.toml"], &rules[..]].concat();
    folder.run_with(&init, "").ok();
    let model = folder.read("models/m.toml");
    assert!(model.starts_with(
        "format = 1\n\n[input]\nage = \"int\"\ngender = \"string\"\n\n[match]\ntable = \"../offers.csv\""
    ));
    let inferred = folder.run_with(&[&["run"], &rules[..]].concat(), "").ok();
    assert!(inferred.contains("Premium"));
    assert_eq!(folder.run("run models/m.toml events.csv").ok(), inferred);
    folder.run_with(&init, "").fails(2, &["exists"]);
}

#[test]
fn one_odd_cell_among_numbers_is_named() {
    let (table, when) = ("Years,Out\n0,a\n1,b\n5+,c\n", "#n == #ROW.Years");
    run(table, when, "{\"n\":1}").fails(2, &["row 4", "`5+`"]);
    run(table, when, "n\n1\n7\n").fails(2, &["row 4", "`5+`"]);
    run(&table.replace("5+", "many"), when, "{\"n\":1}").fails(2, &["row 4", "`many`"]);
    assert_eq!(outs(run(table, when, "n\n1\n0\n5+\n").ok()), "b a c");
    assert_eq!(outs(run(table, when, "{\"n\":\"5+\"}").ok()), "c");
}

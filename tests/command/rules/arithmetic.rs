//! Calculations in cells give the exact value, or fail their event.

use super::{brief, run, table};
use crate::support::{Folder, Ran};

const INPUT: &str =
    "n = 'int?'\nbig = 'long?'\nd = 'decimal?'\nx = 'double?'\n[constants]\nrate = 0.1";

/// A table of one column, with a rule for each cell.
fn column(rules: &str, header: &str, cells: &[&str]) -> Folder {
    let rows: String = cells.iter().map(|cell| format!("\"{cell}\"\n")).collect();
    table(INPUT, rules, &format!("{header}\n{rows}"))
}

fn actions(ty: &str, cells: &[&str], events: &str) -> Ran {
    let rules = format!("conditions = []\nactions.out = {{ type = '{ty}?', expressions = true }}");
    run(&column(&rules, "out", cells), "--to csv --select out", events)
}

#[test]
fn what_becomes_a_decimal_is_calculated_in_decimals() {
    let cases = [
        ("0.1 + 0.2", "0.3"),
        ("n * 0.1", "0.3"),
        ("n * rate", "0.3"),
        ("-(n * 19.99)", "-59.97"),
        ("d * (1 - 0.7)", "0.3015"),
        ("1 / n", "0.333333333333333333"),
        ("big / 1", "9007199254740993"),
        ("n * 0.12345678901234567891", "0.37037036703703703673"),
        ("round(d, 2)", "1.01"),
        ("round(n * 1.115, 2)", "3.35"),
        ("if x > 0.05 then max(n * 0.1, 0.2) else 0", "0.3"),
        ("x * n", "0.30000000000000004"),
    ];
    let event = r#"{"n": 3, "big": 9007199254740993, "d": 1.005, "x": 0.1}"#;
    let results = actions("decimal", &cases.map(|(cell, _)| cell), event).ok();
    assert_eq!(Vec::from_iter(results.lines().skip(1)), cases.map(|(_, wanted)| wanted));
    assert_eq!(brief(actions("decimal", &["1 / n * 0.5"], "{}").ok()), "out ");
}

#[test]
fn so_is_what_is_compared_with_one() {
    let cells = ["= n * 0.1", "n * 0.1 = ?", "[n * 0.1..1]", "d + 0.1 + 0.2 = 0.6"];
    let predicates = ["d == 0.1 + 0.2", "d between n * 0.1 and 1", "decimal(n * 0.1) == d"];
    let event = r#"{"n": 3, "d": 0.3}"#;
    let folder = column("conditions = ['d']", "d", &cells);
    assert_eq!(run(&folder, "--emit ids", event).ok(), "[1,2,3,4]\n");
    let folder = column("conditions = [{ column = 'p', predicates = true }]", "p", &predicates);
    assert_eq!(run(&folder, "--emit ids", event).ok(), "[1,2,3]\n");
    let folder = column("conditions = [{ column = 's', expression = 'd + 0.2' }]", "s", &["0.3"]);
    assert_eq!(run(&folder, "--emit ids", r#"{"d": 0.1}"#).ok(), "[1]\n");
}

#[test]
fn a_schema_takes_no_double_for_a_decimal() {
    let map = |fee: &str| {
        let flow = format!(
            "input.n = 'int'\nschemas.Priced.fee = 'decimal'\noutputs.Out = 'price'\n[steps.price]\n\
             type = 'map'\nschema = 'Priced'\ndrop = ['n']\nadd.fee = '{fee}'"
        );
        Folder::new().write("flow.toml", flow).pipe("run flow.toml", r#"{"n": 3}"#)
    };
    map("n * 0.1").fails(2, &["`fee` as decimal, but a double arrives"]);
    map("Priced(n * 0.1).fee").fails(2, &["is given a double"]);
    assert_eq!(map("decimal(n * 0.1)").ok(), "{\"fee\":0.3}\n");
}

#[test]
fn an_action_that_divides_by_zero_fails_in_every_type() {
    let cases = [
        ("double", "10 / n"),
        ("double", "10 % x"),
        ("double", "min(10 / x, 5)"),
        ("decimal", "10 / n"),
        ("decimal", "10 / d"),
        ("int", "10 % n"),
    ];
    for (ty, cell) in cases {
        let ran = actions(ty, &[cell, "99"], r#"{"n": 0, "d": 0, "x": -0.0}"#);
        assert_eq!(ran.fails(1, &["rule 1, column `out`", "division by zero"]), "out\n");
    }
    let cells = ["if n > 0 then 10 / n else 0", "20 / n"];
    let ran = actions("double", &cells, "{\"n\": 4}\n{\"n\": 0}\n{}");
    assert_eq!(brief(ran.fails(1, &["rule 2, column `out`: `20 / n`"])), "out 2.5 5.0  ");
}

#[test]
fn extremes_are_exact_or_fail() {
    let result = |ty, cell, event| brief(actions(ty, &[cell], event).ok());
    assert_eq!(result("decimal", "d + 1", r#"{"d": 1e30}"#), format!("out 1{}1", "0".repeat(29)));
    assert_eq!(result("decimal", "d * 2", r#"{"d": 1e-30}"#), format!("out 0.{}2", "0".repeat(29)));
    let least = r#"{"big": -9223372036854775808}"#;
    assert_eq!(result("decimal", "big / -1", least), "out 9223372036854775808");
    assert_eq!(result("long", "big % -1", least), "out 0");
    for (ty, cell, event) in [
        ("decimal", "d * d", r#"{"d": 1e-300}"#),
        ("int", "n + 1", r#"{"n": 2147483647}"#),
        ("long", "big + 1", r#"{"big": 9223372036854775807}"#),
        ("long", "long(big / -1)", least),
    ] {
        actions(ty, &[cell], event).fails(1, &["overflow"]);
    }
}

#[test]
fn a_deep_calculation_is_made_exact_once() {
    let nested = (0..80).fold("n * 0.1".to_owned(), |inner, _| format!("double(d + {inner}) / 1"));
    let long = format!("n{}", " + 0.1".repeat(250));
    let results = actions("decimal", &[&nested, &long], r#"{"n": 3, "d": 0}"#).ok();
    assert_eq!(brief(results), "out 0.3 28.0");
}

#[test]
fn a_table_may_be_written_in_spel() {
    let rules = "dialect = 'spel'
        conditions = [{ column = 'twice', expression = '#n * 2' }, 'name', { column = 'also', predicates = true }]
        actions.out = { type = 'string', expressions = true }";
    let csv = "twice,name,also,out\n> #limit + 1,,,#name.toUpperCase\n,= #other,#n == 1,'same'\n";
    let input = "n = 'int'\nname = 'string'\nother = 'string'\n[constants]\nlimit = 5";
    let events = r#"{"n": 4, "name": "a", "other": "a"}
        {"n": 1, "name": "b", "other": "b"}
        {"n": 1, "name": "b", "other": "c"}"#;
    assert_eq!(brief(run(&table(input, rules, csv), "", events).ok()), "[{out:A}] [{out:same}] []");
}

#[test]
fn a_table_may_be_written_in_feel() {
    let rules = r#"dialect = 'feel'
        conditions = ['first name', 'born', { column = 'age', expression = 'years and months duration(born, @"2025-01-01")' }]
        actions.out = { type = 'int', expressions = true }"#;
    let csv = r#"first name,born,age,out
"starts with(?, ""A""), ""Bo""",,,string length(first name) / 2
,">= @""2000-01-01""","[@""P18Y""..@""P21Y"")",born.year
"#;
    let events = r#"{"first name": "Anna", "born": "1990-01-01"}
        {"first name": "Bo", "born": "2005-06-01"}
        {"first name": "Cy", "born": "2001-01-01"}"#;
    let folder = table("'first name' = 'string'\nborn = 'date'", rules, csv);
    assert_eq!(brief(run(&folder, "", events).ok()), "[{out:2}] [{out:1},{out:2005}] []");
    let fraction = run(&folder, "", r#"{"first name": "Ada", "born": "1990-01-01"}"#);
    assert!(fraction.stderr.contains("1.5 is not a whole number"), "{}", fraction.stderr);
}

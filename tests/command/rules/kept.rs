//! Tables as people keep them: how they are explained, analysed and refused.

use super::{brief, run, table};
use crate::support::Folder;

const PREFIXES: &str = "conditions = [{ column = 'Prefix', expression = 'code', prefix = true }]\n\
                        actions.Area = 'string'\nhit = 'longest'";
const BANDS: &str = "conditions = [{ from = 'From', to = 'To', expression = 'age' }]\n\
                     actions.Factor = 'decimal'\nhit = 'unique'";
const MATRIX: &str =
    "matrix = { rows = 'age', columns = 'area' }\nactions.Rate = 'decimal'\nhit = 'unique'";
const AGE_AND_AREA: &str = "age = 'int'\narea = 'string'";

#[track_caller]
fn says(folder: &Folder, arguments: &[&str], phrases: &[&str]) -> String {
    let ran = folder.run_with(&[&arguments[..1], &["model.toml"], &arguments[1..]].concat(), "");
    let said = ran.stdout + &ran.stderr;
    for phrase in phrases {
        assert!(said.contains(phrase), "no `{phrase}` in:\n{said}");
    }
    said
}

#[test]
fn the_longest_prefix_is_explained_and_its_ties_are_found() {
    let csv = "Prefix,Area\nS,a\n\"SW1, SW1A\",b\nSW,c\nN1,d\n\"N1, E2\",e\nN1A,f";
    let folder = table("code = 'string'", PREFIXES, csv);
    let reasons = [
        "Rule 2 (sheet row 3) comes before rule 3",
        "passes `starts with SW1A`: code is \"SW1A 1AA\"",
    ];
    let said = says(&folder, &["why", r#"{"code": "SW1A 1AA"}"#], &reasons);
    assert!(!said.contains("rule 2 (sheet row 3), outranked"), "{said}");
    says(&folder, &["why", r#"{"code": "N1B"}"#], &["rules 4 and 5 fire and are equally long"]);
    let tie = [
        "rules 4 and 5 both match and are equally long",
        r#"starts with "N1" && not(starts with "N1A")"#,
    ];
    says(&folder, &["analyze"], &[tie[0], tie[1], "Found 1 overlap, 1 gap."]);
    assert_eq!(brief(run(&folder, "--emit ids", r#"{"code": "N1A"}"#).ok()), "[6]");
}

#[test]
fn networks_are_analysed_as_ranges() {
    let keys = "conditions = ['ip']\nactions.to = 'int'\nhit = 'longest'";
    let folder =
        table("ip = 'ip'", keys, "ip,to\n10.0.0.0/8,1\n10.0.0.0/9,2\n10.128.0.0/9,3\n::/0,4");
    says(&folder, &["analyze"], &["rule 1 is never reached", "[11.0.0.0..255.255.255.255]"]);
    let events = "ip\n10.1.1.1\n::ffff:10.200.0.1\n::1\n11.0.0.0\n";
    assert_eq!(brief(run(&folder, "--from csv --emit ids", events).ok()), "[2] [3] [4] []");
    run(&folder, "", r#"{"ip": "10.0.0.256"}"#).fails(1, &["`10.0.0.256` is not an ip"]);
    folder.write("rules.csv", "ip,to\n10.1.2.3/8,1\n> 10.0.0.1,2");
    says(&folder, &["check"], &["write `10.0.0.0/8` for the network", "has no length", "row 3"]);
}

#[test]
fn addresses_go_through_files_and_expressions() {
    let keys = "conditions = [{ column = 'test', predicates = true }]\nactions.next = { type = 'ip', expressions = true }";
    let csv = "test,next\n\"innetwork(ip, '10.0.0.0/8')\",ip\nip == '::1',\"ip('192.0.2.' + '1')\"";
    let folder = table("ip = 'ip'", keys, csv);
    folder
        .write("events.csv", "ip\n10.0.0.1\n0:0::1\n")
        .run("run model.toml events.csv -o out.parquet")
        .ok();
    let again = run(&folder, "out.parquet --emit rows", "").ok();
    assert_eq!(brief(again), "[{next:10.0.0.1}] [{next:192.0.2.1}]");
}

#[test]
fn a_band_is_explained_and_refused_by_its_own_cells() {
    let folder = table("age = 'int'", BANDS, "From,To,Factor\n17,24,1.8\n24,30,1\n35,,25%");
    says(
        &folder,
        &["why", r#"{"age": 32}"#],
        &["fails `[24..30]`: age is 32, the cell From holds `24`"],
    );
    says(&folder, &["analyze"], &["rules 1 and 2 both match", "[31..34]"]);
    assert_eq!(brief(run(&folder, "", r#"{"age": 99}"#).ok()), "[{Factor:0.25}]");
    folder.write("rules.csv", "From,To,Factor\n17,x,1\n>24,30,1\n,1.5,1\n80+,90,1");
    let places = [
        "row 2, column `To`",
        "row 3, column `From`",
        "row 4, column `To`",
        "row 5, column `From`",
    ];
    says(&folder, &["check"], &places);
}

#[test]
fn a_band_may_leave_out_its_start() {
    let rows = "From,To,Factor\n0,1,5\n1,2,7\n2,,9";
    let folder = table("age = 'int'", &BANDS.replace("from =", "above ="), rows);
    assert_eq!(brief(run(&folder, "", r#"{"age": 2}"#).ok()), "[{Factor:7}]");
    says(
        &folder,
        &["why", r#"{"age": 0}"#],
        &["fails `(0..1]`: age is 0, the cell From holds `0`"],
    );
    let both = table("age = 'int'", &BANDS.replace("from =", "above = 'From', from ="), rows);
    says(&both, &["check"], &["a band has `from` or `above`, and not both"]);
}

#[test]
fn a_matrix_is_explained_and_refused_by_its_own_cells() {
    let folder = table(AGE_AND_AREA, MATRIX, "Age,north,\"south, west\"\n< 25,310,280\n>= 24,190,");
    let event = r#"{"age": 20, "area": "west"}"#;
    says(&folder, &["why", event], &["Rule 2 (sheet row 2, column `south, west`) fires"]);
    says(&folder, &["analyze"], &["rules 1 and 3 both match", "area  south, west"]);
    folder.write("rules.csv", "Age,north,A*\nx,310,280\n>= 24,1x90,3");
    let said = says(
        &folder,
        &["analyze"],
        &["row 2, column `Age`", "row 1, column `A*`", "row 3, column `north`"],
    );
    assert_eq!(said.matches("error").count(), 3, "{said}");
    for (csv, what) in
        [("Age,north,\n< 25,1,2", "column (number 3)"), ("Age,north\n< 25,1\n,2", "row 3")]
    {
        says(folder.write("rules.csv", csv), &["check"], &["has values but no test", what]);
    }
}

#[test]
fn case_is_ignored_in_analysis_too() {
    let keys =
        "conditions = [{ column = 'name', ignore_case = true }]\nactions.n = 'int'\nhit = 'first'";
    let folder = table("name = 'string'", keys, "name,n\n\"Acme, Bolt\",1\nACME,2");
    let said = says(&folder, &["analyze"], &["rule 2 is never reached", "name  not(acme, bolt)"]);
    assert!(!said.contains("exactly"), "{said}");
    says(&folder, &["why", r#"{"name": "acmE"}"#], &["passes `Acme, Bolt (in any case)`"]);
}

#[test]
fn keys_that_do_not_suit_are_refused() {
    for (keys, why) in [
        ("conditions = ['age']\nhit = 'longest'", "`longest` needs a condition"),
        ("conditions = [{ column = 'age', prefix = true }]", "`prefix` is for text"),
        ("conditions = [{ column = 'age', ignore_case = true }]", "`ignore_case` is for text"),
        ("conditions = [{ from = 'age', expression = 'age' }]", "needs `to`"),
        ("conditions = [{ column = 'area', prefix = true }]", "the column holds prefixes"),
        ("matrix = { rows = 'age', columns = 'area' }", "exactly one action"),
    ] {
        says(&table(AGE_AND_AREA, keys, "age,area\n1,> a"), &["check"], &[why]);
    }
}

#[test]
fn one_workbook_serves_the_steps_of_a_flow() {
    let folder = Folder::new();
    let sheets = [
        ("Lists", "Blocked|Other\nX1|a\n|b\n X2 |c"),
        ("Areas", "Prefix|Area\n1|north\n12|south"),
        ("Rates", "Rates for 2025\n\n||north|south\n|< 25|310|280\n|>= 25|190|170"),
        ("Checks", "code|Stop\nin blocked, X3|true\nnot(in blocked, X3)|false"),
    ];
    let step = |name: &str, keys: &str| {
        format!("[steps.{name}]\ntype = 'rules'\ntable = 't.xlsx'\nsheet = '{name}'\n{keys}\n")
    };
    let flow = [
        "input = { code = 'string', age = 'int' }\noutputs.Out = 'rates'\n\
         constants.blocked = { type = 'list<string>', table = 't.xlsx', column = 'Blocked' }\n"
            .to_owned(),
        step("checks", "conditions = ['code']\nactions.Stop = 'bool'"),
        step("areas", &format!("{PREFIXES}\ndefault.Area = 'north'")),
        step("rates", &MATRIX.replace("'area'", "'areas.Area'")),
    ];
    folder.sheets("t.xlsx", &sheets).write("model.toml", flow.concat());
    let found = brief(run(&folder, "--from csv", "code,age\n123,30\nX2,20\n").ok());
    assert!(found.contains("checks:{Stop:false},areas:{Area:south},rates:{Rate:170}"), "{found}");
    assert!(found.contains("checks:{Stop:true},areas:{Area:north},rates:{Rate:310}"), "{found}");
}

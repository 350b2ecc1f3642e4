//! What `check` says of rows that cannot match.

use crate::support::Folder;

fn warnings(when: &str, table: &str) -> String {
    findings(when, table, 0)
}

fn findings(when: &str, table: &str, status: i32) -> String {
    let folder = Folder::new();
    let model = format!(
        "[input]\nage = 'int'\ncode = 'string'\n[match]\ntable = 't.csv'\nwhen = '{when}'\n\
         [match.columns]\nMin = 'int'\nMax = 'int'\nCode = 'string'\n"
    );
    let ran = folder
        .write("m.toml", model)
        .write("t.csv", format!("Min,Max,Code\n{table}"))
        .run("check m.toml");
    assert_eq!(ran.status, status, "{ran:#?}");
    ran.stderr
}

#[test]
fn an_empty_maximum_is_named_with_the_way_to_mean_any() {
    let said = warnings("#age >= #ROW.Min and #age <= #ROW.Max", ",17,a\n18,,b\n,,c\n");
    assert!(said.contains("these rows can never match, because `Max` is empty"), "{said}");
    assert!(said.contains("t.csv, rows 3, 4, column `Max`"), "{said}");
    assert!(said.contains("`(#ROW.Max == null or #age <= #ROW.Max)`"), "{said}");
    assert!(!said.contains("`Min`"), "{said}");
}

#[test]
fn an_empty_cell_that_is_allowed_for_is_not() {
    assert_eq!(warnings("#ROW.Max == null or #age <= #ROW.Max", "1,,a\n"), "");
    assert_eq!(warnings("#age <= (#ROW.Max ?: 200)", "1,,a\n"), "");
    assert_eq!(warnings("#age <= #ROW.Max or #code == #ROW.Code", "1,,a\n1,2,\n"), "");
}

#[test]
fn cells_that_are_only_a_problem_together() {
    let said = warnings("#age <= #ROW.Max or #code == #ROW.Code", "1,,a\n1,,\n");
    assert!(
        said.contains("this row can never match, because `Max` and `Code` are empty"),
        "{said}"
    );
}

#[test]
fn cells_that_fail_events() {
    let said =
        findings("#age > #ROW.Min and #code matches #ROW.Code", "1,2,a+\n,,\n1,2,\n1,2,(a\n", 1);
    for phrase in
        ["can make events fail", "row 4, column `Code`", "row 5, column `Code`", "never closed"]
    {
        assert!(said.contains(phrase), "{said}");
    }
}

#[test]
fn the_tables_of_a_flow_are_reviewed_too() {
    let flow = "[input]\ncode = 'string'\n[steps.pick]\ntype = 'match'\ntable = 't.csv'\n\
                when = '#code matches #ROW.Code'\ncolumns.Code = 'string'\n[outputs]\nOut = 'pick'\n";
    let ran =
        Folder::new().write("f.toml", flow).write("t.csv", "Code\n*.com\n").run("check f.toml");
    ran.fails(1, &["t.csv, row 2, column `Code`"]);
}

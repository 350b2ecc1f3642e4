//! Tables as people save them.

use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, Worksheet};

use crate::support::{Folder, Ran, resaved};

const MODEL: &str = r##"
[input]
region = "string"
[match]
table = "TABLE"
when = "#ROW.Region == null OR #region == #ROW.Region"
[match.columns]
Region = "string"
Code = "string"
Rate = "decimal"
Limit = "int"
From = "date"
"##;
const ROWS: &str = r#"[{"Region":"NA","Code":"01234","Rate":0.15,"Limit":6600,"From":"2025-04-03"},{"Region":"NA","Code":"1E5","Rate":0.3,"Limit":1,"From":null}]
"#;

fn run(folder: &Folder, table: &str, setting: &str) -> Ran {
    let model = MODEL.replace("TABLE\"", &format!("{table}\"\n{setting}"));
    folder.write("m.toml", model).pipe("run m.toml", "{\"region\":\"NA\"}")
}

#[test]
fn resaved_tables_give_the_clean_result() {
    let folder = Folder::offers();
    let clean = folder.run("run model.toml events.jsonl").ok();
    for (name, bytes) in resaved(&folder.read("offers.csv")) {
        assert_eq!(
            folder.write("offers.csv", bytes).run("run model.toml events.jsonl").ok(),
            clean,
            "{name}"
        );
    }
}

#[test]
fn settings_settle_an_ambiguous_table() {
    let folder = Folder::new();
    folder.write(
        "t.csv",
        b"Code;Region;Rate;Limit;From;Note\n01234;NA;15%;6.600;03/04/2025;\xe9\n1E5;NA;0,3;1;;\n",
    );
    run(&folder, "t.csv", "").fails(2, &["line 2", "encoding = \"windows-1252\""]);
    let settings = "encoding = 'windows-1252'";
    run(&folder, "t.csv", settings)
        .fails(2, &["`0,3`", "`6.600`", "decimal = \",\"", "date_format"]);
    assert_eq!(
        run(&folder, "t.csv", &format!("{settings}\ndecimal = ','\ndate_format = '%d/%m/%Y'")).ok(),
        ROWS
    );
}

#[test]
fn doubtful_headers_and_cells_are_named() {
    let folder = Folder::new();
    let with = |table: &str| run(folder.write("t.csv", table), "t.csv", "");
    with("Region,Code,Rate,Limt,From\n").fails(2, &["no column `Limit`; did you mean `Limt`"]);
    with("Region,Code,Rate,Limit,From,Code\n").fails(2, &["`Code` twice"]);
    with("Region,Code,Rate,Limit,From\nNA,1\n").fails(2, &["row 2", "2 cells"]);
    with("Region,Code,Rate,Limit,From\nDE ,1,1,1,\n").fails(0, &["warning: `DE ` has a space"]);
}

fn workbook(folder: &Folder, copies: usize, change: impl Fn(&mut Worksheet)) {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "Notes").unwrap();
    for _ in 0..copies {
        let sheet = workbook.add_worksheet();
        let shown = |pattern: &str| Format::new().set_num_format(pattern);
        sheet.merge_range(0, 1, 0, 5, "Rates", &Format::new()).unwrap();
        sheet.write_row(2, 1, ["Region", "code ", "Rate", "Limit", "From"]).unwrap();
        sheet.merge_range(3, 1, 4, 1, "NA", &Format::new()).unwrap();
        sheet.write_with_format(3, 2, 1234, &shown("00000")).unwrap().write(4, 2, "1E5").unwrap();
        sheet.write_with_format(3, 3, 0.15, &shown("0%")).unwrap().write(4, 3, 0.1 + 0.2).unwrap();
        sheet.write(3, 4, 6600.0).unwrap().write(4, 4, Formula::new("=1").set_result("1")).unwrap();
        let date = ExcelDateTime::from_ymd(2025, 4, 3).unwrap();
        sheet.write_with_format(3, 5, &date, &shown("dd/mm/yyyy")).unwrap();
        change(sheet);
    }
    workbook.save(folder.path("t.xlsx")).unwrap();
}

#[test]
fn a_workbook_is_read_as_it_is_shown() {
    let folder = Folder::new();
    workbook(&folder, 1, |_| {});
    assert_eq!(run(&folder, "t.xlsx", "").ok(), ROWS);
    workbook(&folder, 2, |_| {});
    run(&folder, "t.xlsx", "").fails(2, &["`Sheet2`, `Sheet3`", "sheet = \"Sheet2\""]);
    assert_eq!(run(&folder, "t.xlsx", "sheet = 'Sheet3'\ndecimal = ','").ok(), ROWS);
}

#[test]
fn a_formula_without_a_value_is_never_read_as_any() {
    let folder = Folder::new();
    for (result, said) in [("", "no stored value"), ("0", "no stored value"), ("#N/A", "#N/A")] {
        workbook(&folder, 1, |sheet| {
            sheet.set_formula_result_default("").write(5, 2, "x").unwrap();
            sheet.write(5, 1, Formula::new("=B4").set_result(result)).unwrap();
        });
        run(&folder, "t.xlsx", "").fails(2, &["row 6, column `Region`", said]);
    }
}

#[test]
fn a_table_can_be_parquet() {
    let folder = Folder::new();
    workbook(&folder, 1, |_| {});
    run(&folder, "t.xlsx", "").ok();
    folder
        .pipe("run m.toml -o t.parquet --select Region,Code,Rate,Limit,From", "region\nNA\n")
        .ok();
    assert_eq!(run(&folder, "t.parquet", "").ok(), ROWS.replace("0.3", "0.30"));
}

#[test]
fn a_row_of_totals_is_no_catch_all() {
    let folder = Folder::new();
    let rules = "table = 't.csv'\nconditions = ['country']\nactions.fee = 'int'";
    folder.write("m.toml", format!("input.country = 'string'\n[rules]\n{rules}"));
    let run = |last: &str| {
        folder.write("t.csv", format!("description,country,fee\na,DE,5\nb,PL,7\n{last}\n"));
        folder.pipe("run m.toml --emit ids", "country\nFR\n")
    };
    run("Total,,12").fails(2, &["row 4", "totals"]);
    for rule in ["Others,,12", "Total,,13", "Total,FR,12"] {
        assert_eq!(run(rule).ok(), "[3]\n");
    }
}

#[test]
fn a_point_between_tabs_is_refused_where_it_may_group_thousands() {
    let folder = Folder::new();
    let model = "input.n = 'decimal'\n[rules]\ntable = 't.tsv'\nconditions = ['n']\nactions.fee = 'decimal'";
    folder.write("m.toml", model);
    for (rows, is_doubtful) in [
        ("1\t1.000\n", true),
        ("[1.000..2.500)\t7\n", true),
        ("1\t1.230\n2\t500\n3\t2.345\n", true),
        ("1\t1.234\n2,5\t2.345\n", true),
        ("1\t1.000\n2\t0.125\n", false),
        ("1\t3.142\n2\t1.250\n", false),
        ("1\t3.142\n2\t7\n", false),
    ] {
        folder.write("t.tsv", format!("n\tfee\n{rows}"));
        let table = folder.run("check m.toml");
        folder.write("t.tsv", "n\tfee\n*\t1\n");
        let amounts = rows.replace("[1.000..2.500)\t7", "7\t1.000");
        let events = folder.pipe("run m.toml", format!("other\tn\n{amounts}"));
        for ran in [table, events] {
            assert_eq!(
                ran.stderr.contains("needs its decimal mark named"),
                is_doubtful,
                "{rows}{ran:?}"
            );
            assert_eq!(ran.status == 0, !is_doubtful, "{rows}{ran:?}");
        }
    }
}

#[test]
fn a_slip_in_a_heading_trims_no_cell() {
    let folder = Folder::new();
    let model =
        "input.name = 'string'\n[match]\ntable = 't.csv'\nwhen = '#name.startsWith(#ROW.Start)'";
    folder.write("m.toml", format!("{model}\ncolumns.Start = 'string'"));
    for (table, is_trimmed) in [
        ("Start,Title \nMr ,x\n", false),
        ("Start ,Title\nMr ,x\n", false),
        ("Start, Title\nMr ,x\n", false),
        ("Start ,Title\nMr    ,x\n", true),
        ("Title, Start\nx, Mr\n", true),
        ("Start , Title\nMr , x\n", true),
    ] {
        let found = folder
            .write("t.csv", table)
            .pipe("run m.toml --emit ids", r#"{"name": "Mrs Smith"}"#)
            .ok();
        assert_eq!(found, if is_trimmed { "[1]\n" } else { "[]\n" }, "{table}");
    }
}

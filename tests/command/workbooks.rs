//! Cells of workbooks, written as XML so that they can be anything.

use crate::support::{Folder, Ran};

const HEADER: &str = "<c r='A1' t='str'><v>x</v></c>";

/// What the column `x` of this type holds, a line per row.
fn column(ty: &str, cells: &str, after: &str, settings: &str) -> Ran {
    let model = format!(
        "input.n = 'int'\n[match]\ntable = 't.xlsx'\nwhen = '#n > 0'\nblank_rows = 'keep'\ncolumns.x = '{ty}'"
    );
    let folder = Folder::new();
    folder.workbook(&format!("<sheetData>{HEADER}{cells}</sheetData>{after}"), settings);
    folder.write("m.toml", model).pipe("run m.toml --to csv --select x", "n\n1\n")
}

#[test]
fn days_count_from_1900_or_1904() {
    let cell = |ty, style: u8, number: &str, is_1904: u8| {
        let cell = format!("<c r='A2' s='{style}'><v>{number}</v></c>");
        column(ty, &cell, "", &format!("<workbookPr date1904='{is_1904}'/>"))
    };
    for (ty, style, number, is_1904, shown) in [
        ("date", 1, "59", 0, "1900-02-28"),
        ("date", 1, "61", 0, "1900-03-01"),
        ("date", 1, "45750", 0, "2025-04-03"),
        ("date", 1, "44288", 1, "2025-04-03"),
        ("date", 1, "0", 1, "1904-01-01"),
        ("datetime", 1, "45750.9999999999", 0, "2025-04-04T00:00:00"),
        ("time", 2, "0.604166666666667", 1, "14:30:00"),
        ("duration", 3, "1.1041666666666667", 1, "PT26H30M"),
        ("long", 0, "1e18", 0, "1000000000000000000"),
    ] {
        assert_eq!(cell(ty, style, number, is_1904).ok(), format!("x\n{shown}\n"));
    }
    for (number, is_1904) in [("60", 0), ("0", 0), ("-1", 0), ("2958466", 0), ("2957004", 1)] {
        cell("date", 1, number, is_1904).fails(2, &["row 2", "is not a date"]);
    }
    cell("long", 0, "9007199254740993", 0).fails(2, &["row 2", "store it as text"]);
}

#[test]
fn a_formula_gives_0_only_if_that_was_computed() {
    let formula = "<c r='A2'><f>1-1</f><v>0</v></c>";
    assert_eq!(column("int", formula, "", "").ok(), "x\n0\n");
    column("int", formula, "", "<calcPr fullCalcOnLoad='1'/>").fails(2, &["no stored value"]);
    column("int", "<c r='A2'><f>1-1</f></c>", "", "").fails(2, &["no stored value"]);
}

#[test]
fn a_merged_range_hides_what_lies_under_it() {
    let cells =
        "<c r='A2'><v>1</v></c><c r='A3'><v>2</v></c><c r='A5'><v>3</v></c><c r='A6'><v>4</v></c>";
    let merged = "<mergeCells><mergeCell ref='A2:A3'/><mergeCell ref='A4:A5'/></mergeCells>";
    assert_eq!(column("int", cells, merged, "").ok(), "x\n1\n1\n\"\"\n\"\"\n4\n");
}

#[test]
fn a_small_workbook_cannot_take_much_memory() {
    let (one, wide) = ("<c r='A2'><v>1</v></c>", "<c r='ALL1' t='str'><v>y</v></c>");
    let note = format!("{one}<c r='XFD1048576'><v>1</v></c>");
    assert_eq!(column("int", &note, "", "").ok(), "x\n1\n");
    let far = format!("{wide}{one}<c r='A1048576'><v>1</v></c>");
    column("int", &far, "", "").fails(2, &["row 1048576, column 1", "stray cells"]);
    let merged = "<mergeCells><mergeCell ref='A2:XFD1048576'/></mergeCells>";
    let long = format!("{wide}<c r='A2' t='str'><v>{}</v></c>", "a".repeat(30_000));
    column("string", &long, merged, "").fails(2, &["merged ranges"]);
    column("int", "<c r='ALM1' t='str'><v>y</v></c>", "", "").fails(2, &["limit of 1000 columns"]);
}

//! Cells of workbooks, written as XML so that they can be anything.

use rust_xlsxwriter::{Format, Formula, Table, TableColumn, TableFunction, Workbook, Worksheet};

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

/// The fees that `country` has in a rule table of three rows, once `change` is made to it.
fn fees(settings: &str, country: &str, change: impl Fn(&mut Worksheet)) -> Ran {
    let (folder, mut workbook) = (Folder::new(), Workbook::new());
    workbook.add_worksheet().write(0, 0, "About").unwrap();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["note", "country", "fee"]).unwrap();
    sheet.write_column(1, 1, ["DE", "DE", "DE"]).unwrap().write_column(1, 2, [1, 2, 3]).unwrap();
    change(sheet);
    workbook.save(folder.path("t.xlsx")).unwrap();
    let rules =
        "table = 't.xlsx'\nconditions = ['country']\nactions.fee = 'int'\nignore = ['note']";
    folder.write("m.toml", format!("input.country = 'string'\n[rules]\n{rules}\n{settings}"));
    folder.pipe("run m.toml --to csv --select fee", format!("country\n{country}\n"))
}

#[test]
fn the_model_says_whether_hidden_rows_count() {
    let hide = |sheet: &mut Worksheet| _ = sheet.set_row_hidden(2).unwrap();
    fees("", "DE", hide).fails(2, &["row 3", "hidden_rows = \"keep\"", "hidden_rows = \"skip\""]);
    assert_eq!(fees("hidden_rows = 'keep'", "DE", hide).ok(), "fee\n1\n2\n3\n");
    assert_eq!(fees("hidden_rows = 'skip'", "DE", hide).ok(), "fee\n1\n3\n");
    let column = |sheet: &mut Worksheet| _ = sheet.set_column_hidden(2).unwrap();
    assert_eq!(fees("", "DE", column).ok(), "fee\n1\n2\n3\n");
    let flat = "<row r='2' ht='0'><c r='A2'><v>1</v></c></row>";
    self::column("int", flat, "", "").fails(2, &["row 2", "hidden"]);
}

#[test]
fn the_model_says_whether_struck_rows_count() {
    let (plain, struck) = (&Format::new(), &Format::new().set_font_strikethrough());
    let whole = |sheet: &mut Worksheet| _ = sheet.set_range_format(2, 1, 2, 2, struck).unwrap();
    fees("", "DE", whole).fails(2, &["row 3", "struck_rows = \"skip\""]);
    assert_eq!(fees("struck_rows = 'keep'", "DE", whole).ok(), "fee\n1\n2\n3\n");
    assert_eq!(fees("struck_rows = 'skip'", "DE", whole).ok(), "fee\n1\n3\n");
    let word = |sheet: &mut Worksheet| {
        sheet.write_rich_string(2, 1, &[(plain, "DE"), (struck, ", FR")]).unwrap();
    };
    fees("", "FR", word).fails(2, &["row 3", "struck through"]);
    fees("struck_rows = 'skip'", "FR", word).fails(2, &["row 3", "only a part"]);
    let merged = |sheet: &mut Worksheet| {
        sheet.merge_range(1, 1, 3, 1, "DE", plain).unwrap().set_cell_format(1, 2, struck).unwrap();
    };
    assert_eq!(fees("struck_rows = 'skip'", "DE", merged).ok(), "fee\n2\n3\n");
    let note = |sheet: &mut Worksheet| _ = sheet.write_with_format(2, 0, "old", struck).unwrap();
    assert_eq!(fees("", "DE", note).ok(), "fee\n1\n2\n3\n");
}

#[test]
fn totals_and_repeated_headers_are_no_rules() {
    let table = |sheet: &mut Worksheet| {
        let [note, country, fee] =
            ["note", "country", "fee"].map(|it| TableColumn::new().set_header(it));
        let columns =
            [note.set_total_label("Total"), country, fee.set_total_function(TableFunction::Sum)];
        sheet
            .add_table(0, 0, 4, 2, &Table::new().set_columns(&columns).set_total_row(true))
            .unwrap();
    };
    assert_eq!(fees("", "DE", table).ok(), "fee\n1\n2\n3\n");
    for formula in ["=SUM(C2:C4)", "=SUBTOTAL(9,$C$2:$C$4)"] {
        let sum = |sheet: &mut Worksheet| {
            sheet.write(4, 2, Formula::new(formula).set_result("6")).unwrap();
        };
        fees("", "FR", sum).fails(2, &["row 5", "totals"]);
    }
    let again =
        |sheet: &mut Worksheet| _ = sheet.write_row(2, 0, ["note", "country", "fee"]).unwrap();
    assert_eq!(fees("", "DE", again).ok(), "fee\n1\n3\n");
}

#[test]
fn an_error_matters_only_in_a_column_that_is_read() {
    let error = |column| {
        move |sheet: &mut Worksheet| {
            sheet.write(2, column, Formula::new("=NA()").set_result("#N/A")).unwrap();
        }
    };
    assert_eq!(fees("", "DE", error(0)).ok(), "fee\n1\n2\n3\n");
    fees("", "DE", error(1)).fails(2, &["row 3", "the error #N/A"]);
    let in_enabled = |sheet: &mut Worksheet| {
        error(3)(sheet);
        sheet.write(0, 3, "enabled").unwrap();
    };
    fees("", "DE", in_enabled).fails(2, &["row 3", "#N/A"]);
}

#[test]
fn a_code_is_text_as_it_is_shown_and_still_a_number() {
    for (pattern, number, shown) in [
        ("00000", 1234, "01234"),
        (r"00\-000", 950, "00-950"),
        ("00-000", 950, "00-950"),
        (r"[<=99999]00000;00000\-0000", 2134, "02134"),
        (r"[<=99999]00000;00000\-0000", 21_341_234, "02134-1234"),
        (r"000\ 00", 1234, "012 34"),
        (r"000\.000", 1234, "001.234"),
        (r#""PL"0000"#, 7, "PL0007"),
        (r"[<=9999999]###\-####;\(###\)\ ###\-####", 5_551_234, "555-1234"),
        (r#"#\ ##0\ "zł""#, 1234, "1234"),
        ("#,##0.00", 1234, "1234"),
    ] {
        let (folder, mut workbook) = (Folder::new(), Workbook::new());
        let (sheet, format) = (workbook.add_worksheet(), Format::new().set_num_format(pattern));
        sheet.write(0, 0, "x").unwrap().write_with_format(1, 0, number, &format).unwrap();
        workbook.save(folder.path("t.xlsx")).unwrap();
        for (ty, expected) in [("string", shown.into()), ("decimal", number.to_string())] {
            let rules = format!("table = 't.xlsx'\nwhen = '#n > 0'\ncolumns.x = '{ty}'");
            folder.write("m.toml", format!("input.n = 'int'\n[match]\n{rules}"));
            let output = folder.pipe("run m.toml --to csv --select x", "n\n1\n").ok();
            assert_eq!(output, format!("x\n{expected}\n"), "{pattern}");
        }
    }
}

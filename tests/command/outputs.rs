//! What output keeps of the values, and what a spreadsheet makes of it.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, Decimal128Array, Int32Array, StringArray};
use calamine::{Data, Reader, Xlsx};

use crate::columnar::read;
use crate::support::Folder;

const RULES: &str = "[rules]\ntable = 't.csv'\nconditions = ['x']\n";

fn decimals(digits: &[i128], scale: i8) -> ArrayRef {
    Arc::new(Decimal128Array::from(digits.to_vec()).with_precision_and_scale(38, scale).unwrap())
}

#[test]
fn text_that_a_spreadsheet_would_run_gets_an_apostrophe() {
    let folder = Folder::new();
    let events = "x,=h\n1,=A1\n1,\"@a,b\"\n1,+49 (170) 123\n-5,-1.5\n";
    let escaped = "x,'=h\n1,'=A1\n1,\"'@a,b\"\n1,+49 (170) 123\n-5,-1.5\n";
    folder.write("e.csv", events).write("t.csv", "x,v\n*,+B2\n");
    folder.write("m.toml", format!("input.x = 'int'\n{RULES}actions.v = 'string'"));
    let passed = folder.run("run --where x<2 e.csv").fails(0, &["before 3 cells", "--exact"]);
    assert_eq!(passed, escaped);
    let exact = folder.run("run --where x<2 e.csv --exact");
    assert_eq!((&*exact.stdout, &*exact.stderr), (events, ""));

    let joined = folder.run("run m.toml e.csv --to tsv").fails(0, &["before 7 cells"]);
    assert!(joined.starts_with("x\t'=h\tv\n1\t'=A1\t'+B2\n1\t'@a,b\t'+B2\n"), "{joined}");
    for format in ["table", "jsonl"] {
        assert!(
            !folder.run(&format!("run m.toml e.csv --emit flat --to {format}")).ok().contains('\'')
        );
    }
    folder.write("bad.csv", "x;y\n=A1;2\n").run("run m.toml bad.csv --rejects r.csv").fails(1, &[]);
    assert_eq!(folder.read("r.csv"), "x;y\n'=A1;2\n");

    folder.write(
        "f.toml",
        "input.s = 'string'\n[steps.m]\ntype = 'map'\nadd.n = '-1'\n[outputs]\nO = 'm'",
    );
    assert_eq!(folder.pipe("run f.toml --to csv", r#"{"s":"=A1"}"#).ok(), "s,n\n'=A1,-1\n");
}

#[test]
fn a_workbook_has_as_text_what_excel_would_run_or_round() {
    let folder = Folder::new();
    let input = "input = {s = 'string', n = 'long', d = 'decimal', day = 'date', b = 'bool?'}";
    folder.write("m.toml", format!("{input}\nfilter.predicates = ['true']"));
    folder.write(
        "e.csv",
        "s,n,d,day,b\n=A1,123456789012345,1.50,1970-01-02,true\n\
         007,1234567890123456,0.1234567890123456,1899-01-01,\n",
    );
    folder.run("run m.toml e.csv -o o.xlsx").ok();
    let mut book: Xlsx<_> = calamine::open_workbook(folder.path("o.xlsx")).unwrap();
    let sheet = book.worksheet_range_at(0).unwrap().unwrap();
    let (rows, text) = (Vec::from_iter(sheet.rows()), |text: &str| Data::String(text.into()));
    assert_eq!(rows[0], ["s", "n", "d", "day", "b"].map(text));
    assert_eq!(rows[1][..3], [text("=A1"), Data::Float(123456789012345.0), Data::Float(1.5)]);
    assert!(
        matches!(rows[1][3..], [Data::DateTime(day), Data::Bool(true)] if day.as_f64() == 25570.0)
    );
    assert_eq!(
        rows[2][..4],
        ["007", "1234567890123456", "0.1234567890123456", "1899-01-01"].map(text)
    );
    assert_eq!(rows[2][4], Data::Empty);

    let long = format!("x,s\n1,a\n1,{}\n", "a".repeat(32_768));
    folder.pipe("run --where x>0 -o long.xlsx", long).fails(2, &["row 3, column `s`", "32767"]);
    folder.write("m.toml", "input.x = 'int?'\nfilter.predicates = ['true']");
    folder.write("many.jsonl", "{}\n".repeat(1 << 20));
    folder.run("run m.toml many.jsonl -o long.xlsx").fails(2, &["1048576 rows"]);
    assert!(!folder.path("long.xlsx").exists());
}

#[test]
fn decimals_stay_decimals_with_all_their_digits() {
    let folder = Folder::new();
    let actions = "actions.fee = 'decimal'\nactions.due = {type = 'decimal', expressions = true}";
    folder.write("m.toml", format!("input.x = 'decimal'\n{RULES}{actions}"));
    folder.write("t.csv", "x,fee,due\n*,0.25,x * 2\n").write("e.csv", "x\n1.5\n-0.125\n");
    let at_18 = |thousandths: [i128; 2]| decimals(&thousandths.map(|n| n * 10i128.pow(15)), 18);
    for output in ["o.parquet", "o.arrow"] {
        folder.run(&format!("run m.toml e.csv -o {output}")).ok();
        let expected = [at_18([1500, -125]), decimals(&[25, 25], 2), at_18([3000, -250])];
        assert_eq!(read(&folder, output).columns(), expected);
    }
    folder.run("run m.toml e.csv -o o.arrow --select due --decimal-scale 2").ok();
    assert_eq!(read(&folder, "o.arrow").columns(), [decimals(&[300, -25], 2)]);
    for unfit in ["0.1234567890123456789", "100000000000000000000"] {
        let said = ["the column `x`", unfit, "--decimal-scale"];
        folder.pipe("run m.toml -o no.parquet", format!("x\n{unfit}\n")).fails(2, &said);
    }
    assert!(!folder.path("no.parquet").exists());

    let step = "[steps.m]\ntype = 'map'\nadd.y = 'x * 2'";
    folder.write("f.toml", format!("input.x = 'decimal'\n{step}\n[outputs]\nO = 'm'"));
    folder.run("run f.toml e.csv -o o.parquet").ok();
    assert_eq!(read(&folder, "o.parquet").columns(), [at_18([1500, -125]), at_18([3000, -250])]);
}

#[test]
fn records_stay_records_with_the_members_that_the_model_lacks() {
    let folder = Folder::new();
    folder.write("m.toml", "input.c = {age = 'int'}\nfilter.predicates = ['c.age > 0']");
    let plain = "{\"c\":{\"age\":1}}\n".repeat(100_000);
    let events = plain + "{\"c\":{\"name\":\"Al\",\"age\":2}}\n";
    folder
        .write("e.jsonl", &events)
        .write("e.csv", "c\n\"{\"\"age\"\":2,\"\"name\"\":\"\"Al\"\"}\"\n");
    for file in ["e.jsonl", "e.csv"] {
        folder.run(&format!("run m.toml {file} -o o.parquet")).ok();
        let batch = read(&folder, "o.parquet");
        let last = batch.column(0).as_struct().slice(batch.num_rows() - 1, 1);
        let expected: [ArrayRef; 2] =
            [Arc::new(Int32Array::from(vec![2])), Arc::new(StringArray::from(vec!["Al"]))];
        assert_eq!((last.column_names(), last.columns()), (vec!["age", "name"], &expected[..]));
    }
    folder.pipe("run m.toml -o o.parquet", events).fails(2, &["line 100001", "`name`"]);
}

#[test]
fn a_closed_pipe_hides_no_failure() {
    let folder = Folder::offers();
    let header = "age,gender,isBigSpender\nold,Male,true\n";
    folder.write("e.csv", format!("{header}{}", "45,Male,true\n".repeat(50_000)));
    let mut child =
        folder.command(&["run", "model.toml", "e.csv", "--rejects", "r.csv"]).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!(folder.read("r.csv"), header);
}

#[test]
fn an_old_result_is_never_selected_for_the_new_one() {
    let folder = Folder::new();
    folder
        .write("m.toml", "input.kg = 'int'\nresult.price = 'kg * 2'")
        .write("e.csv", "kg,price\n3,1\n");
    folder
        .run("run m.toml e.csv --to csv --select kg,price")
        .fails(2, &["`ROW.price` for the result's"]);
    let both = folder.run("run m.toml e.csv --to csv --select price,ROW.price").ok();
    assert_eq!(both, "price,ROW.price\n1,6\n");
}

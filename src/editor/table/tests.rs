use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::{Edited, Edits, Source};
use crate::editor::Refusal;
use crate::editor::settings::{Purpose, TableFile};

fn open(file: &str, bytes: &[u8], settings: &[(&str, &str)]) -> Arc<Source> {
    let table = TableFile {
        file: file.into(),
        settings: settings.iter().map(|&(key, value)| (key.into(), value.into())).collect(),
        wanted: vec!["a".to_owned(), "b".to_owned()],
        purpose: Purpose::Match,
        is_matrix: false,
        empty_string: None,
        is_shared: false,
    };
    Arc::new(Source::new("id".into(), table, Ok(Some(bytes.to_vec())), |_| "copy.csv".into()))
}

fn write(
    source: &Arc<Source>,
    file: &str,
    columns: &[(usize, &str)],
    rows: Json,
) -> Result<Vec<u8>, Refusal> {
    let columns: Vec<Json> =
        columns.iter().map(|(key, name)| json!({"key": key, "name": name})).collect();
    let edits = json!({"source": "id", "file": file, "columns": columns, "rows": rows});
    Edited::new(source.clone(), serde_json::from_value::<Edits>(edits).unwrap())?.content()
}

fn edited(text: &str, columns: &[(usize, &str)], rows: Json) -> String {
    String::from_utf8(write(&open("t.csv", text.as_bytes(), &[]), "t.csv", columns, rows).unwrap())
        .unwrap()
}

const AB: [(usize, &str); 2] = [(0, "a"), (1, "b")];

#[test]
fn a_file_without_edits_keeps_every_byte() {
    let utf16: Vec<u8> =
        "\u{feff}a\tb\r\nż\t2\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [&[u8]; 11] = [
        b"a,b\n1,2\n",
        b"a,b\n1,2",
        b"a,b",
        b"\xef\xbb\xbfPrices \"2025\"\r\n\r\n\"a\";b\r\n\"1\";\"x\"\"y\"\n\r\n;\r\n\r\n\r\n",
        b"a|b\r1|2\r",
        b" a , \"b\" \n 1 ,  \"2\" \n",
        b"a,b,,\n1,2\n3,4,,,,\n",
        b"a,b\n1\n1,2,3\n\"open,2\n4,\"two\nlines\"\n",
        b"a\n\"\"\n1\n",
        b"",
        &utf16,
    ];
    for bytes in files {
        let source = open("t.csv", bytes, &[]);
        let shown = serde_json::to_value(&*source).unwrap();
        let names = shown["header"].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
        let rows = json!([[0, shown["rows"].as_array().unwrap().len()]]);
        let written = write(&source, "t.csv", &names.enumerate().collect::<Vec<_>>(), rows);
        assert_eq!(written.unwrap(), bytes, "{shown}");
    }
}

#[test]
fn an_edit_changes_only_its_cell() {
    let text = "Title\r\n\"a\";b\r\n\"1\";\"\"\r\n\r\n\"3\";04\r\n";
    let rows = json!([{"id": 0, "cells": ["x;y", ""]}, {"id": 1, "cells": ["5", "04"]}]);
    assert_eq!(edited(text, &AB, rows), "Title\r\n\"a\";b\r\n\"x;y\";\"\"\r\n\r\n\"5\";04\r\n");
}

#[test]
fn new_and_moved_rows_follow_the_style_of_the_file() {
    let rows = json!([[1, 2], [0, 1], {"id": 99, "cells": ["z", "6"]}]);
    assert_eq!(
        edited("a,b\r\n\"x\",2\r\n\"y\",4", &AB, rows),
        "a,b\r\n\"y\",4\r\n\"x\",2\r\n\"z\",6"
    );
}

#[test]
fn columns_move_with_their_spelling() {
    let columns = [(1, "b"), (2, "new"), (0, "first")];
    let rows = json!([[0, 1], {"id": 1, "cells": ["3", "4", "say \"x\""]}]);
    let expected = "b,new,first\n\"2\",,01\n4,\"say \"\"x\"\"\",3\n";
    assert_eq!(edited("a,b\n01,\"2\"\n3,4\n", &columns, rows), expected);
}

#[test]
fn spaces_mean_what_they_did() {
    let rows = json!([{"id": 0, "cells": ["1", " x"]}]);
    assert_eq!(edited("a, b\n1, 2\n", &AB, rows), "a, b\n1, \" x\"\n");
    assert_eq!(edited("a, b\nx , 2\n", &AB[..1], json!([[0, 1]])), " a\nx \n");
}

#[test]
fn a_blank_row_of_one_column_stays_a_row() {
    assert_eq!(edited("a,b\n,2\n", &AB[..1], json!([[0, 1]])), "a\n\"\"\n");
}

#[test]
fn editing_a_misshapen_row_mends_it() {
    let rows = json!([{"id": 0, "cells": ["1,5", "2", ""]}, {"id": 1, "cells": ["3", "4"]}]);
    let columns = [AB[0], AB[1], (2, "")];
    assert_eq!(edited("a,b\n1,5,2\n3\n", &columns, rows), "a,b\n\"1,5\",2\n3,4\n");
}

#[test]
fn an_edited_row_keeps_its_final_delimiters_and_its_padding() {
    let rows = json!([{"id": 0, "cells": ["5", "2"]}]);
    assert_eq!(edited("a;b\n1;2;\n", &AB, rows.clone()), "a;b\n5;2;\n");
    assert_eq!(edited("a;b;\n1;2\n", &[AB[0], AB[1], (2, "")], rows.clone()), "a;b;\n5;2\n");
    assert_eq!(edited(" a , b \n 1 , 2 \n", &AB, rows), " a , b \n 5 , 2 \n");
}

#[test]
fn a_removed_row_leaves_the_empty_line_above_it() {
    let rows = json!([[0, 1], {"above": 1}, [2, 3]]);
    assert_eq!(edited("a,b\n1,2\n\n3,4\n5,6\n", &AB, rows), "a,b\n1,2\n\n5,6\n");
}

#[test]
fn the_last_column_of_a_semicolon_file_is_not_split_at_its_commas() {
    assert_eq!(edited("a;b\n4,90;2\n", &AB[..1], json!([[0, 1]])), "a\n\"4,90\"\n");
}

#[test]
fn an_old_encoding_is_kept_and_refuses_what_it_lacks() {
    let source = open("t.csv", b"a,b\n\xe9,2\n", &[("encoding", "windows-1252")]);
    let with = |text| write(&source, "t.csv", &AB, json!([{"id": 0, "cells": ["é", text]}]));
    assert_eq!(with("€").unwrap(), b"a,b\n\xe9,\x80\n");
    let Err(Refusal::Invalid(why)) = with("Łódź") else { panic!("it was written") };
    assert_eq!(why, "t.csv, row 2, column `b`: the file is in windows-1252, which has no `Ł`");
}

#[test]
fn no_file_is_written_but_the_source_or_its_copy() {
    let source = open("t.csv", b"a,b\n", &[]);
    for file in ["../t.csv", "other.csv", "copy.csv"] {
        assert!(write(&source, file, &AB, json!([])).is_err(), "{file}");
    }
    assert!(write(&source, "t.csv", &AB, json!([[0, 1]])).is_err());
}

#[cfg(feature = "parquet")]
#[test]
fn a_copy_of_parquet_keeps_null_and_the_empty_string_apart() {
    use arrow_array::{ArrayRef, RecordBatch, StringArray};

    let cells: ArrayRef = Arc::new(StringArray::from(vec![Some(""), None, Some("x")]));
    let batch = RecordBatch::try_from_iter([("a", cells)]).unwrap();
    let mut writer =
        parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    let bytes = writer.into_inner().unwrap();
    let source = open("t.parquet", &bytes, &[]);
    assert_eq!(serde_json::to_value(&*source).unwrap()["sealed"]["emptyString"], "<empty>");
    assert_eq!(write(&source, "t.parquet", &AB[..1], json!([[0, 1]])).unwrap(), bytes);
    let copy = write(&source, "copy.csv", &AB[..1], json!([[0, 3]])).unwrap();
    assert_eq!(copy, "\u{feff}a\n<empty>\n\"\"\nx\n".as_bytes());
}

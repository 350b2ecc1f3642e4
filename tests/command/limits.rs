//! Files just below the limits work, and those above are refused.

use std::sync::Arc;

use arrow_array::*;
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{FileWriter, IpcWriteOptions, StreamWriter};
use parquet::arrow::ArrowWriter;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::support::{Folder, Ran};

const MB: usize = 1 << 20;

fn table(content: impl AsRef<[u8]>) -> Ran {
    Folder::new().write("t", content).pipe("run --table t --when #ROW.x==#x --emit ids", "x\n1\n")
}

fn events(content: impl AsRef<[u8]>) -> Ran {
    Folder::new().write("e", content).run("run --where x>0 e --emit ids --rejects r")
}

fn import(name: &str, content: &str) -> Ran {
    Folder::new().write(name, content).run(&format!("import {name} --out out"))
}

fn parquet(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

/// The batch as a file and as a stream.
fn arrow(batch: &RecordBatch, codec: Option<CompressionType>) -> [Vec<u8>; 2] {
    let (options, schema) =
        (IpcWriteOptions::default().try_with_compression(codec).unwrap(), &batch.schema());
    let mut file = FileWriter::try_new_with_options(Vec::new(), schema, options.clone()).unwrap();
    let mut stream = StreamWriter::try_new_with_options(Vec::new(), schema, options).unwrap();
    file.write(batch).and_then(|()| stream.write(batch)).unwrap();
    [file.into_inner().unwrap(), stream.into_inner().unwrap()]
}

fn texts(count: usize, length: usize) -> RecordBatch {
    let x: ArrayRef = Arc::new(Int32Array::from(vec![1; count]));
    let text: ArrayRef = Arc::new(StringArray::new_repeated("a".repeat(length), count));
    RecordBatch::try_from_iter([("x", x), ("text", text)]).unwrap()
}

#[test]
fn columns() {
    let csv = |count: usize| {
        let names: String = (1..count).map(|n| format!(",c{n}")).collect();
        format!("x{names}\n1{}\n", ",1".repeat(count - 1))
    };
    assert_eq!(table(csv(1000)).ok(), "[1]\n");
    table(csv(1001)).fails(2, &["limit of 1000 columns"]);
    assert_eq!(events(csv(2000)).ok(), "[1]\n");
    events(format!("x{}\n", ",".repeat(70_000))).fails(2, &["limit of 65536 columns"]);
    let keys: String = (0..70_000).map(|n| format!("{{\"x\":1,\"k{n}\":1}}\n")).collect();
    let ran = Folder::new().write("e.jsonl", keys).run("run --where x>0 e.jsonl --to csv");
    ran.fails(2, &["65536 different keys"]);
}

#[test]
fn an_event_of_16_mb() {
    let json = |length| format!("[{{\"x\":1,\"s\":\"{}\"}}]", "a".repeat(length));
    assert_eq!(events(json(16 * MB - 20)).ok(), "[1]\n");
    events(json(17 * MB)).fails(2, &["line 1", "limit of 16 MB"]);
    for (length, fits) in [(16 * MB - 1000, true), (17 * MB, false)] {
        let batch = texts(1, length);
        for file in arrow(&batch, None).into_iter().chain([parquet(&batch)]) {
            match fits {
                true => assert_eq!(events(file).ok(), "[1]\n"),
                false => _ = events(file).fails(2, &["limit of 16 MB"]),
            }
        }
    }
}

#[test]
fn what_unpacks_hugely_is_refused() {
    let frame = zstd::encode_all("1\n".repeat(MB).as_bytes(), 1).unwrap();
    table(frame.repeat(5000)).fails(2, &["200 times its size", "decompress it first"]);
    for file in arrow(&texts(70, MB), Some(CompressionType::ZSTD)) {
        events(file).fails(2, &["200 times its size", "smaller batches"]);
    }
    for file in arrow(&texts(2, MB), Some(CompressionType::ZSTD)) {
        assert_eq!(events(file).ok(), "[1]\n[1]\n");
    }
    let folder = Folder::new();
    let mut workbook = std::fs::read(folder.workbook("", "").path("t.xlsx")).unwrap();
    let entry = workbook.windows(4).position(|magic| magic == b"PK\x01\x02").unwrap();
    workbook[entry + 24..][..4].copy_from_slice(&(1u32 << 31).to_le_bytes());
    table(&workbook).fails(2, &["200 times its size"]);
    folder.write("t.xlsx", workbook).run("import t.xlsx --out out").fails(2, &["200 times"]);
}

#[test]
fn a_damaged_file_is_an_error() {
    let (batch, mut random) = (texts(3, 5), fastrand::Rng::with_seed(1));
    for file in arrow(&batch, None).into_iter().chain([parquet(&batch)]) {
        for _ in 0..20 {
            let mut damaged = file.clone();
            damaged[random.usize(8..file.len())] ^= 0xff;
            let ran = events(damaged);
            assert!(ran.status <= 2 && !ran.stderr.contains("panicked"), "{ran:?}");
        }
        events(&file[..file.len() - 20]).fails(2, &["cannot read"]);
    }
}

#[test]
fn nesting() {
    let nested_parquet = |depth: usize| {
        let (open, close) = ("required group a {".repeat(depth), "}".repeat(depth));
        let schema =
            format!("message m {{ required int32 x; {open} required binary b (STRING); {close} }}");
        let schema = parse_message_type(&schema).unwrap().into();
        SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap().into_inner().unwrap()
    };
    assert_eq!(events(nested_parquet(62)).ok(), "");
    events(nested_parquet(63)).fails(2, &["limit of 64 levels"]);
    table(nested_parquet(63)).fails(2, &["limit of 64 levels"]);

    let arrays = |depth| "[".repeat(depth) + &"]".repeat(depth);
    import("s.json", &arrays(256)).fails(2, &["no `decision-table`"]);
    import("s.json", &arrays(1000)).fails(2, &["limit of 256 levels"]);
    for name in ["t.sbdt", "t.sbapp", "t.dmn"] {
        import(name, &("<a>".repeat(100_000) + &"</a>".repeat(100_000)))
            .fails(2, &["limit of 256 levels"]);
        let entities = "<!DOCTYPE a [<!ENTITY b 'b'><!ENTITY c '&b;&b;'>]><a>&c;</a>";
        import(name, entities).fails(2, &["declares entities"]);
    }
    let path = ["a"; 50_000].join(".");
    let input = format!("<input><inputExpression><text>{path}</text></inputExpression></input>");
    let table = format!("<decisionTable>{input}<output name='o'/></decisionTable>");
    import("t.dmn", &format!("<definitions><decision>{table}</decision></definitions>"))
        .fails(2, &["limit of 256 levels"]);
}

#[test]
fn modules_that_multiply_their_definitions() {
    let module = |definitions: &str, predicate: &str| {
        format!(
            "<application>{definitions}<output-stream name='Out'/>
            <stream name='In'><schema><field name='s' type='string'/></schema></stream>
            <box name='F' type='filter'><input port='1' stream='In'/><output port='1' stream='Out'/>
            <param name='expression.0' value='{predicate}'/></box></application>"
        )
    };
    let doubled = (0..60).map(|n| format!("<constant name='c{}' expr='c{n} + c{n}'/>", n + 1));
    let constants = format!("<constant name='c0' expr='\"a\"'/>{}", doubled.collect::<String>());
    import("m.sbapp", &module(&constants, "s == c10")).ok();
    import("m.sbapp", &module(&constants, "s == c17")).fails(2, &["limit of 64 KB"]);

    let folder = Folder::new();
    for level in 0..30 {
        let imports = ["a", "b"].map(|it| format!("<import from='M{}' prefix='{it}'/>", level + 1));
        let content = imports.concat() + "<import from='M0'/><constant name='c' expr='1'/>";
        folder.write(&format!("M{level}.sbint"), format!("<application>{content}</application>"));
    }
    folder.write("m.sbapp", module("<import from='M0'/>", "c == 1"));
    folder.run("import m.sbapp --out out").fails(0, &["limit of 10000 schemas and constants"]);
}

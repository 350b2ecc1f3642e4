//! Events in Parquet and Arrow.

use std::fs::File;
use std::sync::Arc;

use arrow_array::types::Date32Type;
use arrow_array::*;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_select::concat::concat_batches;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::data_type::{Int96, Int96Type};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use rowmatch::{Model, Scratch};

use crate::support::Folder;

fn write_parquet(folder: &Folder, name: &str, batch: &RecordBatch) {
    let file = File::create(folder.path(name)).unwrap();
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(9000)).build();
    let mut writer = ArrowWriter::try_new(file, batch.schema(), Some(properties)).unwrap();
    writer.write(batch).unwrap();
    writer.close().unwrap();
}

pub fn read(folder: &Folder, name: &str) -> RecordBatch {
    let file = File::open(folder.path(name)).unwrap();
    let reader: Box<dyn RecordBatchReader> = match name.rsplit('.').next() {
        Some("arrow") => Box::new(FileReader::try_new(file, None).unwrap()),
        Some("arrows") => Box::new(StreamReader::try_new(file, None).unwrap()),
        _ => Box::new(ParquetRecordBatchReaderBuilder::try_new(file).unwrap().build().unwrap()),
    };
    concat_batches(&reader.schema(), &reader.map(Result::unwrap).collect::<Vec<_>>()).unwrap()
}

#[test]
fn a_value_out_of_range_fails_only_its_own_event() {
    let dates = [1, i32::MAX, 3].map(|days| Some([Some(0), Some(days)]));
    let decimals = Decimal128Array::from(vec![1, i128::MAX, 3]).with_precision_and_scale(38, 2);
    let cases: [(&str, ArrayRef); 7] = [
        ("date", Arc::new(Date64Array::from(vec![0, 82_800_000, 0]))),
        ("date", Arc::new(Date32Array::from(vec![1, i32::MAX, 3]))),
        ("date", Arc::new(Date64Array::from(vec![0, i64::MAX, 0]))),
        ("datetime", Arc::new(TimestampMillisecondArray::from(vec![1, i64::MAX, 3]))),
        ("time", Arc::new(Time64MicrosecondArray::from(vec![1, 90_000_000_000, 3]))),
        ("decimal", Arc::new(decimals.unwrap())),
        ("list<date>", Arc::new(ListArray::from_iter_primitive::<Date32Type, _, _>(dates))),
    ];
    for (ty, x) in cases {
        let id: ArrayRef = Arc::new(Int32Array::from(vec![1, 2, 3]));
        let (batch, folder) =
            (RecordBatch::try_from_iter([("id", id), ("x", x)]).unwrap(), Folder::new());
        let model = format!("[input]\nid = 'int'\nx = '{ty}'\n[filter]\npredicates = ['id > 0']");
        write_parquet(folder.write("m.toml", &model), "e.parquet", &batch);
        let said = ["row 2: field `x`", "out of range", "1 of 3 events failed"];
        let ids = folder.run("run m.toml e.parquet --to csv --select id").fails(1, &said);
        assert_eq!(ids, "id\n1\n3\n", "{ty}");

        // A column that the rules do not read matters only if it has to be written as text.
        let lines = folder.run("run --where id>0 e.parquet --to csv").fails(1, &said);
        assert_eq!(lines.lines().count(), 3, "{ty}");
        folder.run("run --where id>0 e.parquet -o same.parquet").ok();
        assert_eq!(read(&folder, "same.parquet").columns(), batch.columns());

        let model = Model::parse(&model, "m.toml").unwrap();
        let (mut reader, mut scratch) = (model.arrow_reader(), Scratch::default());
        let ports = model.compile().unwrap().route(&reader.batch(&batch).unwrap(), &mut scratch);
        assert_eq!(ports.bitmap(1), [0b101], "{ty}");
        assert!(matches!(ports.errors(), [(1, why)] if why.to_string().contains("field `x")));
    }
}

#[test]
fn columns_keep_their_types_and_values_however_they_are_stored() {
    let (folder, events) = (Folder::new(), || 0..20_000_i64);
    let few = |n: i64| [Some("a"), None, Some(""), Some("bc")][n as usize % 7 % 4];
    let wide = |n: i64| n.wrapping_mul(0x1234_5678_9abc_def1);
    let columns: [(&str, ArrayRef); 7] = [
        ("n", Arc::new(Int64Array::from_iter_values(events()))),
        ("few", Arc::new(StringArray::from_iter(events().map(few)))),
        ("many", Arc::new(LargeStringArray::from_iter_values(events().map(|n| n.to_string())))),
        ("none", Arc::new(StringArray::new_null(20_000))),
        ("wide", Arc::new(Int64Array::from_iter_values(events().map(wide)))),
        ("unsigned", Arc::new(UInt32Array::from_iter_values(events().map(|n| wide(n) as u32)))),
        ("flag", Arc::new(BooleanArray::from_iter(events().map(|n| Some(n % 3 == 0))))),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    write_parquet(&folder, "e.parquet", &batch);
    let input = "[input]\nn = 'long'\nfew = 'string?'\nflag = 'bool'\n[filter]\n";
    folder.write(
        "m.toml",
        format!("{input}predicates = ['few == \"bc\" && flag', 'n % 5 == 0']\nnon_matching = true"),
    );
    let port = |n| {
        if few(n) == Some("bc") && n % 3 == 0 {
            1
        } else if n % 5 == 0 {
            2
        } else {
            3
        }
    };
    let ports: ArrayRef = Arc::new(Int32Array::from_iter_values(events().map(port)));
    for output in ["o.parquet", "o.arrow", "o.arrows"] {
        folder.run(&format!("run m.toml e.parquet -o {output}")).ok();
        let expected = [batch.columns(), std::slice::from_ref(&ports)].concat();
        assert!(read(&folder, output).columns() == expected, "{output}");
    }
}

/// Writes two columns of 96-bit timestamps, as the program of this name does.
fn write_int96(folder: &Folder, program: &str) {
    let schema = parse_message_type("message m { required int96 near; required int96 far; }");
    let file = File::create(folder.path("e.parquet")).unwrap();
    let properties = WriterProperties::builder().set_created_by(program.into()).build();
    let mut writer =
        SerializedFileWriter::new(file, schema.unwrap().into(), properties.into()).unwrap();
    writer.append_key_value_metadata(KeyValue::new(format!("{program}.version"), None));
    let mut group = writer.next_row_group().unwrap();
    for (nanos, julian_day) in [(1, 2_440_588), (0, 5_373_484)] {
        let mut column = group.next_column().unwrap().unwrap();
        let value = Int96::from(vec![nanos, 0, julian_day]);
        column.typed::<Int96Type>().write_batch(&[value], None, None).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    writer.close().unwrap();
}

#[test]
fn timestamps_of_96_bits_keep_their_range_and_meaning() {
    let folder = Folder::new();
    for (program, times) in [
        ("hive", "1970-01-01T00:00:00.000000001Z,9999-12-31T00:00:00Z"),
        ("impala", "1970-01-01T00:00:00.000000001,9999-12-31T00:00:00"),
        ("org.apache.spark", "1970-01-01T00:00:00Z,9999-12-31T00:00:00Z"),
    ] {
        write_int96(&folder, program);
        let output = folder.run("run --where true e.parquet --to csv").ok();
        assert_eq!(output, format!("near,far\n{times}\n"));
    }
}

#[test]
fn parquet_gets_timestamps_in_a_unit_that_it_has() {
    let (folder, at) = (Folder::new(), TimestampSecondArray::from(vec![60]).with_timezone("UTC"));
    let batch = RecordBatch::try_from_iter([("at", Arc::new(at) as ArrayRef)]).unwrap();
    write_parquet(&folder, "e.parquet", &batch);
    folder.run("run --where true e.parquet -o o.parquet").ok();
    let millis = TimestampMillisecondArray::from(vec![60_000]).with_timezone("UTC");
    assert_eq!(read(&folder, "o.parquet").columns(), [Arc::new(millis) as ArrayRef]);
}

#[test]
fn json_numbers_become_doubles_only_if_no_digit_is_lost() {
    let folder = Folder::new();
    let lines = r#"{"a":1e-05,"b":9007199254740993,"c":0.12345678901234567891,"d":9007199254740993}
        {"a":0.10000000000000001,"b":1.5,"c":1,"d":1}
        {"a":3,"b":null}"#;
    folder.write("e.jsonl", lines).run("run --where true e.jsonl -o o.arrow").ok();
    let columns: [ArrayRef; 4] = [
        Arc::new(Float64Array::from(vec![1e-5, 0.1, 3.0])),
        Arc::new(StringArray::from(vec![Some("9007199254740993"), Some("1.5"), None])),
        Arc::new(StringArray::from(vec![Some("0.12345678901234567891"), Some("1"), None])),
        Arc::new(Int64Array::from(vec![Some(9007199254740993), Some(1), None])),
    ];
    assert_eq!(read(&folder, "o.arrow").columns(), columns);
}

#[test]
fn a_uuid_is_text_and_brotli_is_read() {
    let folder = Folder::new();
    let schema = "message m { required fixed_len_byte_array(16) id (UUID);
        required fixed_len_byte_array(16) hash; }";
    let schema = parse_message_type(schema).unwrap().into();
    let brotli = parquet::basic::Compression::BROTLI(Default::default());
    let properties = WriterProperties::builder().set_compression(brotli).build();
    let file = File::create(folder.path("e.parquet")).unwrap();
    let mut writer = SerializedFileWriter::new(file, schema, properties.into()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    while let Some(mut column) = group.next_column().unwrap() {
        let bytes = Vec::from(0x023e4567_e89b_12d3_a456_426614174000_u128.to_be_bytes());
        let values = column.typed::<parquet::data_type::FixedLenByteArrayType>();
        values.write_batch(&[bytes.into()], None, None).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    writer.close().unwrap();

    let id = "023e4567-e89b-12d3-a456-426614174000";
    folder.run(&format!("run --where id=='{id}' e.parquet -o o.parquet")).ok();
    let output = folder.run(&format!("run --where id=='{id}' o.parquet --to csv --select id"));
    assert_eq!(output.ok(), format!("id\n{id}\n"));
    folder.run("run --where true e.parquet --select id -o o.parquet").ok();
    assert_eq!(folder.run("run --where true o.parquet --to csv").ok(), format!("id\n{id}\n"));
    folder.run("run --where true e.parquet --select id -o o.xlsx").ok();
    folder.run("run --where hash=='' e.parquet").fails(2, &["`hash` has the unreadable type"]);
}

#[test]
fn bytes_that_only_a_hint_calls_text_are_checked() {
    use arrow_schema::{DataType, Field, Schema};
    use parquet::arrow::arrow_writer::ArrowWriterOptions;
    let latin: ArrayRef = Arc::new(BinaryArray::from_vec(vec![b"M\xfcller", b"abc\xf0"]));
    let (batch, folder) = (RecordBatch::try_from_iter([("s", latin)]).unwrap(), Folder::new());
    let keyed = DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into());
    for ty in [DataType::Utf8, DataType::Utf8View, keyed] {
        let mut properties = WriterProperties::default();
        let hint = Schema::new(vec![Field::new("s", ty, false)]);
        parquet::arrow::add_encoded_arrow_schema_to_metadata(&hint, &mut properties);
        let options =
            ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
        let file = File::create(folder.path("e.parquet")).unwrap();
        let mut writer = ArrowWriter::try_new_with_options(file, batch.schema(), options).unwrap();
        writer.write(&batch).unwrap();
        writer.close().unwrap();
        folder.write("m.toml", "input.s = 'string'\nfilter.predicates = ['upper(s) == \"A\"']");
        folder.run("run m.toml e.parquet --to csv").fails(2, &["cannot read e.parquet"]);
    }
}

#[test]
fn columns_are_copied_from_the_row_groups_that_keep_all_their_rows() {
    let (folder, rows) = (Folder::new(), 0..47_000);
    // Each row that fails is in a batch that spans two groups, of which the first was being copied.
    let n = Int32Array::from_iter(rows.clone().map(|n| (n != 9000 && n != 35_990).then_some(n)));
    let word =
        StringArray::from_iter(rows.clone().map(|n| (n % 5 > 0).then(|| format!("w{}", n % 7))));
    let list = ListArray::from_iter_primitive::<Date32Type, _, _>(
        rows.clone().map(|n| (n % 3 > 0).then(|| vec![Some(n); n as usize % 4])),
    );
    let required = Float64Array::from_iter_values(rows.map(f64::from));
    let columns: [(_, ArrayRef); 4] = [
        ("word", Arc::new(word)),
        ("list", Arc::new(list)),
        ("n", Arc::new(n)),
        ("x", Arc::new(required)),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let zstd = parquet::basic::Compression::ZSTD(Default::default());
    let properties =
        WriterProperties::builder().set_max_row_group_row_count(Some(9000)).set_compression(zstd);
    let file = File::create(folder.path("e.parquet")).unwrap();
    let mut writer = ArrowWriter::try_new(file, batch.schema(), Some(properties.build())).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();

    folder.write(
        "m.toml",
        "[input]\nn = 'int'\n[filter]\npredicates = ['n % 3 = 0']\nnon_matching = true",
    );
    for (output, threads) in [("o.arrow", 1), ("o.parquet", 1), ("o.parquet", 3)] {
        let line = format!("run m.toml e.parquet -o {output} --threads {threads}");
        folder.run(&line).fails(1, &["2 of 47000 events failed"]);
        assert_eq!(read(&folder, output).columns(), read(&folder, "o.arrow").columns());
    }
    let written =
        ParquetRecordBatchReaderBuilder::try_new(File::open(folder.path("o.parquet")).unwrap())
            .unwrap();
    let copies = written.metadata().row_groups().iter().map(|group| {
        (group.num_rows(), group.columns().iter().filter(|it| it.compression() == zstd).count())
    });
    assert_eq!(Vec::from_iter(copies), [(17_999, 0), (9000, 3), (19_999, 0)]);
}

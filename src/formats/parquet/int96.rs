//! The 96-bit timestamps that Spark writes, for which a file states neither unit nor zone.

use std::sync::Arc;

use arrow_schema::{DataType, FieldRef, Schema, TimeUnit};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::Type;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::Int96Type;
use parquet::errors::Result;
use parquet::file::reader::ChunkReader;
use parquet::file::serialized_reader::SerializedPageReader;

/// How many timestamps are looked at in one go.
const ROWS: usize = 8192;

/// `declared`, with the types that its 96-bit timestamps need.
///
/// Spark's own are instants in microseconds. Others are local times in 64 bits of nanoseconds,
/// which wrap around outside the years 1677 to 2262, so a column that goes beyond is cut too.
pub fn retyped(
    file: impl ChunkReader + 'static,
    declared: ArrowReaderMetadata,
) -> Result<ArrowReaderMetadata> {
    let (file, leaves) = (Arc::new(file), declared.parquet_schema());
    let mut keys = declared.metadata().file_metadata().key_value_metadata().into_iter().flatten();
    let is_from_spark = keys.any(|entry| entry.key.starts_with("org.apache.spark."));
    let mut fields = declared.schema().fields().to_vec();
    for (leaf, column) in leaves.columns().iter().enumerate() {
        if column.physical_type() == Type::INT96
            && (is_from_spark || exceeds_nanoseconds(&file, &declared, leaf)?)
        {
            let field = &mut fields[leaves.get_column_root_idx(leaf)];
            *field = in_microseconds(field, is_from_spark);
        }
    }
    if fields[..] == declared.schema().fields()[..] {
        return Ok(declared);
    }
    let schema = Schema::new_with_metadata(fields, declared.schema().metadata().clone());
    let options = ArrowReaderOptions::new().with_schema(schema.into());
    ArrowReaderMetadata::try_new(declared.metadata().clone(), options)
}

fn exceeds_nanoseconds(
    file: &Arc<impl ChunkReader + 'static>,
    declared: &ArrowReaderMetadata,
    leaf: usize,
) -> Result<bool> {
    for group in declared.metadata().row_groups() {
        let (column, rows) = (group.column(leaf), group.num_rows() as usize);
        let pages = Box::new(SerializedPageReader::new(file.clone(), column, rows, None)?);
        let mut reader = ColumnReaderImpl::<Int96Type>::new(column.column_descr_ptr(), pages);
        loop {
            let (mut nulls, mut lists, mut values) = (Vec::new(), Vec::new(), Vec::new());
            if reader.read_records(ROWS, Some(&mut nulls), Some(&mut lists), &mut values)?.0 == 0 {
                break;
            }
            if values.iter().any(|at| at.to_nanos().div_euclid(1000) != at.to_micros()) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn in_microseconds(field: &FieldRef, is_instant: bool) -> FieldRef {
    use DataType::*;
    let inner = |field: &FieldRef| in_microseconds(field, is_instant);
    let data_type = match field.data_type() {
        Timestamp(TimeUnit::Nanosecond, zone) => Timestamp(
            TimeUnit::Microsecond,
            zone.clone().or_else(|| is_instant.then(|| "UTC".into())),
        ),
        List(item) => List(inner(item)),
        LargeList(item) => LargeList(inner(item)),
        FixedSizeList(item, size) => FixedSizeList(inner(item), *size),
        Map(entry, is_sorted) => Map(inner(entry), *is_sorted),
        Struct(fields) => Struct(fields.iter().map(inner).collect()),
        other => other.clone(),
    };
    field.as_ref().clone().with_data_type(data_type).into()
}

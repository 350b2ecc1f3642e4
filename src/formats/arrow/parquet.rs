//! The Arrow types in which a Parquet file is read.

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

/// The layout and the types of a Parquet file.
///
/// Spark's 96-bit timestamps are read as 64 bits of nanoseconds, which wrap around outside the
/// years 1677 to 2262. A column that goes beyond, as with 9999-12-31, is read in microseconds.
pub fn parquet_metadata(file: impl ChunkReader + 'static) -> Result<ArrowReaderMetadata> {
    let declared = ArrowReaderMetadata::load(&file, ArrowReaderOptions::new())?;
    let (file, leaves) = (Arc::new(file), declared.parquet_schema());
    let mut fields = declared.schema().fields().to_vec();
    for (leaf, column) in leaves.columns().iter().enumerate() {
        if column.physical_type() == Type::INT96 && exceeds_nanoseconds(&file, &declared, leaf)? {
            let field = &mut fields[leaves.get_column_root_idx(leaf)];
            *field = in_microseconds(field);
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

fn in_microseconds(field: &FieldRef) -> FieldRef {
    use DataType::*;
    let data_type = match field.data_type() {
        Timestamp(TimeUnit::Nanosecond, zone) => Timestamp(TimeUnit::Microsecond, zone.clone()),
        List(item) => List(in_microseconds(item)),
        LargeList(item) => LargeList(in_microseconds(item)),
        FixedSizeList(item, size) => FixedSizeList(in_microseconds(item), *size),
        Map(entry, is_sorted) => Map(in_microseconds(entry), *is_sorted),
        Struct(fields) => Struct(fields.iter().map(in_microseconds).collect()),
        other => other.clone(),
    };
    field.as_ref().clone().with_data_type(data_type).into()
}

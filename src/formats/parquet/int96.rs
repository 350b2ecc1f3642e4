//! The 96-bit timestamps that Spark and Hive write, for which a file states neither unit nor zone.

use std::sync::Arc;

use arrow_schema::{DataType, FieldRef, Schema, TimeUnit};
use parquet::arrow::ARROW_SCHEMA_META_KEY;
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
/// They are instants, except from Impala, which stores local times, and where an Arrow schema in
/// the file says otherwise. Spark's are in microseconds. Others are in 64 bits of nanoseconds, which
/// wrap around outside the years 1677 to 2262, so a column that goes beyond is cut too.
pub fn retyped(
    file: impl ChunkReader + 'static,
    declared: ArrowReaderMetadata,
) -> Result<ArrowReaderMetadata> {
    let (file, about) = (Arc::new(file), declared.metadata().file_metadata());
    let has_key = |start: &str| {
        about.key_value_metadata().into_iter().flatten().any(|entry| entry.key.starts_with(start))
    };
    let is_from_spark = has_key("org.apache.spark.");
    let is_from_impala = about.created_by().is_some_and(|name| name.starts_with("impala"));
    let is_instant = is_from_spark || !(is_from_impala || has_key(ARROW_SCHEMA_META_KEY));
    let mut units = Vec::new();
    for (leaf, column) in declared.parquet_schema().columns().iter().enumerate() {
        units.push(match column.physical_type() {
            Type::INT96 if is_from_spark || exceeds_nanoseconds(&file, &declared, leaf)? => {
                Some(TimeUnit::Microsecond)
            }
            Type::INT96 => Some(TimeUnit::Nanosecond),
            _ => None,
        });
    }
    let (fields, units) = (declared.schema().fields().iter(), &mut units.into_iter());
    let fields: Vec<FieldRef> = fields.map(|field| in_units(field, units, is_instant)).collect();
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

/// `units` has an entry for each leaf column from the field's first: a unit, if it has 96 bits.
fn in_units(
    field: &FieldRef,
    units: &mut impl Iterator<Item = Option<TimeUnit>>,
    is_instant: bool,
) -> FieldRef {
    use DataType::*;
    let mut inner = |field: &FieldRef| in_units(field, units, is_instant);
    let data_type = match field.data_type() {
        List(item) => List(inner(item)),
        LargeList(item) => LargeList(inner(item)),
        FixedSizeList(item, size) => FixedSizeList(inner(item), *size),
        Map(entry, is_sorted) => Map(inner(entry), *is_sorted),
        Struct(fields) => Struct(fields.iter().map(inner).collect()),
        ListView(item) => ListView(inner(item)),
        LargeListView(item) => LargeListView(inner(item)),
        leaf => match (leaf, units.next().flatten()) {
            (Timestamp(TimeUnit::Nanosecond, zone), Some(unit)) => {
                Timestamp(unit, zone.clone().or_else(|| is_instant.then(|| "UTC".into())))
            }
            _ => leaf.clone(),
        },
    };
    field.as_ref().clone().with_data_type(data_type).into()
}

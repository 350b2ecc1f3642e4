//! Opening a Parquet file: its types, and how much of it to read at once.

mod depth;
mod int96;
#[cfg(feature = "stream")]
mod stored;

use std::io;

use arrow_array::{RecordBatchIterator, RecordBatchReader};
use arrow_schema::ArrowError;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::{ConvertedType, Type};
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::reader::ChunkReader;

#[cfg(feature = "stream")]
pub use stored::{SharedFile, StoredFile};

use super::arrow::check_foreign;
use super::limits::{MAX_RECORD_BYTES, too_long};

/// The most rows of a batch.
const BATCH_ROWS: u64 = 8192;

/// The layout of a file, and the Arrow types in which it is read.
pub fn metadata(file: impl ChunkReader + 'static) -> io::Result<ArrowReaderMetadata> {
    depth::check(&file)?;
    let declared = ArrowReaderMetadata::load(&file, ArrowReaderOptions::new())?;
    Ok(int96::retyped(file, declared)?)
}

/// About how many bytes a column has once it is decoded, going by what the file says.
pub fn decoded_bytes(column: &ColumnChunkMetaData) -> u64 {
    let values = column.num_values().saturating_mul(size_of::<u32>() as i64);
    let text = column.unencoded_byte_array_data_bytes().unwrap_or(0);
    values.max(text).max(column.uncompressed_size()).max(0) as u64
}

/// How many rows to read at once of the leaf columns that are `read`. Fails if they are too large.
pub fn batch_rows(file: &ParquetMetaData, read: impl Fn(usize) -> bool) -> io::Result<usize> {
    let (mut widest, mut first) = (1, 1u64);
    for group in file.row_groups().iter().filter(|group| group.num_rows() > 0) {
        let columns = group.columns().iter().enumerate().filter(|&(leaf, _)| read(leaf));
        let bytes = columns.map(|(_, column)| decoded_bytes(column)).fold(0, u64::saturating_add);
        widest = widest.max(bytes / group.num_rows() as u64);
        if widest > MAX_RECORD_BYTES as u64 {
            return Err(io::Error::other(too_long(&format!("row {first} or one after it"))));
        }
        first = first.saturating_add(group.num_rows() as u64);
    }
    Ok((MAX_RECORD_BYTES as u64 / widest).min(BATCH_ROWS) as usize)
}

/// The batches of a file. Parquet's reader checks that a dictionary is UTF-8 only if its column is
/// marked so, although JSON, enums and bytes with a hint of Arrow's are read as text too.
pub fn batches<T: ChunkReader + 'static>(
    file: ParquetRecordBatchReaderBuilder<T>,
) -> io::Result<impl RecordBatchReader + Send + 'static> {
    let has_unmarked = file.parquet_schema().columns().iter().any(|column| {
        column.physical_type() == Type::BYTE_ARRAY && column.converted_type() != ConvertedType::UTF8
    });
    let reader = file.build()?;
    let schema = reader.schema();
    let checked = reader.map(move |batch| match batch {
        Ok(batch) if has_unmarked => {
            check_foreign(&batch).map(|()| batch).map_err(ArrowError::ParquetError)
        }
        other => other,
    });
    Ok(RecordBatchIterator::new(checked, schema))
}

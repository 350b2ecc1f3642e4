//! Reading a sheet from Parquet.

use std::io;

use arrow_array::RecordBatchReader;
use bumpalo::Bump;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use rowmatch_ir::{Kind, Value};

use super::{ColumnBuilder, Sheet};
use crate::formats::limits::{MAX_FILE_BYTES, too_large};
use crate::formats::panics::caught;
use crate::formats::parquet::{batch_rows, batches, decoded_bytes, metadata};
use crate::formats::{Notation, arrow, text};

pub fn read(sheet: &mut Sheet, bytes: Vec<u8>, notation: &Notation) -> Result<(), String> {
    let mut batches = caught(|| open(bytes.into())).map_err(damaged)?;
    let fields = batches.schema().fields().clone();
    // Columns of other types, such as binary, are left out.
    let kinds = fields.iter().map(|field| arrow::kind_of_field(field));
    let mut columns: Vec<(usize, Kind, ColumnBuilder)> = (kinds.enumerate())
        .filter_map(|(position, kind)| Some((position, kind?, ColumnBuilder::default())))
        .collect();
    let mut next = || caught(|| batches.next().transpose().map_err(io::Error::other));
    while let Some(batch) = next().map_err(damaged)? {
        let arena = Bump::new();
        Sheet::check_size(sheet.rows() + batch.num_rows(), 0)?;
        for (position, kind, column) in &mut columns {
            let name = fields[*position].name();
            let values = arrow::values(batch.column(*position), &arena)
                .map_err(|why| format!("column `{name}`: {why}"))?;
            for (row, &value) in (sheet.rows() + 1..).zip(&*values) {
                arrow::check_range(value, kind)
                    .map_err(|why| format!("row {row}, column `{name}`: {why}"))?;
                match value {
                    Value::Null | Value::String(_) => column.push(value),
                    _ if kind.is_number() => {
                        column.push_text(&notation.with_mark(text::show(value, kind)));
                    }
                    _ => column.push_text(&text::show(value, kind)),
                }
            }
        }
        sheet
            .row_numbers
            .extend(sheet.rows() as u32 + 1..=(sheet.rows() + batch.num_rows()) as u32);
    }
    for (position, kind, column) in columns {
        sheet.header.push(fields[position].name().trim().to_owned());
        sheet.stored.push(Some(kind));
        sheet.columns.push(column.finish());
    }
    Ok(())
}

/// The batches of a file, unless it says that it is too large.
fn open(bytes: bytes::Bytes) -> io::Result<impl RecordBatchReader> {
    let declared = metadata(bytes.clone())?;
    let (layout, width) = (declared.metadata().clone(), declared.schema().fields().len());
    Sheet::check_size(layout.file_metadata().num_rows() as usize, width)
        .map_err(io::Error::other)?;
    let columns = layout.row_groups().iter().flat_map(|group| group.columns());
    if columns.map(decoded_bytes).fold(0, u64::saturating_add) >= MAX_FILE_BYTES {
        return Err(io::Error::other(format!("once it is decoded, {}", too_large())));
    }
    let file = ParquetRecordBatchReaderBuilder::new_with_metadata(bytes, declared);
    batches(file.with_batch_size(batch_rows(&layout, |_| true)?))
}

fn damaged(error: io::Error) -> String {
    format!("cannot read the Parquet file: {error}")
}

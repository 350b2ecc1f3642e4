//! Reading a sheet from Parquet.

use bumpalo::Bump;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use rowmatch_ir::{Kind, Value};

use super::{ColumnBuilder, Sheet};
use crate::formats::{Notation, arrow, text};

pub fn read(sheet: &mut Sheet, bytes: Vec<u8>, notation: &Notation) -> Result<(), String> {
    let bytes = bytes::Bytes::from(bytes);
    let metadata = arrow::parquet_metadata(bytes.clone()).map_err(damaged)?;
    let file = ParquetRecordBatchReaderBuilder::new_with_metadata(bytes, metadata);
    let fields = file.schema().fields().clone();
    Sheet::check_size(file.metadata().file_metadata().num_rows() as usize, fields.len())?;
    // Columns of other types, such as binary, are left out.
    let kinds = fields.iter().map(|field| arrow::kind_of(field.data_type()));
    let mut columns: Vec<(usize, Kind, ColumnBuilder)> = (kinds.enumerate())
        .filter_map(|(position, kind)| Some((position, kind?, ColumnBuilder::default())))
        .collect();
    for batch in file.build().map_err(damaged)? {
        let (batch, arena) = (batch.map_err(damaged)?, Bump::new());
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

fn damaged(error: impl std::error::Error) -> String {
    format!("cannot read the Parquet file: {error}")
}

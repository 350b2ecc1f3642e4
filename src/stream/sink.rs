//! Storing what a writer makes: its framing in a file.

use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::TimestampSecondType;
use arrow_array::{Array, RecordBatch, RecordBatchOptions, TimestampMillisecondArray};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::{ArrowError, DataType, FieldRef, Schema, SchemaRef};
use arrow_select::concat::concat_batches;
use arrow_select::take::take;
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter};
use parquet::basic::{Compression, ConvertedType, Encoding, Type};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use super::compressor::Compressor;
use super::destination::Container;
use super::terminal::Aligner;
use super::workbook::Workbook;
use super::write::{Head, Part};
use crate::formats::source::Format;

/// How much of a Parquet row group is held in memory, at most.
const ROW_GROUP_BYTES: usize = 16 << 20;
/// The size at which a column of integers gives up its dictionary.
const INTEGER_DICTIONARY_BYTES: usize = 4 << 10;
/// The same for wide decimals, whose dictionary then still fits the cache.
const DECIMAL_DICTIONARY_BYTES: usize = 64 << 10;

pub enum Sink<'w> {
    Text(Compressor<'w>),
    Table(Compressor<'w>, Aligner),
    Workbook(Compressor<'w>, Box<Workbook>),
    Parquet(Box<ArrowWriter<Compressor<'w>>>),
    ArrowFile(Box<FileWriter<Compressor<'w>>>),
    ArrowStream(Box<StreamWriter<Compressor<'w>>>, SchemaRef),
}

impl<'w> Sink<'w> {
    pub fn new(
        mut stream: Compressor<'w>,
        container: Container,
        head: Head,
        is_stream: bool,
    ) -> io::Result<Sink<'w>> {
        Ok(match (head, container) {
            (Head::Text(header), Container::Table) => Sink::Table(stream, Aligner::new(header)),
            (Head::Text(header), _) => {
                stream.write_all(&header)?;
                Sink::Text(stream)
            }
            (Head::Arrow(schema), Container::File(Format::Parquet)) => {
                let schema = for_parquet(&RecordBatch::new_empty(schema))?.schema();
                let writer = properties(&schema)
                    .and_then(|properties| ArrowWriter::try_new(stream, schema, Some(properties)));
                Sink::Parquet(writer.map_err(from_parquet)?.into())
            }
            (Head::Arrow(schema), Container::File(Format::Xlsx)) => {
                Sink::Workbook(stream, Workbook::new(&schema)?.into())
            }
            (Head::Arrow(schema), _) if is_stream => Sink::ArrowStream(
                StreamWriter::try_new(stream, &schema).map_err(from_arrow)?.into(),
                schema,
            ),
            (Head::Arrow(schema), _) => Sink::ArrowFile(
                FileWriter::try_new(stream, &without_dictionaries(&schema))
                    .map_err(from_arrow)?
                    .into(),
            ),
        })
    }

    pub fn write(&mut self, part: &Part, flush: bool) -> io::Result<()> {
        let stream = match self {
            Sink::Text(stream) => stream.write_all(&part.text).map(|()| stream)?,
            Sink::Table(stream, aligner) => {
                stream.write_all(&aligner.align(&part.text)).map(|()| stream)?
            }
            Sink::Workbook(_, book) => {
                return part.batches.iter().try_for_each(|batch| book.write(batch));
            }
            Sink::Parquet(writer) => {
                let write = |batch| writer.write(&for_parquet(batch)?).map_err(from_parquet);
                return part.batches.iter().try_for_each(write);
            }
            Sink::ArrowFile(writer) => {
                return joined(&part.batches, writer.schema())
                    .map_or(Ok(()), |batch| writer.write(&batch?))
                    .map_err(from_arrow);
            }
            Sink::ArrowStream(writer, schema) => {
                joined(&part.batches, schema)
                    .map_or(Ok(()), |batch| writer.write(&batch?))
                    .map_err(from_arrow)?;
                writer.get_mut()
            }
        };
        if flush { stream.flush() } else { Ok(()) }
    }

    pub fn finish(self) -> io::Result<()> {
        let stream = match self {
            Sink::Text(stream) | Sink::Table(stream, _) => stream,
            Sink::Workbook(mut stream, book) => book.finish(&mut stream).map(|()| stream)?,
            Sink::Parquet(writer) => writer.into_inner().map_err(from_parquet)?,
            Sink::ArrowFile(writer) => writer.into_inner().map_err(from_arrow)?,
            Sink::ArrowStream(writer, _) => writer.into_inner().map_err(from_arrow)?,
        };
        stream.finish()
    }
}

/// Integers of many values are packed as differences, which is quicker than a large dictionary.
/// Statistics of text and of wide decimals cost more than they tell. All this holds within lists
/// and records too.
fn properties(schema: &Schema) -> Result<WriterProperties, ParquetError> {
    let usual = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_max_row_group_bytes(Some(ROW_GROUP_BYTES));
    let leaves = ArrowSchemaConverter::new().convert(schema)?;
    let tuned = leaves.columns().iter().fold(usual, |properties, leaf| {
        let (column, is_decimal) =
            (leaf.path().clone(), leaf.converted_type() == ConvertedType::DECIMAL);
        match leaf.physical_type() {
            Type::INT32 | Type::INT64 if !is_decimal => properties
                .set_column_dictionary_page_size_limit(column.clone(), INTEGER_DICTIONARY_BYTES)
                .set_column_encoding(column, Encoding::DELTA_BINARY_PACKED),
            Type::FIXED_LEN_BYTE_ARRAY if is_decimal => properties
                .set_column_dictionary_page_size_limit(column.clone(), DECIMAL_DICTIONARY_BYTES)
                .set_column_statistics_enabled(column, EnabledStatistics::None),
            Type::BYTE_ARRAY => {
                properties.set_column_statistics_enabled(column, EnabledStatistics::None)
            }
            _ => properties,
        }
    });
    Ok(tuned.build())
}

/// Parquet has no timestamps in seconds, which other programs would read as plain integers.
fn for_parquet(batch: &RecordBatch) -> io::Result<RecordBatch> {
    let (mut fields, mut columns) = (batch.schema().fields().to_vec(), batch.columns().to_vec());
    for (field, column) in fields.iter_mut().zip(&mut columns) {
        let Some(seconds) = column.as_primitive_opt::<TimestampSecondType>() else { continue };
        let out_of_range =
            || io::Error::other(format!("a time in `{}` is out of range", field.name()));
        let millis: TimestampMillisecondArray =
            seconds.try_unary(|count| count.checked_mul(1000).ok_or_else(out_of_range))?;
        *column = Arc::new(millis.with_timezone_opt(seconds.timezone()));
        *field = field.as_ref().clone().with_data_type(column.data_type().clone()).into();
    }
    let schema = Schema::new_with_metadata(fields, batch.schema().metadata().clone());
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    RecordBatch::try_new_with_options(schema.into(), columns, &options).map_err(from_arrow)
}

/// An Arrow file has one dictionary per column for all its batches, which a stream need not have.
fn without_dictionaries(schema: &Schema) -> Schema {
    let plain = |field: &FieldRef| match field.data_type() {
        DataType::Dictionary(_, values) => {
            field.as_ref().clone().with_data_type(values.as_ref().clone()).into()
        }
        _ => field.clone(),
    };
    Schema::new(schema.fields().iter().map(plain).collect::<Vec<_>>())
}

/// Some batches as one, with only those dictionaries that `schema` has.
fn joined(batches: &[RecordBatch], schema: &SchemaRef) -> Option<Result<RecordBatch, ArrowError>> {
    let whole = concat_batches(batches.first()?.schema_ref(), batches);
    Some(whole.and_then(|whole| {
        let columns =
            whole.columns().iter().zip(schema.fields()).map(|(column, field)| {
                match column.as_any_dictionary_opt() {
                    Some(keyed) if column.data_type() != field.data_type() => {
                        take(keyed.values(), keyed.keys(), None)
                    }
                    _ => Ok(column.clone()),
                }
            });
        let options = RecordBatchOptions::new().with_row_count(Some(whole.num_rows()));
        RecordBatch::try_new_with_options(
            schema.clone(),
            columns.collect::<Result<_, _>>()?,
            &options,
        )
    }))
}

/// Keeps the kind of an I/O error, by which a closed pipe is known.
fn from_arrow(error: ArrowError) -> io::Error {
    match error {
        ArrowError::IoError(_, error) => error,
        other => io::Error::other(other),
    }
}

fn from_parquet(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => {
            cause.downcast().map_or_else(io::Error::other, |error| *error)
        }
        other => io::Error::other(other),
    }
}

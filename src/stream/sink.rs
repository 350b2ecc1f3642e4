//! Storing what a writer makes: its framing in a file.

use std::io::{self, Write};

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch, RecordBatchOptions};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::{ArrowError, DataType, FieldRef, Schema, SchemaRef};
use arrow_select::concat::concat_batches;
use arrow_select::take::take;
use parquet::errors::ParquetError;

use super::compressor::Compressor;
use super::destination::Container;
use super::parquet::ParquetWriter;
use super::terminal::Aligner;
use super::workbook::Workbook;
use super::write::{Head, Part};
use crate::formats::source::Format;

pub enum Sink<'w> {
    Text(Compressor<'w>),
    Table(Compressor<'w>, Aligner),
    Workbook(Compressor<'w>, Box<Workbook>),
    Parquet(Box<ParquetWriter<Compressor<'w>>>),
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
                Sink::Parquet(ParquetWriter::new(stream, schema).map_err(from_parquet)?.into())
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
                let mut batches = part.batches.iter().zip(&part.originals);
                return batches
                    .try_for_each(|(batch, original)| writer.write(batch, original.as_ref()))
                    .map_err(from_parquet);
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
            Sink::Parquet(writer) => writer.finish().map_err(from_parquet)?,
            Sink::ArrowFile(writer) => writer.into_inner().map_err(from_arrow)?,
            Sink::ArrowStream(writer, _) => writer.into_inner().map_err(from_arrow)?,
        };
        stream.finish()
    }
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

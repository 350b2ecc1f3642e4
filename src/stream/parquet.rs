//! Writing Parquet. Encoding is most of the work, so where the lines of a row group are the rows of
//! one in the input, the columns that pass through are copied as they are stored.

use std::io::Write;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::TimestampSecondType;
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, TimestampMillisecondArray};
use arrow_schema::{Schema, SchemaRef};
use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter};
use parquet::basic::{Compression, ConvertedType, Encoding, Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::{
    DEFAULT_MAX_ROW_GROUP_ROW_COUNT, EnabledStatistics, WriterProperties,
};
use parquet::file::writer::SerializedFileWriter;

use crate::formats::parquet::StoredFile;

/// How much of a Parquet row group is held in memory, at most.
const ROW_GROUP_BYTES: usize = 16 << 20;
/// The size at which a column of integers gives up its dictionary.
const INTEGER_DICTIONARY_BYTES: usize = 4 << 10;
/// The same for wide decimals, whose dictionary then still fits the cache.
const DECIMAL_DICTIONARY_BYTES: usize = 64 << 10;

/// The rows of a file that the lines of a batch are, one for one.
pub struct Original {
    pub file: Arc<StoredFile>,
    /// From 0.
    pub first_row: u64,
    /// For each column of the batch, the one that it repeats among those that are read.
    pub columns: Vec<Option<usize>>,
}

pub struct ParquetWriter<W: Write + Send> {
    file: SerializedFileWriter<W>,
    factory: ArrowRowGroupWriterFactory,
    schema: SchemaRef,
    /// For each column, an encoder of each of its leaves in the present row group.
    encoders: Vec<Vec<ArrowColumnWriter>>,
    rows: usize,
    copy: Option<GroupCopy>,
}

/// A row group of the input, whose first rows are all the lines of the present one.
struct GroupCopy {
    file: Arc<StoredFile>,
    group: usize,
    /// As in [`Original`], and the same for only those that can be copied, and so are not encoded.
    repeated: Vec<Option<usize>>,
    copied: Vec<Option<usize>>,
}

impl<W: Write + Send> ParquetWriter<W> {
    pub fn new(stream: W, schema: SchemaRef) -> Result<Self> {
        let schema = for_parquet(&RecordBatch::new_empty(schema))?.schema();
        let writer = ArrowWriter::try_new(stream, schema.clone(), Some(properties(&schema)?))?;
        let (file, factory) = writer.into_serialized_writer()?;
        Ok(ParquetWriter { file, factory, schema, encoders: Vec::new(), rows: 0, copy: None })
    }

    pub fn write(&mut self, batch: &RecordBatch, original: Option<&Original>) -> Result<()> {
        let (batch, mut written) = (for_parquet(batch)?, 0);
        while written < batch.num_rows() {
            let left = batch.num_rows() - written;
            let in_step = self.follow(original, written as u64)?;
            let lines = batch.slice(written, in_step.map_or(left, |rows| left.min(rows)));
            if self.rows == 0 {
                self.start_group()?;
            }
            for (at, column) in lines.columns().iter().enumerate() {
                if self.copy.as_ref().is_none_or(|copy| copy.copied[at].is_none()) {
                    self.encode(at, column)?;
                }
            }
            (written, self.rows) = (written + lines.num_rows(), self.rows + lines.num_rows());
            let bytes = self.encoders.iter().flatten().map(|it| it.get_estimated_total_bytes());
            let is_long = self.copy.is_none() && self.rows >= DEFAULT_MAX_ROW_GROUP_ROW_COUNT;
            if is_long || bytes.sum::<usize>() >= ROW_GROUP_BYTES || self.has_whole_copy() {
                self.end_group()?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<W> {
        self.end_group()?;
        self.file.into_inner()
    }

    /// Starts, goes on with or gives up a copy, as the next line requires. If that repeats a row of
    /// the input, says how many are left of its row group.
    fn follow(&mut self, original: Option<&Original>, line: u64) -> Result<Option<usize>> {
        let place = original.and_then(|it| Some((it, it.file.place(it.first_row + line)?)));
        let Some((Original { file, columns, .. }, (group, row))) = place else {
            return self.give_up_copy().map(|()| None);
        };
        let goes_on = |it: &GroupCopy| (it.group, self.rows, &it.repeated) == (group, row, columns);
        if !self.copy.as_ref().is_some_and(goes_on) {
            self.give_up_copy()?;
            let types = self.file.schema_descr().root_schema().get_fields().iter();
            let copied = |(column, ty): (&Option<usize>, &Arc<_>)| {
                column.filter(|&at| file.is_worth_copying(group, at, ty))
            };
            let copied =
                if row == 0 { columns.iter().zip(types).map(copied).collect() } else { Vec::new() };
            if copied.iter().any(Option::is_some) {
                self.end_group()?;
                self.copy = Some(GroupCopy {
                    file: file.clone(),
                    group,
                    repeated: columns.clone(),
                    copied,
                });
            }
        }
        Ok(Some(file.rows(group) - row))
    }

    fn has_whole_copy(&self) -> bool {
        self.copy.as_ref().is_some_and(|copy| self.rows == copy.file.rows(copy.group))
    }

    /// Encodes what was to be copied, which is read again.
    fn give_up_copy(&mut self) -> Result<()> {
        let Some(GroupCopy { file, group, copied, .. }) = self.copy.take() else { return Ok(()) };
        for (at, column) in copied.into_iter().enumerate() {
            let Some(column) = column else { continue };
            for batch in file.column(group, column, self.rows)? {
                self.encode(at, batch?.column(0))?;
            }
        }
        Ok(())
    }

    fn encode(&mut self, at: usize, column: &ArrayRef) -> Result<()> {
        let leaves = compute_leaves(self.schema.field(at), column)?;
        self.encoders[at].iter_mut().zip(&leaves).try_for_each(|(it, leaf)| it.write(leaf))
    }

    fn start_group(&mut self) -> Result<()> {
        let leaves = self.factory.create_column_writers(self.file.flushed_row_groups().len())?;
        self.encoders.resize_with(self.schema.fields().len(), Vec::new);
        for (leaf, encoder) in leaves.into_iter().enumerate() {
            self.encoders[self.file.schema_descr().get_column_root_idx(leaf)].push(encoder);
        }
        Ok(())
    }

    fn end_group(&mut self) -> Result<()> {
        if !self.has_whole_copy() {
            self.give_up_copy()?;
        }
        if std::mem::take(&mut self.rows) == 0 {
            return Ok(());
        }
        let (mut group, copy) = (self.file.next_row_group()?, self.copy.take());
        for (at, encoders) in self.encoders.drain(..).enumerate() {
            match copy.as_ref().and_then(|copy| Some((copy, copy.copied[at]?))) {
                Some((copy, column)) => copy.file.copy(copy.group, column, &mut group)?,
                None => encoders
                    .into_iter()
                    .try_for_each(|it| it.close()?.append_to_row_group(&mut group))?,
            }
        }
        group.close().map(drop)
    }
}

/// Integers of many values are packed as differences, which is quicker than a large dictionary.
/// Statistics of text and of wide decimals cost more than they tell. All this holds within lists
/// and records too. No column has an index of its pages, as those that are copied have none.
fn properties(schema: &Schema) -> Result<WriterProperties> {
    let usual = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true);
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
fn for_parquet(batch: &RecordBatch) -> Result<RecordBatch> {
    let (mut fields, mut columns) = (batch.schema().fields().to_vec(), batch.columns().to_vec());
    for (field, column) in fields.iter_mut().zip(&mut columns) {
        let Some(seconds) = column.as_primitive_opt::<TimestampSecondType>() else { continue };
        let out_of_range = || {
            ParquetError::External(format!("a time in `{}` is out of range", field.name()).into())
        };
        let millis: TimestampMillisecondArray =
            seconds.try_unary(|count| count.checked_mul(1000).ok_or_else(out_of_range))?;
        *column = Arc::new(millis.with_timezone_opt(seconds.timezone()));
        *field = field.as_ref().clone().with_data_type(column.data_type().clone()).into();
    }
    let schema = Schema::new_with_metadata(fields, batch.schema().metadata().clone());
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    Ok(RecordBatch::try_new_with_options(schema.into(), columns, &options)?)
}

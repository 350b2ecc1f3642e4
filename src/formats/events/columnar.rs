//! Cutting Parquet and Arrow IPC into batches.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{DataType, Schema, SchemaRef};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::file::metadata::RowGroupMetaData;

use super::ipc::{self, CheckedStream};
use super::{Chunk, Progress};
use crate::formats::names::same_name;
use crate::formats::parquet::{SharedFile, StoredFile, batch_rows, batches, metadata};
use crate::formats::source::Bytes;

/// The most rows of a chunk.
const ROWS: usize = 8192;
/// The size in a file of the largest dictionary that is kept.
const DICTIONARY_BYTES: i64 = 16 << 10;

pub struct Cutter {
    batches: Box<dyn RecordBatchReader + Send>,
    /// The columns as the file declares them. In batches, text may have a dictionary all the same.
    schema: SchemaRef,
    /// What is left of a large batch.
    pending: RecordBatch,
    row: u64,
    /// How many rows there are, if the file says.
    pub total: Option<u64>,
    pub stored: Option<Arc<StoredFile>>,
}

impl Cutter {
    /// Opens Parquet. With `only`, columns of other names are not read.
    pub fn parquet(stream: Bytes, file: Option<File>, only: Option<&[&str]>) -> io::Result<Cutter> {
        let file = SharedFile::new(seekable(stream, file)?)?;
        let declared = metadata(file.clone())?;
        let columns = declared.schema().fields().iter().enumerate().filter(|(_, field)| {
            only.is_none_or(|names| names.iter().any(|name| same_name(name, field.name())))
        });
        let columns: Vec<usize> = columns.map(|(at, _)| at).collect();
        let schema = declared.schema().project(&columns).map_err(io::Error::other)?.into();
        let stored = Some(StoredFile::new(file.clone(), declared.clone(), &columns).into());
        let mask = ProjectionMask::roots(declared.parquet_schema(), columns);
        let rows = batch_rows(declared.metadata(), |leaf| mask.leaf_included(leaf))?;
        let total = declared.metadata().file_metadata().num_rows().try_into().ok();
        let options = ArrowReaderOptions::new().with_schema(with_dictionaries(&declared));
        let read = ArrowReaderMetadata::try_new(declared.metadata().clone(), options)?;
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(file, read);
        let batches = batches(reader.with_projection(mask).with_batch_size(rows))?;
        Ok(Cutter { schema, total, stored, ..Cutter::new(batches) })
    }

    /// Opens an Arrow file or stream.
    pub fn arrow(stream: Bytes, file: Option<File>) -> io::Result<Cutter> {
        let mut stream = BufReader::new(stream);
        if stream.fill_buf()?.starts_with(b"A") {
            let file = seekable(Box::new(stream), file)?;
            ipc::check_file(&file)?;
            FileReader::try_new_buffered(file, None).map(Cutter::new)
        } else {
            StreamReader::try_new(CheckedStream::new(stream), None).map(Cutter::new)
        }
        .map_err(io::Error::other)
    }

    fn new(batches: impl RecordBatchReader + Send + 'static) -> Cutter {
        let (schema, pending) = (batches.schema(), RecordBatch::new_empty(batches.schema()));
        Cutter { batches: Box::new(batches), schema, pending, row: 1, total: None, stored: None }
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    pub fn cut(&mut self, progress: &Progress) -> io::Result<Option<Chunk>> {
        while self.pending.num_rows() == 0 {
            let Some(batch) = self.batches.next() else { return Ok(None) };
            self.pending = batch.map_err(io::Error::other)?;
        }
        let rows = self.pending.num_rows().min(ROWS);
        let chunk = Chunk::Arrow(self.pending.slice(0, rows), self.row);
        self.pending = self.pending.slice(rows, self.pending.num_rows() - rows);
        self.row += rows as u64;
        progress.advance(rows);
        Ok(Some(chunk))
    }
}

/// The schema in which text keeps the dictionary that it has in the file, if that is small. Each
/// distinct string is then copied and hashed once, and not once per event.
fn with_dictionaries(file: &ArrowReaderMetadata) -> SchemaRef {
    let (leaves, groups) = (file.parquet_schema(), file.metadata().row_groups());
    let mut fields = file.schema().fields().to_vec();
    for leaf in 0..leaves.num_columns() {
        let is_small = |group: &RowGroupMetaData| {
            let column = group.column(leaf);
            let pages = column
                .dictionary_page_offset()
                .map(|at| column.data_page_offset().saturating_sub(at));
            pages.is_some_and(|bytes| (1..=DICTIONARY_BYTES).contains(&bytes))
        };
        let field = &mut fields[leaves.get_column_root_idx(leaf)];
        if let text @ (DataType::Utf8 | DataType::LargeUtf8) = field.data_type()
            && groups.iter().all(is_small)
        {
            let keyed = DataType::Dictionary(DataType::Int32.into(), text.clone().into());
            *field = field.as_ref().clone().with_data_type(keyed).into();
        }
    }
    Schema::new_with_metadata(fields, file.schema().metadata().clone()).into()
}

/// These formats are read from their end, so a pipe is first copied to a temporary file.
fn seekable(mut stream: Bytes, file: Option<File>) -> io::Result<File> {
    let mut file = match file {
        Some(file) => file,
        None => {
            let mut copy = tempfile::tempfile()?;
            io::copy(&mut stream, &mut copy)?;
            copy
        }
    };
    file.rewind()?;
    Ok(file)
}

//! Cutting Parquet and Arrow IPC into batches.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::SchemaRef;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::{Chunk, Progress};
use crate::formats::csv::same_name;
use crate::formats::source::Bytes;

/// The most rows of a chunk.
const ROWS: usize = 8192;

pub struct Cutter {
    batches: Box<dyn RecordBatchReader + Send>,
    /// What is left of a large batch.
    pending: RecordBatch,
    row: u64,
    /// How many rows there are, if the file says.
    pub total: Option<u64>,
}

impl Cutter {
    /// Opens Parquet. With `only`, columns of other names are not read.
    pub fn parquet(stream: Bytes, file: Option<File>, only: Option<&[&str]>) -> io::Result<Cutter> {
        let reader = ParquetRecordBatchReaderBuilder::try_new(seekable(stream, file)?)?;
        let columns = reader.schema().fields().iter().enumerate().filter(|(_, field)| {
            only.is_none_or(|names| names.iter().any(|name| same_name(name, field.name())))
        });
        let mask = ProjectionMask::roots(reader.parquet_schema(), columns.map(|(at, _)| at));
        let total = reader.metadata().file_metadata().num_rows().try_into().ok();
        let batches = reader.with_projection(mask).with_batch_size(ROWS).build()?;
        Ok(Cutter { total, ..Cutter::new(batches) })
    }

    /// Opens an Arrow file or stream.
    pub fn arrow(stream: Bytes, file: Option<File>) -> io::Result<Cutter> {
        let mut stream = BufReader::new(stream);
        if stream.fill_buf()?.starts_with(b"A") {
            let file = seekable(Box::new(stream), file)?;
            FileReader::try_new_buffered(file, None).map(Cutter::new)
        } else {
            StreamReader::try_new(stream, None).map(Cutter::new)
        }
        .map_err(io::Error::other)
    }

    fn new(batches: impl RecordBatchReader + Send + 'static) -> Cutter {
        let pending = RecordBatch::new_empty(batches.schema());
        Cutter { batches: Box::new(batches), pending, row: 1, total: None }
    }

    pub fn schema(&self) -> SchemaRef {
        self.batches.schema()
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

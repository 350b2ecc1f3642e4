//! The columns of a Parquet file as they are stored, for copying into another.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::RecordBatchReader;
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::basic::{ColumnOrder, Compression, Type as Physical};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::writer::SerializedRowGroupWriter;
use parquet::schema::types::Type;

use super::{batch_rows, batches};

/// A smaller row group is better merged with its neighbours.
const LEAST_COPIED_ROWS: usize = 4096;

pub struct StoredFile {
    file: SharedFile,
    metadata: ArrowReaderMetadata,
    /// The position in the file of each column that is read, and the range of its leaves.
    columns: Vec<(usize, Range<usize>)>,
    /// How many rows there are up to the end of each row group.
    ends: Vec<u64>,
}

impl StoredFile {
    pub fn new(file: SharedFile, metadata: ArrowReaderMetadata, columns: &[usize]) -> StoredFile {
        let schema = metadata.parquet_schema();
        let roots =
            Vec::from_iter((0..schema.num_columns()).map(|it| schema.get_column_root_idx(it)));
        let first_leaf = |column: usize| roots.partition_point(|&root| root < column);
        let columns = columns.iter().map(|&at| (at, first_leaf(at)..first_leaf(at + 1))).collect();
        let ends = metadata.metadata().row_groups().iter().scan(0u64, |end, group| {
            *end = end.saturating_add(group.num_rows().max(0) as u64);
            Some(*end)
        });
        StoredFile { ends: ends.collect(), file, metadata, columns }
    }

    /// The row group of a row, and its position in that.
    pub fn place(&self, row: u64) -> Option<(usize, usize)> {
        let group = self.ends.partition_point(|&end| end <= row);
        let after = (self.ends.get(group)? - row) as usize;
        Some((group, self.rows(group) - after))
    }

    pub fn rows(&self, group: usize) -> usize {
        self.metadata.metadata().row_group(group).num_rows() as usize
    }

    /// Whether a column has the name and type `ty`, and is stored about as well as it would be anew.
    pub fn is_worth_copying(&self, group: usize, column: usize, ty: &Arc<Type>) -> bool {
        let (root, leaves) = self.columns[column].clone();
        let chunks = &self.metadata.metadata().row_group(group).columns()[leaves];
        self.rows(group) >= LEAST_COPIED_ROWS
            && self.metadata.parquet_schema().root_schema().get_fields()[root] == *ty
            && chunks
                .iter()
                .all(|it| matches!(it.compression(), Compression::SNAPPY | Compression::ZSTD(_)))
    }

    /// The first `rows` values of a column in a row group.
    pub fn column(
        &self,
        group: usize,
        column: usize,
        rows: usize,
    ) -> Result<impl RecordBatchReader> {
        let mask = ProjectionMask::roots(self.metadata.parquet_schema(), [self.columns[column].0]);
        let size = batch_rows(self.metadata.metadata(), |leaf| mask.leaf_included(leaf))?;
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(
            self.file.clone(),
            self.metadata.clone(),
        );
        Ok(batches(
            reader
                .with_row_groups(vec![group])
                .with_projection(mask)
                .with_batch_size(size)
                .with_limit(rows),
        )?)
    }

    /// Appends a column of a row group to the row group `out`.
    pub fn copy<W: Write + Send>(
        &self,
        group: usize,
        column: usize,
        out: &mut SerializedRowGroupWriter<'_, W>,
    ) -> Result<()> {
        let file = self.metadata.metadata();
        for leaf in self.columns[column].1.clone() {
            let mut metadata = file.row_group(group).column(leaf).clone();
            // Least and greatest values hold only in the order that their file states, and writers
            // differ in how they order floats.
            let is_usual = matches!(
                file.file_metadata().column_order(leaf),
                ColumnOrder::TYPE_DEFINED_ORDER(_)
            );
            if !is_usual
                || !matches!(
                    metadata.column_type(),
                    Physical::BOOLEAN | Physical::INT32 | Physical::INT64 | Physical::BYTE_ARRAY
                )
            {
                metadata = metadata.into_builder().clear_statistics().build()?;
            }
            let (bytes_written, rows_written) =
                (metadata.compressed_size() as u64, self.rows(group) as u64);
            let (bloom_filter, column_index, offset_index) = (None, None, None);
            let chunk = ColumnCloseResult {
                bytes_written,
                rows_written,
                metadata,
                bloom_filter,
                column_index,
                offset_index,
            };
            out.append_column(&self.file, chunk)?;
        }
        Ok(())
    }
}

/// A file that several threads read, each at its own position. Clones of a [`File`] share theirs.
#[derive(Clone)]
pub struct SharedFile {
    file: Arc<Mutex<File>>,
    length: u64,
    position: u64,
}

impl SharedFile {
    pub fn new(file: File) -> io::Result<SharedFile> {
        Ok(SharedFile { length: file.metadata()?.len(), file: Arc::new(file.into()), position: 0 })
    }
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.position))?;
        file.read(buffer).inspect(|&count| self.position += count as u64)
    }
}

impl Length for SharedFile {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for SharedFile {
    type T = BufReader<SharedFile>;

    fn get_read(&self, position: u64) -> Result<Self::T> {
        Ok(BufReader::new(SharedFile { position, ..self.clone() }))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner).get_bytes(start, length)
    }
}

//! Checking the size of each message of Arrow IPC, before a reader unpacks it all at once.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};

use arrow_array::RecordBatch;
use arrow_ipc::reader::{StreamReader, read_footer_length};
use arrow_schema::SchemaRef;

use crate::formats::limits::{self, MAX_RECORD_BYTES};
use crate::formats::panics::caught;

/// The footer of a file is followed by its length and by `ARROW1`.
const TAIL_BYTES: usize = 10;

/// Checks every message of a file.
pub fn check_file(mut file: &File) -> io::Result<()> {
    let (mut tail, mut footer) = ([0; TAIL_BYTES], Vec::new());
    file.seek(SeekFrom::End(-(TAIL_BYTES as i64)))?;
    file.read_exact(&mut tail)?;
    let length = read_footer_length(tail).map_err(io::Error::other)?;
    let damaged = || io::Error::other("the footer is damaged");
    file.seek(SeekFrom::End(-((TAIL_BYTES + length) as i64))).map_err(|_| damaged())?;
    file.take(length as u64).read_to_end(&mut footer)?;
    let footer = arrow_ipc::root_as_footer(&footer).map_err(|_| damaged())?;
    let size = file.metadata()?.len();
    for block in footer.dictionaries().into_iter().chain(footer.recordBatches()).flatten() {
        let lengths = [block.offset(), block.metaDataLength().into(), block.bodyLength()];
        if lengths.into_iter().any(|length| length as u64 > size) {
            return Err(damaged());
        }
        file.seek(SeekFrom::Start(block.offset() as u64))?;
        check_message(&mut file, u64::MAX)?;
    }
    file.rewind()
}

/// The batches of an Arrow stream that anyone may have written. Damage gives an error and no panic,
/// and a batch that is too large is refused before it is unpacked.
pub struct ArrowStream<R>(StreamReader<CheckedStream<R>>);

impl<R: Read> ArrowStream<R> {
    /// Reads the schema. No batch may have more than `most` bytes once it is unpacked, nor more
    /// values than that.
    pub fn new(stream: R, most: u64) -> io::Result<ArrowStream<R>> {
        let stream = CheckedStream { most, ..CheckedStream::new(stream) };
        caught(|| StreamReader::try_new(stream, None).map_err(io::Error::other)).map(ArrowStream)
    }

    /// The columns of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.0.schema()
    }

    /// The next batch, unless the stream has ended.
    pub fn next_batch(&mut self) -> io::Result<Option<RecordBatch>> {
        caught(|| self.0.next().transpose().map_err(io::Error::other))
    }
}

/// A stream that passes on each message once it has been checked.
pub struct CheckedStream<R> {
    stream: R,
    /// What has been read of the current message, and how many bytes of it have not.
    start: Cursor<Vec<u8>>,
    rest: u64,
    /// The most bytes or values of one message.
    most: u64,
}

impl<R> CheckedStream<R> {
    pub fn new(stream: R) -> CheckedStream<R> {
        CheckedStream { stream, start: Cursor::default(), rest: 0, most: u64::MAX }
    }
}

impl<R: Read> Read for CheckedStream<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.rest == 0 && self.start.position() == self.start.get_ref().len() as u64 {
            let (start, rest) = check_message(&mut self.stream, self.most)?;
            (self.start, self.rest) = (Cursor::new(start), rest);
        }
        let mut rest = self.stream.by_ref().take(self.rest);
        let count = self.start.by_ref().chain(&mut rest).read(buffer)?;
        self.rest = rest.limit();
        Ok(count)
    }
}

/// Reads as much of a message as shows its size. Gives those bytes, and how many are left.
///
/// A message that makes no sense is left to the reader to report.
fn check_message(stream: &mut impl Read, most: u64) -> io::Result<(Vec<u8>, u64)> {
    let mut bytes = Vec::new();
    let mut read = |bytes: &mut Vec<u8>, count: u64| stream.by_ref().take(count).read_to_end(bytes);
    read(&mut bytes, 4)?;
    if bytes == [0xff; 4] {
        read(&mut bytes, 4)?;
    }
    let (prefix, length) = (bytes.len(), bytes.last_chunk().copied().map_or(0, u32::from_le_bytes));
    read(&mut bytes, length.into())?;
    let Ok(message) = arrow_ipc::root_as_message(&bytes[prefix..]) else { return Ok((bytes, 0)) };
    let events = message.header_as_record_batch();
    let batch = events.or_else(|| message.header_as_dictionary_batch()?.data());
    let (mut body, mut size) = (Vec::new(), message.bodyLength() as u64);
    let mut rest = size;
    if let Some(batch) = batch.filter(|batch| batch.compression().is_some()) {
        rest -= read(&mut body, size)? as u64;
        // Each buffer starts with its length once unpacked, or with -1 if it is not packed.
        let unpacked = |buffer: &arrow_ipc::Buffer| {
            let start = body.get(buffer.offset() as usize..).filter(|_| buffer.length() > 0)?;
            Some(i64::from_le_bytes(*start.first_chunk()?).max(buffer.length()) as u64)
        };
        let buffers = batch.buffers().into_iter().flatten();
        size = buffers.filter_map(unpacked).fold(0, u64::saturating_add);
        limits::check_unpacked(body.len(), size, "write smaller batches, or do not compress them")
            .map_err(|why| io::Error::other(format!("a batch is refused, as {why}")))?;
    }
    if events
        .is_some_and(|it| it.length() > 0 && size / it.length() as u64 > MAX_RECORD_BYTES as u64)
    {
        return Err(io::Error::other(limits::too_long("an event")));
    }
    // Nulls take no bytes, however many they are.
    let columns = batch.and_then(|batch| batch.nodes()).into_iter().flatten();
    let values = columns.map(|column| column.length() as u64).fold(0, u64::saturating_add);
    if size.max(values) > most {
        let why = format!("a batch holds more than {most} bytes or values; write smaller batches");
        return Err(io::Error::other(why));
    }
    bytes.extend(body);
    Ok((bytes, rest))
}

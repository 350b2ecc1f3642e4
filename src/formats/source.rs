//! Opening a file or a pipe: what format it holds, and its bytes uncompressed and in UTF-8.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Notation;
use super::limits::{self, MAX_FILE_BYTES};

/// A stream of bytes.
pub type Bytes = Box<dyn Read + Send>;

/// The bytes of a whole file, which are shared rather than copied.
#[derive(Clone)]
pub struct Content(Arc<Vec<u8>>);

impl Content {
    /// Reads a file, unless it is too large.
    pub(crate) fn read(path: &Path) -> io::Result<Content> {
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        let stated = file.metadata()?.len();
        if stated < MAX_FILE_BYTES {
            bytes.try_reserve_exact(stated as usize + 1)?;
            file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
        }
        match stated.max(bytes.len() as u64) {
            ..MAX_FILE_BYTES => Ok(bytes.into()),
            _ => Err(io::Error::other(limits::too_large())),
        }
    }

    /// Its format if that is binary, and all that it holds once it is [`Unpacked`].
    pub(crate) fn unpack(self, notation: &Notation) -> io::Result<(Option<Format>, Vec<u8>)> {
        let (packed, mut bytes) = (self.0.len(), Vec::new());
        let source = Unpacked::open(Box::new(Cursor::new(self)), notation)?;
        bytes.try_reserve_exact(packed + 1)?;
        source.bytes.take(limits::unpacked_limit(packed)).read_to_end(&mut bytes)?;
        limits::check_unpacked(packed, bytes.len() as u64, "decompress it first")
            .map_err(io::Error::other)?;
        Ok((source.binary, bytes))
    }
}

impl From<Vec<u8>> for Content {
    fn from(bytes: Vec<u8>) -> Content {
        Content(Arc::new(bytes))
    }
}

impl AsRef<[u8]> for Content {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl std::fmt::Debug for Content {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} bytes", self.0.len())
    }
}

/// A way to store rows in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Text with a comma, or another delimiter, between cells.
    Csv,
    /// Text with a tab between cells.
    Tsv,
    /// JSON Lines, or one JSON array.
    Json,
    /// Apache Parquet.
    Parquet,
    /// Apache Arrow IPC, as a file or a stream.
    Arrow,
    /// An Excel workbook.
    Xlsx,
}

impl Format {
    /// The format that a file's extension names, looking past `.gz` and `.zst`.
    pub fn of_path(path: &Path) -> Option<Format> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "gz" | "zst" => return Format::of_path(path.file_stem()?.as_ref()),
            "csv" => Format::Csv,
            "tsv" | "tab" => Format::Tsv,
            "json" | "jsonl" | "ndjson" => Format::Json,
            "parquet" | "pq" => Format::Parquet,
            "arrow" | "arrows" | "feather" | "ipc" => Format::Arrow,
            "xlsx" | "xlsm" => Format::Xlsx,
            _ => return None,
        })
    }
}

/// An opened file or pipe.
pub struct Unpacked {
    /// Its format, if the first bytes tell it. Otherwise it is text.
    pub binary: Option<Format>,
    /// Whether `bytes` were compressed.
    pub compressed: bool,
    /// Its content, with text in UTF-8 and without a byte-order mark.
    pub bytes: Bytes,
}

impl Unpacked {
    /// Opens a stream by its first bytes.
    pub fn open(stream: Bytes, notation: &Notation) -> io::Result<Unpacked> {
        let (mut magic, mut bytes) = peek(stream)?;
        let compressed = matches!(magic[..], [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..]);
        if compressed {
            (magic, bytes) = peek(decompressed(magic[0] == 0x1f, bytes)?)?;
        }
        let binary = match magic[..] {
            [b'P', b'A', b'R', b'1', next, ..] if next < b' ' => Some(Format::Parquet),
            [b'A', b'R', b'R', b'O', b'W', b'1'] | [0xff, 0xff, 0xff, 0xff, ..] => {
                Some(Format::Arrow)
            }
            [b'P', b'K', 3, 4, ..] => Some(Format::Xlsx),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                return Err(io::Error::other("save this old or encrypted workbook as plain .xlsx"));
            }
            _ => None,
        };
        if binary.is_none() {
            let mut decoder = DecodeReaderBytesBuilder::new();
            let encoding = notation.encoding.filter(|&named| named != encoding_rs::UTF_8);
            decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
            bytes = Box::new(decoder.build(bytes));
        }
        Ok(Unpacked { binary, compressed, bytes })
    }
}

/// The first bytes of a stream, and the whole stream.
fn peek(stream: Bytes) -> io::Result<(Vec<u8>, Bytes)> {
    // The buffer keeps together what has arrived on a pipe, which is all that a sample looks at.
    let (mut stream, mut start) = (BufReader::new(stream), Vec::new());
    stream.by_ref().take(6).read_to_end(&mut start)?;
    let arrived = [&start, stream.buffer()].concat();
    Ok((start, Box::new(Cursor::new(arrived).chain(stream.into_inner()))))
}

#[cfg(feature = "compression")]
fn decompressed(gzip: bool, stream: Bytes) -> io::Result<Bytes> {
    Ok(match gzip {
        true => Box::new(flate2::read::MultiGzDecoder::new(stream)),
        false => Box::new(zstd::Decoder::new(stream)?),
    })
}

#[cfg(not(feature = "compression"))]
fn decompressed(_gzip: bool, _stream: Bytes) -> io::Result<Bytes> {
    Err(io::Error::other("compressed files need the `compression` feature of rowmatch"))
}

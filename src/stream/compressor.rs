//! Compressing the output, if its name asks for that.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use flate2::write::GzEncoder;

pub enum Compressor<'w> {
    Plain(Box<dyn Write + Send + 'w>),
    Gzip(Box<GzEncoder<File>>),
    Zstd(zstd::Encoder<'static, File>),
}

impl<'w> Compressor<'w> {
    /// Writes to `file`, compressed if `path` ends in `.gz` or `.zst`.
    pub fn new(file: File, path: &Path) -> io::Result<Compressor<'w>> {
        Ok(match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "gz" => {
                Compressor::Gzip(GzEncoder::new(file, Default::default()).into())
            }
            Some(extension) if extension == "zst" => Compressor::Zstd(zstd::Encoder::new(file, 0)?),
            _ => Compressor::Plain(Box::new(file)),
        })
    }

    pub fn finish(self) -> io::Result<()> {
        match self {
            Compressor::Plain(mut plain) => plain.flush(),
            Compressor::Gzip(encoder) => encoder.finish().map(drop),
            Compressor::Zstd(encoder) => encoder.finish().map(drop),
        }
    }

    fn inner(&mut self) -> &mut dyn Write {
        match self {
            Compressor::Plain(plain) => plain,
            Compressor::Gzip(encoder) => encoder,
            Compressor::Zstd(encoder) => encoder,
        }
    }
}

impl Write for Compressor<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner().flush()
    }
}

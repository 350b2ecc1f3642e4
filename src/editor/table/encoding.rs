//! Turning text back into the bytes of the file that it came from.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::formats::Notation;

/// A file's encoding, and whether it starts with a byte-order mark.
#[derive(Clone, Copy)]
pub struct Spelling {
    encoding: &'static Encoding,
    is_marked: bool,
}

impl Spelling {
    /// With the mark, Excel reads a file right, and so does a model that names another encoding.
    pub const MARKED: Spelling = Spelling { encoding: UTF_8, is_marked: true };

    pub fn of(bytes: &[u8], notation: &Notation) -> Spelling {
        let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        Spelling {
            encoding: marked.or(notation.encoding).unwrap_or(UTF_8),
            is_marked: marked.is_some(),
        }
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let mark = if self.is_marked { "\u{feff}" } else { "" };
        let units = mark.encode_utf16().chain(text.encode_utf16());
        match self.encoding {
            encoding if encoding == UTF_16LE => units.flat_map(u16::to_le_bytes).collect(),
            encoding if encoding == UTF_16BE => units.flat_map(u16::to_be_bytes).collect(),
            encoding => [mark.as_bytes(), &encoding.encode(text).0].concat(),
        }
    }

    /// Why `text` cannot be written, if it cannot.
    pub fn objection(self, text: &str) -> Option<String> {
        let is_lost = |text: &str| {
            let (bytes, used, _) = self.encoding.encode(text);
            used.decode_without_bom_handling(&bytes).0 != text
        };
        is_lost(text).then(|| {
            let lost = text.chars().find(|c| is_lost(c.encode_utf8(&mut [0; 4]))).unwrap_or('?');
            format!("the file is in {}, which has no `{lost}`", self.encoding.name())
        })
    }
}

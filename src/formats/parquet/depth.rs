//! How deeply the columns of a file nest. The `parquet` crate recurses through them without a limit.

use std::io;
use std::slice::Iter;

use parquet::file::reader::ChunkReader;

/// The limit that Arrow's own files have.
const MAX_DEPTH: usize = 64;
/// The footer is followed by its length and by `PAR1`.
const TAIL_BYTES: u64 = 8;

/// Fails if the schema is too deep. A footer that cannot be read is left to the crate to report.
pub fn check(file: &impl ChunkReader) -> io::Result<()> {
    let footer = || {
        let end = file.len().checked_sub(TAIL_BYTES)?;
        let length = u32::from_le_bytes(*file.get_bytes(end, 4).ok()?.first_chunk()?);
        file.get_bytes(end.checked_sub(length.into())?, length as usize).ok()
    };
    match footer().and_then(|footer| Thrift(footer.iter()).find_deep_element()) {
        Some(()) => Err(io::Error::other(format!(
            "its columns nest deeper than the limit of {MAX_DEPTH} levels"
        ))),
        None => Ok(()),
    }
}

/// Bytes in Thrift's compact protocol. A field starts with a byte that has its type in the low
/// half, and in the high half how far its id is from the last.
struct Thrift<'a>(Iter<'a, u8>);

impl Thrift<'_> {
    /// A footer starts with a version, and then lists the elements of the schema depth first.
    fn find_deep_element(&mut self) -> Option<()> {
        const VERSION: u8 = 0x15;
        const SCHEMA: u8 = 0x19;
        (self.byte()? == VERSION && self.number().is_some() && self.byte()? == SCHEMA)
            .then_some(())?;
        let elements = match self.byte()? >> 4 {
            15 => self.number()?,
            few => few.into(),
        };
        // For each enclosing group, how many of its children are still to come.
        let mut awaited: Vec<u64> = Vec::new();
        for _ in 0..elements {
            if let Some(siblings) = awaited.last_mut() {
                *siblings -= 1;
            }
            awaited.push(self.children()?);
            if awaited.len() > MAX_DEPTH {
                return Some(());
            }
            while awaited.pop_if(|children| *children == 0).is_some() {}
        }
        None
    }

    /// Passes one element, and gives its number of children.
    fn children(&mut self) -> Option<u64> {
        const CHILDREN_ID: u64 = 5;
        let (mut structs, mut id, mut children) = (1u64, 0u64, 0);
        while structs > 0 {
            let header = self.byte()?;
            let next_id = match header {
                1..16 => self.number()? >> 1,
                _ => id.wrapping_add((header >> 4).into()),
            };
            if structs == 1 {
                id = next_id;
            }
            // The end of a struct, bools, a byte, integers, a string, and the start of a struct.
            match header & 15 {
                0 => structs -= 1,
                1 | 2 => {}
                3 => _ = self.byte()?,
                4..=6 if structs == 1 && id == CHILDREN_ID => children = self.number()? >> 1,
                4..=6 => _ = self.number()?,
                8 => {
                    let length = self.number()?.try_into().ok()?;
                    self.0 = self.0.as_slice().get(length..)?.iter();
                }
                12 => structs += 1,
                _ => return None,
            }
        }
        Some(children)
    }

    fn byte(&mut self) -> Option<u8> {
        self.0.next().copied()
    }

    /// Seven bits to a byte. A signed number has its sign in the lowest bit.
    fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }
}

//! The notes that generated code takes of its lookups, from which it makes an answer's trail.
//!
//! Generated code evaluates some names before it knows that they are needed. It ends the notes of
//! such a name with a [`SKIP`], which it cancels if the name comes to be read.

use std::ops::Range;

use rowmatch_ir::Context;

/// With the position of an earlier note: the notes from there to here do not count.
pub const SKIP: u64 = 1 << 63;
/// With the position of a [`SKIP`]: that is cancelled, if this note counts.
pub const READ: u64 = 1 << 62;

const FIRST_NOTES: usize = 256;

/// The notes of one event. Any that is neither of the above is the word of an entry of the trail.
/// Generated code reads and writes the public numbers in place.
#[derive(Default)]
#[repr(C)]
pub struct Log {
    /// Where `notes` lies.
    pub address: usize,
    pub capacity: usize,
    pub len: usize,
    /// How many entries the trail has, or 0 until the log is settled.
    pub entries: usize,
    /// Where they begin among `notes`.
    first_entry: usize,
    notes: Vec<u64>,
}

impl Log {
    /// Makes room for another note. At the limit it does so by dropping the others, and gives false.
    #[cold]
    pub(crate) fn grow(&mut self) -> bool {
        if size_of_val(&self.notes[..]) >= Context::MOST_BYTES {
            self.len = 0;
            return false;
        }
        self.notes.resize((2 * self.notes.len()).max(FIRST_NOTES), 0);
        (self.address, self.capacity) =
            (self.notes.as_mut_ptr().expose_provenance(), self.notes.len());
        true
    }

    /// Makes the trail of the notes that count.
    pub(crate) fn settle(&mut self) {
        let Range { start, end } = self.gather();
        let entries = &mut self.notes[start..end];
        // Tables are mostly looked up in their own order, and each once.
        if entries.is_sorted_by(|a, b| a < b) {
            (self.first_entry, self.entries) = (start, end - start);
            return;
        }
        entries.sort_unstable();
        let mut distinct = entries.len().min(1);
        for at in 1..entries.len() {
            entries[distinct] = entries[at];
            distinct += usize::from(entries[at] != entries[distinct - 1]);
        }
        (self.first_entry, self.entries) = (start, distinct);
    }

    /// Moves the entries that count to the end of the notes, and says where they are.
    fn gather(&mut self) -> Range<usize> {
        let notes = &mut self.notes[..self.len];
        let (mut at, mut first) = (notes.len(), notes.len());
        while at > 0 {
            at -= 1;
            let note = notes[at];
            let other = (note & !(SKIP | READ)) as usize;
            match note {
                SKIP.. => at = other,
                READ.. => notes[other] = SKIP | other as u64,
                _ => {
                    first -= 1;
                    notes[first] = note;
                }
            }
        }
        first..notes.len()
    }

    /// The words of the entries of the trail.
    pub(crate) fn trail(&self) -> &[u64] {
        &self.notes[self.first_entry..][..self.entries]
    }
}

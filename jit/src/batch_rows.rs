//! The rows that the events of a batch match.

use fearless_simd::{Level, dispatch};

/// The most rows whose bitmaps can be listed, which takes a bit for each in a word for each event.
pub const MOST_SIFTED_ROWS: usize = u32::BITS as usize;

/// The rows of a batch's events, end to end.
#[derive(Debug, Default)]
pub struct BatchRows {
    /// Only as far as the last of `ends` is in use.
    pub(crate) rows: Vec<u32>,
    /// A zero, then where the rows of each event end.
    pub(crate) ends: Vec<usize>,
    pub(crate) events: usize,
}

impl BatchRows {
    /// Forgets all events.
    pub fn clear(&mut self) {
        self.events = 0;
    }

    /// How many events there are.
    pub fn events(&self) -> usize {
        self.events
    }

    /// The rows of one event.
    #[inline]
    pub fn get(&self, event: usize) -> Option<&[u32]> {
        (event < self.events).then(|| &self.rows[self.ends[event]..self.ends[event + 1]])
    }

    /// Adds an event with these rows.
    pub fn push(&mut self, rows: &[u32]) {
        self.ends.resize(self.ends.len().max(self.events + 2), 0);
        let start = self.ends[self.events];
        self.make_room(start + rows.len());
        self.rows[start..][..rows.len()].copy_from_slice(rows);
        self.events += 1;
        self.ends[self.events] = start + rows.len();
    }

    /// Adds the 64 events of each of the first `chunks` words of `bitmaps`, which has one for each row.
    pub(crate) fn push_bitmaps<const N: usize>(&mut self, bitmaps: &[[u64; N]], chunks: usize) {
        self.ends.resize(self.ends.len().max(self.events + 64 * chunks + 1), 0);
        let start = self.ends[self.events];
        self.make_room(start + 64 * chunks * bitmaps.len() + 1);
        let (ends, rows) = (&mut self.ends[self.events + 1..][..64 * chunks], &mut self.rows[..]);
        dispatch!(Level::new(), _simd => list(bitmaps, start, ends, rows));
        self.events += 64 * chunks;
    }

    pub(crate) fn make_room(&mut self, rows: usize) {
        if self.rows.len() < rows {
            self.rows.resize(rows.max(2 * self.rows.len()), 0);
        }
    }
}

/// Writes the rows of each event from `written` on, and where they end.
#[inline(always)]
fn list<const N: usize>(
    bitmaps: &[[u64; N]],
    mut written: usize,
    ends: &mut [usize],
    rows: &mut [u32],
) {
    for (chunk, ends) in ends.as_chunks_mut::<64>().0.iter_mut().enumerate() {
        let mut masks = [[0u32; 32]; 2];
        for (row, bitmap) in bitmaps.iter().enumerate() {
            for (masks, events) in masks.iter_mut().zip([bitmap[chunk], bitmap[chunk] >> 32]) {
                for (event, mask) in masks.iter_mut().enumerate() {
                    *mask |= if events as u32 & 1 << event != 0 { 1 << row } else { 0 };
                }
            }
        }
        for (end, mut mask) in ends.iter_mut().zip(masks.as_flattened().iter().copied()) {
            // Whether there is a first row is hard to predict; that there is no second is easy.
            loop {
                rows[written] = mask.trailing_zeros() + 1;
                written += usize::from(mask != 0);
                mask &= mask.wrapping_sub(1);
                if mask == 0 {
                    break;
                }
            }
            *end = written;
        }
    }
}

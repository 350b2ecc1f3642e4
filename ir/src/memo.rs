//! A text for each row of a table, kept from the first time that it is made.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use crate::pages::Pages;

/// The room for the texts, of which only what they fill is taken from the system.
const BYTES_PER_ROW: usize = 1024;
const MOST_BYTES: usize = 256 << 20;

/// Threads share it without a lock. The texts lie end to end, so that each is one cache miss.
pub struct Memo {
    /// For each row, where its text starts and, in the lower half, how long it is. 0 is none.
    places: Box<[AtomicU64]>,
    texts: NonNull<[u8]>,
    used: AtomicUsize,
    _pages: Pages,
}

// SAFETY: `texts` points into the pages. Each stretch is written once, by the thread that has
// reserved it, before its place is published.
unsafe impl Sync for Memo {}
// SAFETY: it owns what it points to.
unsafe impl Send for Memo {}

impl Memo {
    /// No texts yet for so many rows, if the system has the memory.
    pub fn new(rows: usize) -> Option<Memo> {
        let mut pages = Pages::new(rows.saturating_mul(BYTES_PER_ROW).min(MOST_BYTES))?;
        let (places, texts) = ((0..rows).map(|_| 0.into()).collect(), NonNull::from(&mut *pages));
        Some(Memo { places, texts, used: 0.into(), _pages: pages })
    }

    /// The text of the row at this position, if it has been kept.
    #[inline]
    pub fn get(&self, row: usize) -> Option<&[u8]> {
        let place = self.places[row].load(Acquire);
        let (start, len) = ((place >> 32) as usize, place as u32 as usize);
        // SAFETY: `keep` has written these bytes, and nothing writes them again.
        (len > 0).then(|| unsafe { std::slice::from_raw_parts(self.at(start), len) })
    }

    /// Keeps the text of a row, unless the room is used up.
    pub fn keep(&self, row: usize, text: &[u8]) {
        let reserve = |used: usize| Some(used + text.len()).filter(|&end| end <= self.texts.len());
        let Ok(start) = self.used.fetch_update(Relaxed, Relaxed, reserve) else { return };
        // SAFETY: the stretch lies within `texts`, and is this thread's alone.
        unsafe { self.at(start).copy_from_nonoverlapping(text.as_ptr(), text.len()) };
        self.places[row].store((start as u64) << 32 | text.len() as u64, Release);
    }

    #[inline]
    fn at(&self, offset: usize) -> *mut u8 {
        self.texts.cast::<u8>().as_ptr().wrapping_add(offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn racing_threads_keep_whole_texts_until_the_room_is_used_up() {
        let (memo, text) = (Memo::new(300).unwrap(), |row: usize| vec![row as u8; 10 * row + 1]);
        let fill = || {
            for row in 0..300 {
                match memo.get(row) {
                    Some(kept) => assert_eq!(kept, text(row)),
                    None => memo.keep(row, &text(row)),
                }
            }
        };
        std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(fill)));
        fill();
        assert!(memo.get(100).is_some() && memo.get(299).is_none());
    }
}

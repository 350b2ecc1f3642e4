//! Memory that is read at random.

use std::ops::{Deref, DerefMut, Range};

use memmap2::MmapMut;

const HUGE_PAGE: usize = 2 << 20;

/// Zeroed bytes, which take room only once they are written. Many lie on huge pages where the system
/// has them, since a read would otherwise miss the TLB as well as the cache.
#[derive(Debug)]
pub struct Pages(MmapMut, Range<usize>);

impl Pages {
    /// So many bytes, if the system has them.
    pub fn new(len: usize) -> Option<Pages> {
        if len < HUGE_PAGE {
            return Some(Pages(MmapMut::map_anon(len).ok()?, 0..len));
        }
        let mapping = MmapMut::map_anon(len.next_multiple_of(HUGE_PAGE) + HUGE_PAGE).ok()?;
        #[cfg(target_os = "linux")]
        let _only_advice = mapping.advise(memmap2::Advice::HugePage);
        let start = mapping.as_ptr().align_offset(HUGE_PAGE);
        Some(Pages(mapping, start..start + len))
    }

    /// The same, if they are enough to gain anything over the heap.
    pub(crate) fn huge(len: usize) -> Option<Pages> {
        (len >= HUGE_PAGE).then(|| Pages::new(len))?
    }
}

impl Deref for Pages {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0[self.1.clone()]
    }
}

impl DerefMut for Pages {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0[self.1.clone()]
    }
}

//! Prints the nanoseconds that a read takes if it misses the processor's caches, but not its TLB.

use std::alloc::{Layout, alloc};
use std::time::Instant;

const READS: usize = 2_000_000;
const SLOTS: usize = 1 << 26;
const MADV_HUGEPAGE: i32 = 14;

unsafe extern "C" {
    fn madvise(start: *mut u8, len: usize, advice: i32) -> i32;
}

fn main() {
    let layout = Layout::from_size_align(4 * SLOTS, 2 << 20).unwrap();
    // SAFETY: the slots are allocated, and each is written before the slice is made.
    let next = unsafe {
        let slots = std::ptr::NonNull::new(alloc(layout)).unwrap().as_ptr().cast::<u32>();
        madvise(slots.cast(), layout.size(), MADV_HUGEPAGE);
        // The steps of a congruential generator visit every slot, in no order that a prefetcher follows.
        (0..SLOTS)
            .for_each(|at| slots.add(at).write(((at * 1_664_525 + 1_013_904_223) % SLOTS) as u32));
        std::slice::from_raw_parts(slots, SLOTS)
    };
    let start = Instant::now();
    std::hint::black_box((0..READS).fold(0, |at, _| next[at] as usize));
    println!("{:.0}", start.elapsed().as_nanos() as f64 / READS as f64);
}

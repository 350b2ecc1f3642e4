//! Swapping under load. It measures the whole process, and so has one to itself.
//!
//! `ROWMATCH_SWAPS=10000 cargo test --test swaps -- --nocapture` runs more swaps.
#![cfg(target_os = "linux")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Barrier;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};

use rowmatch::{Batch, Decision, Event, Kind, LiveMatcher, Matcher, Model, Scratch, Value};

struct Weighing;

static HEAP: AtomicUsize = AtomicUsize::new(0);

// SAFETY: this only counts, and leaves the work to the system's allocator.
unsafe impl GlobalAlloc for Weighing {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP.fetch_add(layout.size(), SeqCst);
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        HEAP.fetch_sub(layout.size(), SeqCst);
        // SAFETY: the caller's promise is the same.
        unsafe { System.dealloc(address, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Weighing = Weighing;

const ROWS: i64 = 50;

#[derive(Event)]
struct Order {
    key: i64,
}

/// Each version has another row for a key, other cells and other code.
fn rules(version: u64) -> Matcher {
    let row = |at: i64| [Value::Long((at + version as i64) % ROWS), Value::Long(version as i64)];
    let model = Model::builder(format!("#key == #ROW.Key and #key < {}", ROWS + version as i64));
    let model = model.input("key", Kind::Long).column("Key", Kind::Long).column("Of", Kind::Long);
    model.rows((0..ROWS).map(row)).build().unwrap().compile().unwrap()
}

/// Checks the answer against the version that it names, and gives that.
fn check(key: i64, decision: Decision<'_>) -> u64 {
    let version = decision.version() as i64;
    assert!(decision.ids().eq([(key - version).rem_euclid(ROWS) + 1]));
    assert_eq!(decision.first().unwrap().deserialize(), Ok((key, version)));
    decision.version()
}

/// Matches under two threads while swapping up to version `last`. Gives the number of answers.
fn swap_until(live: &LiveMatcher, last: u64) -> usize {
    let (published, start) = (AtomicU64::new(live.current().version()), Barrier::new(3));
    let serve = || {
        let (mut reader, scratch, keys) = (live.reader(), &mut Scratch::default(), [3i64, 41]);
        let batch = Batch::new(keys.len(), vec![keys[..].into()]).unwrap();
        start.wait();
        for answers in (3..).step_by(3) {
            let (key, least) = (answers as i64 % ROWS, published.load(SeqCst));
            assert!(check(key, reader.current().decide(&Order { key }, scratch).unwrap()) >= least);
            let matcher = live.current();
            matcher.decide_batch(&batch, scratch, |at, outcome| {
                assert_eq!(check(keys[at], outcome.unwrap()), matcher.version());
            });
            if least == last {
                return answers;
            }
        }
        unreachable!()
    };
    std::thread::scope(|scope| {
        let threads = [scope.spawn(serve), scope.spawn(serve)];
        start.wait();
        for version in published.load(SeqCst) + 1..=last {
            published.store(live.replace(rules(version)).unwrap(), SeqCst);
        }
        threads.map(|thread| thread.join().unwrap()).iter().sum()
    })
}

/// The bytes on the heap, the number of mappings, and the resident pages.
fn footprint() -> [usize; 3] {
    let read = |name| std::fs::read_to_string(format!("/proc/self/{name}")).unwrap();
    let resident = read("statm").split(' ').nth(1).unwrap().parse().unwrap();
    [HEAP.load(SeqCst), read("maps").lines().count(), resident]
}

#[test]
fn swaps_give_no_wrong_answer_and_no_growth() {
    let swaps = std::env::var("ROWMATCH_SWAPS").map_or(200, |count| count.parse().unwrap());
    let live = LiveMatcher::new(rules(1));
    swap_until(&live, 50);
    let before = footprint();
    let answers = swap_until(&live, 50 + swaps);
    let after = footprint();
    println!("{swaps} swaps, {answers} answers; heap, mappings, pages: {before:?} -> {after:?}");
    for ((before, after), slack) in before.into_iter().zip(after).zip([4096, 8, 256]) {
        assert!(after <= before + slack, "{before} grew to {after}");
    }
}

//! Matching allocates nothing, and dropping a matcher gives its code back.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use rowmatch::{Kind, Model, Scratch, Value};

struct Counting;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

// SAFETY: this only counts, and leaves the work to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise is the same.
        unsafe { System.dealloc(address, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn model(condition: &str) -> Model {
    let row = |n: i32| [n.into(), Value::String(format!("w{n}").leak())];
    let model = Model::builder(condition).input("x", Kind::Int).input("text", Kind::String);
    model
        .column("N", Kind::Int)
        .column("Word", Kind::String)
        .rows((0..500).map(row))
        .build()
        .unwrap()
}

#[test]
fn a_warm_matcher_allocates_nothing() {
    let conditions = [
        "#x == #ROW.N or #text == #ROW.Word",
        "#text.contains(#ROW.Word) and #x * #ROW.N > 100",
        "(#text + '!').startsWith(#ROW.Word) or #x > #ROW.N",
    ];
    for condition in conditions {
        let (matcher, mut scratch) = (model(condition).compile().unwrap(), Scratch::default());
        let mut pass = || -> usize {
            let events =
                (0..50).flat_map(|x| ["w7", "w123 w9", ""].map(|text| [x.into(), text.into()]));
            events.map(|event| matcher.find(&event, &mut scratch).unwrap().len()).sum()
        };
        let (matches, before) = (pass(), ALLOCATIONS.get());
        assert!(matches > 0 && pass() == matches);
        assert_eq!(ALLOCATIONS.get(), before, "{condition}");
    }
}

#[test]
fn no_form_of_event_allocates() {
    #[derive(rowmatch::Event, serde::Serialize)]
    struct Search {
        tags: Vec<u8>,
        text: String,
        x: i64,
    }
    let search = Search { tags: vec![1, 2], text: "w7".into(), x: 3 };
    let json = serde_json::to_string(&search).unwrap();
    let matcher = model("#x == #ROW.N or #text == #ROW.Word").compile().unwrap();
    let scratch = &mut Scratch::default();
    let mut pass = || {
        assert!(matcher.decide(&search, scratch).unwrap().ids().eq([4, 8]));
        assert!(matcher.decide_serialized(&search, scratch).unwrap().ids().eq([4, 8]));
        assert!(matcher.decide_json(&json, scratch).unwrap().ids().eq([4, 8]));
        ALLOCATIONS.get()
    };
    let before = pass();
    assert!((0..1000).all(|_| pass() == before));
}

#[test]
#[cfg(target_os = "linux")]
fn dropping_a_matcher_frees_its_code() {
    let executable_pages = || -> u64 {
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let ranges =
            maps.lines().filter(|line| line.contains(" r-xp ")).map(|line| line.split(['-', ' ']));
        let address =
            |digits: Option<&str>| u64::from_str_radix(digits.unwrap(), 16).unwrap() / 4096;
        ranges.map(|mut ends| address(ends.next()).abs_diff(address(ends.next()))).sum()
    };
    let model =
        Model::parse("[input]\nx = 'int'\n[filter]\npredicates = ['x > 1']", "m.toml").unwrap();
    let before = executable_pages();
    let matchers: Vec<_> = (0..100).map(|_| model.compile().unwrap()).collect();
    assert!(executable_pages() >= before + 90);
    drop(matchers);
    assert!(executable_pages() <= before + 10);
}

//! Matching allocates nothing, compiling allocates in step with the model, and dropping a matcher
//! gives its code back.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use rowmatch::{Bundle, Fallbacks, Kind, Model, Scratch, Value};

struct Counting;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static BYTES: Cell<usize> = const { Cell::new(0) };
}

// SAFETY: this only counts, and leaves the work to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        BYTES.set(BYTES.get() + layout.size());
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

/// Holds a model to giving `results` for 150 events, and to no allocation the second time.
fn assert_warm_graph_allocates_nothing(text: &str, results: usize) {
    let input = "input = { x = 'int', text = 'string', price = 'decimal' }";
    let mut bundle = Bundle::new("m.toml", format!("{input}\n{text}"));
    bundle.insert("rates.csv", "x,Rate\n< 10,1.5\n< 40,0.25\n");
    let model = bundle.load().unwrap_or_else(|error| panic!("{error}"));
    let (matcher, mut scratch) = (model.compile().unwrap(), Scratch::default());
    let mut pass = || {
        let mut count = 0;
        for (x, text) in (0..50).flat_map(|x| ["w7", "w123 w9", ""].map(|text| (x, text))) {
            let price = rowmatch::Decimal::new(i128::from(x) * 995, 2).unwrap();
            let event = [x.into(), text.into(), price.into()];
            for record in matcher.decide(&event, &mut scratch).unwrap().records() {
                count += usize::from(record.values().any(|value| !value.is_null()));
            }
        }
        count
    };
    let (first, before) = (pass(), ALLOCATIONS.get());
    let (second, after) = (pass(), ALLOCATIONS.get());
    assert_eq!((first, second, after - before), (results, results, 0));
    assert_eq!(scratch.fallbacks(), Fallbacks::default());
}

#[test]
fn a_warm_flow_allocates_nothing() {
    let flow = "
        outputs = { Priced = 'priced', Unrated = 'rated.unmatched' }
        [steps.known]
        type = 'filter'
        predicates = ['length(text) > 0']
        [steps.rated]
        type = 'rules'
        table = 'rates.csv'
        conditions = ['x']
        actions.Rate = 'decimal'
        hit = 'all'
        [steps.priced]
        type = 'map'
        add = { due = 'price * rated.Rate', label = 'text + string(x)', both = '[x, x + 1]' }";
    // Two texts pass the filter. Ten values of `x` have two rules, thirty have one, and ten none.
    assert_warm_graph_allocates_nothing(flow, 2 * (10 * 2 + 30 + 10));
}

#[test]
fn a_warm_decision_allocates_nothing() {
    let rates = "table = 'rates.csv', conditions = ['x'], actions.Rate = 'decimal'";
    let decision = format!(
        "tables.best = {{ {rates}, hit = 'first' }}
        tables.each = {{ {rates}, hit = 'all' }}
        tables.total = {{ {rates}, hit = 'sum', default.Rate = 0 }}
        functions.taxed = {{ parameters.net = 'decimal', value = 'round half up(net * 1.2, 2)' }}
        values.net = 'if x < 40 then price * best.Rate else price / 7'
        [result]
        due = 'taxed(net) + total.Rate'
        parts = 'for rate in each.Rate return rate * price'
        label = 'text + string(x)'"
    );
    assert_warm_graph_allocates_nothing(&decision, 150);
}

#[test]
fn compiling_a_chain_of_names_takes_memory_in_step_with_its_length() {
    let link = |at: usize| {
        format!(
            "tables.t{at} = {{ table = 't.csv', actions.N = 'int', hit = 'first', \
             conditions = [{{ column = 'x', expression = 'v{at}' }}] }}
             values.v{} = 'if t{at}.N > 5 then t{at}.N - 1 else t{at}.N + 1'\n",
            at + 1
        )
    };
    let bytes = |length: usize| {
        let links = String::from_iter((0..length).map(link));
        let text = format!("input.v0 = 'int'\nresult.last = 'v{length}'\n{links}");
        let mut bundle = Bundle::new("m.toml", text);
        bundle.insert("t.csv", "x,N\n< 5,8\n>= 5,2\n");
        let (model, before) = (bundle.load().unwrap(), BYTES.get());
        model.compile().unwrap();
        BYTES.get() - before
    };
    let (short, long) = (bytes(200), bytes(800));
    assert!(long < 5 * short, "{short} and {long} bytes");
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

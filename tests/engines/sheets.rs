//! Tables as people keep them: every engine against a plain reading, and the indexes that they get.

use rowmatch::{Batch, Bundle, Decision, Engine, ErrorKind, EventError, Scratch, Show, Value};

use crate::each_seed;
use crate::kept::{Case, Event};

fn outcome(decision: Result<Decision<'_>, EventError>) -> Result<Vec<i64>, Vec<i64>> {
    match decision {
        Ok(decision) => {
            let ids = Vec::from_iter(decision.ids());
            assert!(
                decision.records().map(|it| it.value(0)).eq(ids.iter().map(|&id| Value::Long(id)))
            );
            Ok(ids)
        }
        Err(error) if error.kind() == ErrorKind::Conflict => Err(error.rows().to_vec()),
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn every_kind_of_cell_on_every_engine() {
    each_seed(120, |rng| {
        let case = Case::new(rng);
        let events = Vec::from_iter((0..70).map(|_| Event::new(rng)));
        let values = Vec::from_iter(events.iter().map(Event::values));
        let column = |at: usize| Vec::from_iter(values.iter().map(|event| event[at]));
        let columns = Vec::from_iter((0..values[0].len()).map(column));
        let batch =
            Batch::new(events.len(), columns.iter().map(|it| it[..].into()).collect()).unwrap();
        for engine in
            [Engine::Interpreter, Engine::Scan, Engine::Compiled, Engine::Random(rng.u64(..))]
        {
            let matcher = case.model.compile_with(engine).unwrap();
            let (mut scratch, mut batched) = (Scratch::default(), Vec::new());
            matcher.decide_batch(&batch, &mut scratch, |_, it| batched.push(outcome(it)));
            assert_eq!(batched.len(), events.len());
            for ((event, values), batched) in events.iter().zip(&values).zip(batched) {
                let alone = outcome(matcher.decide(values, &mut scratch));
                let wanted = &case.expected(event);
                assert_eq!(
                    [&alone, &batched],
                    [wanted; 2],
                    "{engine:?}, {event:?}\n{}",
                    case.about
                );
            }
            assert_eq!(scratch.fallbacks(), Default::default(), "{engine:?}\n{}", case.about);
        }
    });
}

/// The plan of 3,000 rules with these keys, whose first column has `cell` of each number.
fn plan(keys: &str, header: &str, cell: impl Fn(u32) -> String) -> String {
    let input = "code = 'string?'\nip = 'ip?'\nn = 'int'\ncodes = 'list<string>?'\nips = 'list<ip>'\nns = 'list<int>'";
    let constants = "kept = { type = 'list<string>', table = 'lists.csv', column = 'Code' }";
    let text = format!(
        "[input]\n{input}\n[constants]\n{constants}\n[rules]\ntable = 't.csv'\nactions.out = 'int'\n{keys}"
    );
    let rows = (0..3000).map(|n| format!("\n{},{n}", cell(n)));
    let mut bundle = Bundle::new("model.toml", text);
    bundle.insert("t.csv", header.to_owned() + &String::from_iter(rows));
    bundle.insert("lists.csv", (0..2000).fold("Code".to_owned(), |all, n| format!("{all}\nk{n}")));
    bundle.load().unwrap_or_else(|error| panic!("{error}")).inspect(Show::Plan).unwrap()
}

#[test]
fn every_kind_of_cell_is_indexed() {
    let column =
        |keys: &str, hit: &str| format!("conditions = [{{ column = 'x', {keys} }}]\nhit = '{hit}'");
    let prefix = |n: u32| format!("{:X}", n * 7 + 1);
    let prefixes = |n: u32| format!("\"{}, Z{}\"", prefix(n), prefix(n));
    let version_4 = |n: u32| format!("{}.{}.0.0/{}", n / 200, n % 200, 16 + n % 9);
    let both = |n: u32| {
        if n.is_multiple_of(2) {
            version_4(n)
        } else {
            format!("2001:db8::{n:x}:0/{}", 112 + n % 9)
        }
    };
    let band = "conditions = [{ from = 'a', below = 'b', expression = 'n' }]";
    let named = |n: u32| ["\"in kept, k\"".into(), prefix(n)][(n as usize).min(1)].clone();
    let ranges = |n: u32| {
        let item = |at: u32| match (
            n * 1000 + at * 40,
            (n + 1).wrapping_mul(2_654_435_761) >> (2 * at) & 3,
        ) {
            (low, 0) => format!("{low}"),
            (low, 1) => format!("({low}..{}]", low + 9),
            (low, 2) => format!("[{low}..{})", low + 9),
            (low, _) => format!("[{low}..{}]", low + 9),
        };
        format!("\"{}\"", Vec::from_iter((0..5 + n % 9).map(item)).join(", "))
    };
    type Cell<'c> = &'c dyn Fn(u32) -> String;
    let cases: [(String, &str, Cell<'_>, &str); 14] = [
        (column("expression = 'code', prefix = true", "all"), "x,out", &prefix, "sorted bounds"),
        (
            column("expression = 'code', prefix = true", "longest"),
            "x,out",
            &prefixes,
            "sorted bounds",
        ),
        (
            column("expression = 'code', ignore_case = true", "all"),
            "x,out",
            &prefix,
            "perfect hash",
        ),
        (column("expression = 'code'", "all"), "x,out", &named, "perfect hash"),
        (column("expression = 'ip'", "longest"), "x,out", &version_4, "sorted bounds"),
        (column("expression = 'ip'", "longest"), "x,out", &both, "sorted bounds"),
        (column("expression = 'codes'", "all"), "x,out", &prefixes, "hash of each element"),
        (
            column("expression = 'codes', ignore_case = true", "all"),
            "x,out",
            &prefix,
            "hash of each element",
        ),
        (
            column("expression = 'codes', prefix = true", "all"),
            "x,out",
            &prefix,
            "ranges for each element",
        ),
        (column("expression = 'ips'", "all"), "x,out", &both, "ranges for each element"),
        (
            column("expression = 'ns'", "all"),
            "x,out",
            &|n| format!("[{n}..{})", n + 3),
            "ranges for each element",
        ),
        (column("expression = 'n'", "all"), "x,out", &ranges, "sorted bounds"),
        (band.into(), "a,b,out", &|n| format!("{},{}", n * 1000, n * 1000 + 1000), "sorted bounds"),
        (
            "matrix = { rows = 'n', columns = 'code' }".into(),
            ",A,B",
            &|n| format!("{n},7"),
            "direct lookup",
        ),
    ];
    for (keys, header, cell, index) in cases {
        let plan = plan(&keys, header, cell);
        let is_keyed = plan.contains(index) && plan.contains("grid on");
        assert!(is_keyed && !plan.contains("one by one"), "{keys}\n{plan}");
        assert!(plan.contains("No event can fail"), "{keys}\n{plan}");
        // Nested prefixes share a cell, unless the search is for the first alone.
        assert!(!keys.contains("longest") || plan.contains("at most 1 in a bin"), "{plan}");
    }
}

#[test]
fn predicates_that_differ_only_in_a_literal_are_indexed() {
    let keys = "conditions = [{ column = 'x', expression = 'code' }]";
    let plan = plan(keys, "x,out", |n| format!(r#""regexmatch('K{n:05}[a-z]+', code) = true""#));
    assert!(plan.contains("that each pattern needs"), "{plan}");
}

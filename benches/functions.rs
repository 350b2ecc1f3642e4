//! Times each family of functions compiled against interpreted, alone and in a table's condition.
//!
//! `cargo bench --bench functions`

use std::hint::black_box;
use std::time::{Duration, Instant};

use chrono::{DateTime, NaiveDate};
use rowmatch::check::{self, Scope};
use rowmatch::{Decimal, Engine, Evaluator, Field, Kind, Model, Scratch, Value};
use rowmatch_ir::Program;

const EVENTS: usize = 512;
const ROWS: i32 = 1000;

/// A name, and a test in which `LIMIT` stands for a constant or a cell.
const FAMILIES: [(&str, &str); 19] = [
    ("operators", "#n * 3 + #n % 7 > LIMIT"),
    ("string search", "#s.indexOf('-') + #s.length > LIMIT"),
    ("string building", "(#s.toUpperCase + #n).substring(2).length > LIMIT"),
    ("matches", "(#s matches '[a-z]+-\\d{2,}' ? 900 : 5) > LIMIT"),
    ("split, replace", "#s.replaceAll('\\d', '').split('-').size > LIMIT"),
    ("lists", "#l.indexOf(#n) + #l.size + #l[0] > LIMIT"),
    ("selection", "#l.?[#this > 500].![#this * 2].size > LIMIT"),
    ("#COLLECTION", "#COLLECTION.max(#l) + #COLLECTION.distinct(#l).size > LIMIT"),
    ("#NUMERIC, ^", "#NUMERIC.abs(#n - 500) + #n ^ 2 > LIMIT"),
    ("decimals", "(#m * 1.23 / 3).intValue > LIMIT"),
    ("dates", "#d.plusMonths(1).dayOfYear + #d.dayOfWeek.value > LIMIT"),
    ("time zones", "#t.atZone('Europe/Warsaw').hour > LIMIT"),
    ("#DATE_FORMAT", "#DATE_FORMAT.parseLocalDate(#text, 'dd.MM.yyyy').dayOfYear > LIMIT"),
    ("String.format", "T(String).format('%s-%05d %.2f', #s, #n, #m).length > LIMIT"),
    ("conversions", "(#text.substring(6).toLongOrNull ?: 0) > LIMIT"),
    ("#BASE64", "#BASE64.decode(#BASE64.encode(#s)).length > LIMIT"),
    ("record selection", "{a: #n, b: #l[0], c: #l[1]}.?[value > 500].size > LIMIT"),
    ("lists of records", "#COLLECTION.sortedAscBy(#l.![{v: #this}], 'v')[0].v > LIMIT"),
    ("#GEO", "#GEO.distanceInKm(#n / 20.0, 21.0, 50.06, 19.94) > LIMIT"),
];

fn main() {
    let kinds = [
        ("n", Kind::Int),
        ("s", Kind::String),
        ("l", Kind::list(Kind::Int)),
        ("m", Kind::Decimal),
        ("d", Kind::Date),
        ("t", Kind::Instant),
        ("text", Kind::String),
    ];
    let input = kinds.map(|(name, kind)| Field::new(name, kind));
    let arena = bumpalo::Bump::new();
    let mut random = fastrand::Rng::with_seed(1);
    let mut event = || {
        let n = random.i32(0..1000);
        let day = NaiveDate::from_epoch_days(19_000 + n).unwrap();
        [
            Value::Int(n),
            Value::String(arena.alloc_str(&format!("plan-{}", random.u32(..200)))),
            Value::List(arena.alloc_slice_fill_with(8, |_| Value::Int(random.i32(0..1000)))),
            Value::Decimal(Decimal::new(random.i128(0..100_000), 2).unwrap()),
            day.into(),
            DateTime::from_timestamp(random.i64(1_600_000_000..1_800_000_000), 0).unwrap().into(),
            Value::String(arena.alloc_str(&day.format("%d.%m.%Y").to_string())),
        ]
    };
    let events: Vec<[Value<'_>; 7]> = (0..EVENTS).map(|_| event()).collect();
    let engines = [Engine::Interpreter, Engine::Compiled];
    let mut scratch = Scratch::default();

    println!("ns per event     {:>30} {:>30}", "one expression", format!("table of {ROWS} rows"));
    println!(
        "{:16}{}",
        "",
        format!(" {:>12} {:>9} {:>7}", "interpreted", "compiled", "ratio").repeat(2)
    );
    for (family, test) in FAMILIES {
        let mut program = Program::default();
        let root =
            check::condition(&test.replace("LIMIT", "10"), &Scope::new(&input), &mut program)
                .unwrap();
        let evaluators = engines
            .map(|engine| Evaluator::new(input.to_vec(), program.clone(), root, engine).unwrap());
        let alone = race(&events, |engine, event| {
            evaluators[engine].evaluate(event, &mut scratch).unwrap().is_true().into()
        });

        let model =
            Model::builder(format!("{} and #n == #ROW.Key", test.replace("LIMIT", "#ROW.Limit")));
        let model =
            input.iter().fold(model, |model, field| model.input(&field.name, field.ty.clone()));
        let rows = (0..ROWS).map(|row| [Value::Int(row), Value::Int(row % 20)]);
        let model =
            model.column("Key", Kind::Int).column("Limit", Kind::Int).rows(rows).build().unwrap();
        let matchers = engines.map(|engine| model.compile_with(engine).unwrap());
        let in_table = race(&events[..64], |engine, event| {
            matchers[engine].find(event, &mut scratch).unwrap().len()
        });

        let [alone, in_table] = [alone, in_table]
            .map(|[slow, fast]| format!("{slow:12.0} {fast:9.0} {:6.1}x", slow / fast));
        println!("{family:16} {alone} {in_table}");
    }
}

/// The best nanoseconds per event of two engines, which take turns and must agree.
fn race(events: &[[Value<'_>; 7]], mut run: impl FnMut(usize, &[Value<'_>]) -> usize) -> [f64; 2] {
    events.iter().for_each(|event| assert_eq!(run(0, event), run(1, event)));
    let mut best = [Duration::MAX; 2];
    let begun = Instant::now();
    while begun.elapsed() < Duration::from_millis(200) {
        for (engine, best) in best.iter_mut().enumerate() {
            let start = Instant::now();
            for event in events {
                black_box(run(engine, black_box(event)));
            }
            *best = start.elapsed().min(*best);
        }
    }
    best.map(|time| time.as_nanos() as f64 / events.len() as f64)
}

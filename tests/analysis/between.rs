//! Holds the findings across tables to brute force: every event of a small domain is run.

use std::collections::BTreeSet;

use fastrand::Rng;
use rowmatch::analyze::{Finding, FindingKind, Level};
use rowmatch::{Bundle, Engine, ErrorKind, Model, Scratch};
use rowmatch_ir::Hit;

use crate::support::{example, load};

const INPUT: &str = "[input]\na = { type = 'int', range = '[0..5]' }\n\
    b = { type = 'int', range = '[0..3]' }\nc = { type = 'int', values = [1, 4] }\n";
const TABLES: [&str; 3] = ["one", "two", "last"];

fn events() -> impl Iterator<Item = String> {
    (0..48).map(|n| format!(r#"{{"a":{},"b":{},"c":{}}}"#, n % 6, n / 6 % 4, [1, 4][n / 24]))
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

fn cell(rng: &mut Rng) -> String {
    let low = rng.u8(..6);
    match rng.u8(..7) {
        0 | 1 => String::new(),
        2 => low.to_string(),
        3 => format!("< {low}"),
        4 => format!(">= {low}"),
        5 => format!("!= {low}"),
        _ => format!("[{low}..{}]", low + rng.u8(1..4)),
    }
}

/// The keys of a table with two of these `subjects`, and its file.
fn table(rng: &mut Rng, name: &str, subjects: &[&str], settings: &[&str]) -> (String, String) {
    let first = rng.usize(..subjects.len());
    let tested =
        [first, (first + rng.usize(1..subjects.len())) % subjects.len()].map(|at| subjects[at]);
    let keys = format!(
        "table = '{name}.csv'\nconditions = {tested:?}\nactions.N = 'int'\n{}\n",
        pick(rng, settings)
    );
    let rows = (0..rng.u8(2..6)).map(|_| format!("{},{},{}\n", cell(rng), cell(rng), rng.u8(..5)));
    (keys, format!("{},N\n{}", tested.join(","), String::from_iter(rows)))
}

fn decision(rng: &mut Rng) -> Bundle {
    let single = ["hit = 'first'", "hit = 'unique'", "hit = 'any'", "hit = 'first'\ndefault.N = 2"];
    let totals = [
        "hit = 'sum'\ndefault.N = 0",
        "hit = 'max'\ndefault.N = 1",
        "hit = 'all'",
        "hit = 'first'\noptional = true",
    ];
    let one = table(rng, "one", &["a", "b", "c"], &single);
    let two = table(rng, "two", &["a", "b", "one.N"], &totals);
    let last = table(rng, "last", &["a", "one.N", "total", "mixed"], &single);
    let total = match two.0.contains("'all'") {
        true => pick(rng, &["count(two)", "get or else(sum(two.N), 0)"]),
        false => "get or else(two.N, 3)",
    };
    let mixed = pick(
        rng,
        &[
            "a + b",
            "one.N * b - c",
            "max(total, c)",
            "if a > b then one.N else c",
            "modulo(a + total, 3)",
        ],
    );
    let result = pick(
        rng,
        &[
            "last.N",
            "if total > 2 then 0 else last.N",
            "if a < 2 or b = c then one.N else last.N",
            "one.N + (if mixed >= 2 and c = 4 then last.N else total)",
        ],
    );
    let text = format!(
        "{INPUT}[tables.one]\n{}[tables.two]\n{}[tables.last]\n{}\
         [values]\ntotal = '{total}'\nmixed = '{mixed}'\n[result]\nout = '{result}'\n",
        one.0, two.0, last.0
    );
    with_files(text, [one.1, two.1, last.1])
}

fn flow(rng: &mut Rng) -> Bundle {
    let single = [
        "hit = 'first'",
        "hit = 'unique'",
        "hit = 'first'\nunmatched = 'drop'",
        "hit = 'first'\ndefault.N = 2",
    ];
    let one = table(rng, "one", &["a", "b", "c"], &single);
    let two = table(rng, "two", &["a", "b", "one.N"], &single);
    let last = table(rng, "last", &["a", "one.N", "two.N", "mixed"], &single);
    let mixed = pick(rng, &["a + b", "one.N * b - c", "if a > two.N then b else c"]);
    let test = pick(rng, &["mixed > 1", "a != b", "two.N < 3 || c == 4"]);
    let text = format!(
        "{INPUT}[steps.one]\ntype = 'rules'\n{}[steps.two]\ntype = 'rules'\n{}\
         [steps.map]\ntype = 'map'\nadd.mixed = '{mixed}'\n\
         [steps.keep]\ntype = 'filter'\npredicates = ['{test}']\n\
         [steps.last]\ntype = 'rules'\n{}[outputs]\nOut = 'last'\n",
        one.0, two.0, last.0
    );
    with_files(text, [one.1, two.1, last.1])
}

fn with_files(text: String, files: [String; 3]) -> Bundle {
    let comments =
        String::from_iter(files.iter().flat_map(|it| it.lines()).map(|it| format!("# {it}\n")));
    let mut bundle = Bundle::new("model.toml", text + &comments);
    TABLES.iter().zip(files).for_each(|(name, file)| bundle.insert(format!("{name}.csv"), file));
    bundle
}

/// Whether a cell of a region takes in `value`.
fn accepts(cell: &str, value: f64) -> bool {
    if let Some(listed) = cell.strip_prefix("not(") {
        return !accepts(listed.split(')').next().unwrap(), value);
    }
    let number =
        |text: &str| text.trim_matches(|it: char| " <>=![]()".contains(it)).parse::<f64>().unwrap();
    cell.split(", ").any(|item| match (item.split_once(".."), item.split(' ').next().unwrap()) {
        _ if item.ends_with("null") => item != "null",
        (Some((low, high)), _) => {
            (number(low) < value || (low.starts_with('[') && number(low) == value))
                && (value < number(high) || (high.ends_with(']') && number(high) == value))
        }
        (_, "<") => value < number(item),
        (_, "<=") => value <= number(item),
        (_, ">") => value > number(item),
        (_, ">=") => value >= number(item),
        (_, "!=") => value != number(item),
        _ => value == number(item),
    })
}

/// What one event did.
struct Run {
    /// The table in which it fails, with the kind of that failure.
    failure: Option<(String, FindingKind)>,
    /// The values that this table was given.
    values: Vec<(String, f64)>,
    /// The rows that matched and counted, or that clashed.
    rows: BTreeSet<(String, i64)>,
}

fn run(model: &Model, event: &str) -> Run {
    let matcher = model.compile_with(Engine::Interpreter).unwrap();
    let error = matcher.decide_json(event, &mut Scratch::default()).err();
    let failure = error.as_ref().map(|error| {
        let kind = if error.kind() == ErrorKind::Unmatched {
            FindingKind::Gap
        } else {
            FindingKind::Overlap
        };
        (error.table().unwrap().to_owned(), kind)
    });
    let message = error.map(|it| it.to_string()).unwrap_or_default();
    let shown = message.split_once("matches ").map_or("", |it| it.1.split(';').next().unwrap());
    let values = shown.split(", ").filter_map(|it| it.split_once(" = "));
    let values = values.filter_map(|(name, value)| Some((name.to_owned(), value.parse().ok()?)));
    let mut rows = BTreeSet::new();
    for step in model.why_json(event, None).steps {
        let own = model.step(&step.name).and_then(|it| Some(it.ruleset()?.hit));
        let most = if own == Some(Hit::First) { 1 } else { usize::MAX };
        let matched = step.table.iter().flat_map(|table| &table.matched).take(most);
        rows.extend(matched.map(|row| (step.name.clone(), row.name.id)));
    }
    Run { failure, values: values.collect(), rows }
}

fn table_of(finding: &Finding) -> &str {
    &finding.part.as_ref().unwrap().name
}

/// Checks one model, and gives how many findings were between tables, and how many were unproved.
fn check(bundle: Bundle) -> (usize, usize) {
    let (text, model) = (bundle.text().to_owned(), load(bundle));
    let analysis = model.analyze();
    let (findings, context) = (&analysis.findings, format!("{text}\n{analysis:#}"));
    let runs = Vec::from_iter(events().map(|event| (run(&model, &event), event)));
    let is_in = |run: &Run, finding: &Finding| {
        let value = |name: &str| run.values.iter().find(|it| it.0 == name);
        finding
            .region
            .iter()
            .all(|cell| value(&cell.field).is_none_or(|it| accepts(&cell.text, it.1)))
    };
    let errors = findings.iter().filter(|it| it.severity == Level::Error);
    for (run, event) in &runs {
        let Some((table, kind)) = &run.failure else { continue };
        let is_told = |it: &Finding| table_of(it) == table && it.kind == *kind && is_in(run, it);
        assert!(errors.clone().any(is_told), "{event} fails unannounced in {table}\n{context}");
    }
    for finding in errors {
        let run = run(&model, example(finding));
        let kind =
            if finding.kind == FindingKind::Gap { finding.kind } else { FindingKind::Overlap };
        assert_eq!(run.failure, Some((table_of(finding).to_owned(), kind)), "{finding}\n{context}");
        assert!(is_in(&run, finding), "{finding}\n{context}");
    }
    for table in TABLES {
        let own = findings.iter().filter(|it| table_of(it) == table);
        let never = own
            .filter(|it| it.kind == FindingKind::Unreachable || it.message.contains("never true"));
        for row in 1..=model.step(table).unwrap().ruleset().unwrap().table.rows as i64 {
            let is_reached = runs.iter().any(|it| it.0.rows.contains(&(table.to_owned(), row)));
            let is_told = never.clone().any(|it| it.rows.is_empty() || it.rows.contains(&row));
            let is_open = |it: &Finding| {
                it.kind == FindingKind::Unknown && table_of(it) == table && it.rows.contains(&row)
            };
            let is_told = is_told || (!is_reached && findings.iter().any(is_open));
            assert_ne!(is_reached, is_told, "row {row} of {table}\n{context}");
        }
    }
    let count = |test: fn(&&Finding) -> bool| findings.iter().filter(test).count();
    (count(|it| !it.sources.is_empty()), count(|it| it.message.contains("proved")))
}

fn check_all(generate: fn(&mut Rng) -> Bundle) {
    let cases = std::env::var("ROWMATCH_CASES").map_or(30, |it| it.parse().unwrap());
    // A cell that names a value which is not allowed makes a model invalid.
    let bundles = (0..).map(|seed| generate(&mut Rng::with_seed(seed)));
    let counts = bundles.filter_map(|mut it| it.load().ok().map(|_| it)).take(cases).map(check);
    let (between, unproved) = counts.fold((0, 0), |all, it| (all.0 + it.0, all.1 + it.1));
    assert!(between > cases / 2 && unproved <= cases / 5, "{between} and {unproved}");
}

#[test]
fn the_faults_of_decisions_are_those_that_events_show() {
    check_all(decision);
}

#[test]
fn the_faults_of_flows_are_those_that_events_show() {
    check_all(flow);
}

#[test]
fn a_record_that_is_known_in_one_case_rules_out_no_other() {
    for (ty, value) in [("int?", "o.n"), ("list<int>?", "count(o.n)"), ("{m: int?}?", "o.n.m + 1")]
    {
        let model = format!(
            "input.o = '{{z: string, n: {ty}}}?'\nvalues.w = '{value}'\nresult.r = 't.r'\n[tables.t]\n\
             table = 't.csv'\nconditions = ['o.z', 'w']\nactions.r = 'int'\nhit = 'first'"
        );
        let mut bundle = Bundle::new("model.toml", model);
        bundle.insert("t.csv", "o.z,w,r\na,<= 5,1\na,> 5,2\n-,-,3\n");
        let findings = crate::support::found(bundle);
        assert!(!findings.iter().any(|it| it.contains("unreachable")), "{ty}: {findings:?}");
    }
}

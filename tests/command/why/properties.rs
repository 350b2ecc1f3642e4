//! An explanation agrees with the interpreter, and each test comes out alone as it says.

use fastrand::Rng;
use rowmatch::why::{Explanation, Outcome, Status, Test, Verdict};
use rowmatch::{Bundle, Engine, Model, Scratch};
use serde_json::json;

const INPUT: &str = "input = { a = 'int?', b = 'int', s = 'string?' }";

fn pick<'a>(random: &mut Rng, choices: &'a str) -> &'a str {
    random.choice(choices.split('|').collect::<Vec<_>>()).unwrap()
}

fn load(rules: &str, table: &str) -> Model {
    let mut bundle = Bundle::new("model.toml", format!("{INPUT}\n{rules}"));
    bundle.insert("t.csv", table);
    bundle.load().unwrap_or_else(|error| panic!("{error}"))
}

fn event(random: &mut Rng) -> String {
    let (a, s) = (
        random.choice([None, Some(0), Some(2), Some(5)]),
        random.choice([None, Some("x"), Some("y")]),
    );
    json!({"a": a, "b": random.i32(0..6), "s": s}).to_string()
}

/// Explains `event`, and holds the outcome and the status of each row to the interpreter.
fn explained(model: &Model, event: &str) -> Explanation {
    let (why, mut scratch) = (model.why_json(event, None), Scratch::default());
    let matcher = model.compile_with(Engine::Interpreter).unwrap();
    match matcher.decide_json(event, &mut scratch) {
        Ok(decision) => {
            assert_eq!(serde_json::to_string(&why.results).unwrap(), decision.to_json());
            assert_eq!(why.outcome == Outcome::Matched, decision.is_match());
            let chosen = why.matched.iter().filter(|row| row.status == Status::Chosen);
            assert!(chosen.map(|row| row.name.id).eq(decision.ids()), "{why}");
        }
        Err(error) => {
            assert_eq!((why.outcome, &why.error), (Outcome::Failed, &Some(error.to_string())));
            assert!(!why.matched.is_empty() || !why.nearest.is_empty(), "{why}");
        }
    }
    for row in why.matched.iter().chain(&why.nearest) {
        let has = |verdict| row.tests.iter().any(|test| test.verdict == verdict);
        assert_eq!(has(Verdict::Error), row.status == Status::Failed, "{why}");
        assert!(
            row.status == Status::Failed || has(Verdict::Failed) == (row.status == Status::Missed),
            "{why}"
        );
    }
    why
}

/// How the one row of a model comes out.
fn verdict(model: &Model, event: &str) -> Verdict {
    let (matcher, mut scratch) =
        (model.compile_with(Engine::Interpreter).unwrap(), Scratch::default());
    match matcher.decide_json(event, &mut scratch).map(|decision| decision.is_match()) {
        Ok(true) => Verdict::Passed,
        Ok(false) => Verdict::Failed,
        Err(_) => Verdict::Error,
    }
}

/// Holds each test, at any depth, to the model that `alone` makes of it. Gives how many fail.
fn check_tests(tests: &[Test], event: &str, alone: &dyn Fn(&Test) -> Model) -> usize {
    let check = |test: &Test| {
        assert_eq!(verdict(&alone(test), event), test.verdict, "{test:?} on {event}");
        let fields: serde_json::Value = event.parse().unwrap();
        for (shown, actual) in test.values.iter().filter_map(|it| Some((it, fields.get(&it.name)?)))
        {
            assert_eq!(shown.value.get(), actual.to_string());
        }
        let inner = test.alternatives.iter().map(|tests| check_tests(tests, event, alone));
        inner.sum::<usize>() + usize::from(test.verdict == Verdict::Failed)
    };
    tests.iter().map(check).sum()
}

/// `choice` writes a test that chooses between two others.
fn formula(random: &mut Rng, depth: u32, atoms: &str, choice: fn([String; 3]) -> String) -> String {
    let (shape, Some(inner)) = (random.u32(..9), depth.checked_sub(1)) else {
        return pick(random, atoms).into();
    };
    let [a, b, c] = [(); 3].map(|()| formula(random, inner, atoms, choice));
    match shape {
        0..=2 => format!("({a} and {b} and {c})"),
        3..=5 => format!("({a} or {b})"),
        6 => format!("(not ({a}))"),
        _ => choice([a, b, c]),
    }
}

#[test]
fn rule_tables() {
    let numbers = "||< 3|>= 2|[1..4)|\"0, 5\"|not(2)|null|> b|< 10 % b|> 0 && != 5";
    let section = |conditions: &str, more: &str| {
        format!(
            "[rules]\ntable = 't.csv'\nconditions = [{conditions}]\nactions.out = 'int'\n{more}"
        )
    };
    let cell_alone = |column: &str, cell: &str| {
        let table = format!("{column},out\n\"{}\",1\n", cell.trim_matches('"'));
        load(&section(&format!("'{column}'"), ""), &table)
    };
    let mut blamed = 0;
    for mut random in (0..150).map(Rng::with_seed) {
        let random = &mut random;
        let cells = [numbers, "|< 3|[2..5]|4|!= a", "|x|y|!= x|null"];
        let rows =
            Vec::from_iter((0..random.usize(1..9)).map(|_| cells.map(|it| pick(random, it))));
        let lines = rows
            .iter()
            .map(|row| format!("{},{},{}\n", row.join(","), random.u8(1..3), random.u8(..2)));
        let table = format!("a,b,s,priority,out\n{}", lines.collect::<String>());
        let hit = pick(random, "all|first|unique|any|sum|count");
        let more = format!(
            "hit = '{hit}'\n{}",
            if hit == "first" { pick(random, "|default.out = 9") } else { "" }
        );
        let model = load(&section("'a', 'b', 's'", &more), &table);
        for event in (0..4).map(|_| event(random)) {
            let why = explained(&model, &event);
            for row in why.matched.iter().chain(&why.nearest) {
                let alone = |test: &Test| {
                    let column = &test.cells[0].column;
                    let written = rows[row.name.id as usize - 1]["abs".find(column).unwrap()];
                    assert_eq!(test.test, written.trim_matches('"'));
                    cell_alone(column, written)
                };
                blamed += check_tests(&row.tests, &event, &alone);
            }
            if let Outcome::NoMatch | Outcome::Default = why.outcome {
                let failing = |row: &[&str; 3]| {
                    let cells = ["a", "b", "s"].iter().zip(row);
                    cells
                        .filter(|(column, cell)| {
                            verdict(&cell_alone(column, cell), &event) == Verdict::Failed
                        })
                        .count()
                };
                let mut fewest: Vec<usize> = rows.iter().map(failing).collect();
                fewest.sort_unstable();
                fewest.truncate(3);
                let listed = why.nearest.iter().map(|row| failing(&rows[row.name.id as usize - 1]));
                assert_eq!(listed.collect::<Vec<_>>(), fewest, "{why}");
            }
        }
    }
    assert!(blamed > 1000, "{blamed}");
}

#[test]
fn match_tables() {
    let atoms = "#a < #ROW.N|#b >= #ROW.N|#ROW.N == null|#s == #ROW.S|#ROW.S != null|#a != null|#b > 2\
                 |#b between {1, #ROW.N}|#b + 1 == #ROW.N|#s != null|#s.length > 0|{'x', 'z'}.contains(#s)|true";
    let table_of = |when: &str, hit: &str, rows: &[String]| {
        let columns = "columns = { N = 'int', S = 'string', Out = 'int' }";
        let section =
            format!("[match]\ntable = 't.csv'\nwhen = \"{when}\"\nhit = '{hit}'\n{columns}");
        load(&section, &format!("N,S,Out\n{}", rows.concat()))
    };
    let mut blamed = 0;
    for mut random in (0..150).map(Rng::with_seed) {
        let random = &mut random;
        let when = formula(random, 3, atoms, |[a, b, c]| format!("({a} ? {b} : {c})"));
        let rows = (0..random.usize(1..7))
            .map(|_| format!("{},{},1\n", pick(random, "|1|3|5"), pick(random, "|x|z")));
        let rows: Vec<String> = rows.collect();
        let model = table_of(&when, pick(random, "all|first|unique"), &rows);
        for event in (0..4).map(|_| event(random)) {
            let why = explained(&model, &event);
            for row in why.matched.iter().chain(&why.nearest) {
                let row_alone = &rows[row.name.id as usize - 1..][..1];
                blamed +=
                    check_tests(&row.tests, &event, &|test| table_of(&test.test, "all", row_alone));
            }
        }
    }
    assert!(blamed > 1000, "{blamed}");
}

#[test]
fn filters() {
    let atoms = "a < 3|a != b|b > 2|isnull(a)|notnull(s)|s == 'x'|b in [1, 5]|b between a and 4|10 % b == 0|false";
    let filter =
        |predicates: &[String]| load(&format!("filter.predicates = {}", json!(predicates)), "");
    let mut blamed = 0;
    for mut random in (0..150).map(Rng::with_seed) {
        let random = &mut random;
        let choice = |[a, b, c]: [String; 3]| format!("(if {a} then {b} else {c})");
        let model = filter(&[(); 3].map(|()| formula(random, 2, atoms, choice)));
        for event in (0..4).map(|_| event(random)) {
            let why = explained(&model, &event);
            for row in why.matched.iter().chain(&why.nearest) {
                blamed += check_tests(&row.tests, &event, &|test| {
                    filter(std::slice::from_ref(&test.test))
                });
            }
        }
    }
    assert!(blamed > 1000, "{blamed}");
}

//! Rule tables: every hit policy, with constant and computed actions of every shape.

use fastrand::Rng;
use rowmatch::{Bundle, Engine, Value};

use crate::kept::{Case, Event};
use crate::program::Program;
use crate::seeds;

const POLICIES: [&str; 8] = ["all", "first", "unique", "any", "sum", "min", "max", "count"];

/// A type, a default, constants and expressions. Numbers come first, then other scalars.
const ACTIONS: [(&str, &str, &[&str], &[&str]); 9] = [
    ("int", "-1", &["1", "2", "2000000000"], &["a + 1", "100 % a", "a * 2", "b"]),
    ("double", "0.5", &["1.5", "NaN", "-0.0", "0"], &["x * 2.0", "x / x", "x + 0.25"]),
    ("decimal", "0.25", &["0.1", "0.10", "-7"], &["a * 3", "decimal(x)"]),
    (
        "string",
        "'none'",
        &["ant", "bee", "\"\""],
        &["s", "s + \"!\"", "if a > 2 then \"big\" else s"],
    ),
    ("date", "2024-01-01", &["2024-02-29", "1969-12-31"], &[]),
    ("bool", "true", &["true", "false"], &["a > 2", "isnull(s)"]),
    ("list<string?>", "['x']", &["[]", "[\"a\", null]", "[\"b\"]"], &["[s, \"z\"]"]),
    (
        "list<{n: int, m: list<long>}>",
        "[]",
        &["[{\"n\": 1, \"m\": [2, 3]}, {\"n\": 4, \"m\": []}]", "[]"],
        &[],
    ),
    (
        "{p: int?, q: string?}",
        "{ p = 1 }",
        &["{\"p\": 1, \"q\": \"r\"}", "{}"],
        &["tuple(a as p, s as q)"],
    ),
];

fn model(rng: &mut Rng, policy: &str, rules: usize) -> (String, String) {
    let kinds = match policy {
        "sum" => 3,
        "min" | "max" => 6,
        _ => ACTIONS.len(),
    };
    let has_default = policy != "count" && rng.bool();
    let period = ["", "", "effective = 2024-10-27T00:30:00Z", "effective = 2024-10-27T00:30:00.5Z"];
    let mut text = format!(
        "[input]\na = 'int'\nb = 'int?'\nx = 'double'\ns = 'string?'\n\n\
         [rules]\ntable = 't.csv'\nconditions = ['a', 'b']\nhit = '{policy}'\n{}\n",
        rng.choice(period).unwrap()
    );
    let (mut csv, mut columns) = ("id,priority,enabled,a,b".to_owned(), Vec::new());
    for column in 0..rng.usize(1..3) {
        let (ty, default, constants, expressions) = ACTIONS[rng.usize(..kinds)];
        let is_computed = !expressions.is_empty() && rng.bool();
        text += &format!("actions.r{column} = {{ type = '{ty}?', expressions = {is_computed} }}\n");
        if has_default && !(is_computed && ty == "string") {
            text += &format!("default.r{column} = {default}\n");
        }
        let cells = match is_computed {
            true if ty == "string" => [expressions, &["", "\"ant\""]].concat(),
            true => [expressions, constants, &[""]].concat(),
            false => [constants, &[""]].concat(),
        };
        let choices = rng.usize(1..=cells.len());
        columns.push(rng.choose_multiple(cells, choices));
        csv += &format!(",r{column}");
    }
    let is_in_order = rng.bool();
    for rule in 0..rules {
        let (priority, enabled) =
            if is_in_order { (5, true) } else { (rng.u8(4..7), rng.u8(..9) > 0) };
        let [a, b] =
            [(); 2].map(|()| format!("{}{}", rng.choice(["", ">", "<="]).unwrap(), rng.u8(..5)));
        csv += &format!(
            "\n{},{priority},{enabled},{a},{}",
            1000 - rule as i64 * 3,
            if rng.bool() { "*" } else { &b }
        );
        for cells in &columns {
            csv += &format!(",\"{}\"", rng.choice(cells).unwrap().replace('"', "\"\""));
        }
    }
    (text, csv)
}

#[test]
fn every_policy_with_every_kind_of_action() {
    let mut program = Program::new("rules");
    for seed in seeds(96) {
        let rng = &mut Rng::with_seed(seed);
        let rules = if seed % 13 == 0 { 2000 } else { *rng.choice(&[1, 3, 6, 60]).unwrap() };
        let (text, csv) = model(rng, POLICIES[seed as usize % POLICIES.len()], rules);
        let about = format!("seed {seed}:\n{text}\n{csv:.900}\n");
        let mut bundle = Bundle::new("model.toml", text);
        bundle.insert("t.csv", csv.into_bytes());
        let model = bundle.load().unwrap_or_else(|error| panic!("{error}\n{about}"));
        let event = |_| {
            let (b, s) =
                (rng.bool().then(|| rng.i32(0..5)), rng.choice([None, Some(""), Some("ant")]));
            let x = rng.choice([0.0, 1.5, f64::NAN]).unwrap();
            vec![Value::Int(rng.i32(0..6)), b.into(), x.into(), s.unwrap().into()]
        };
        let events: Vec<_> = (0..20).map(event).collect();
        program.add(
            &about,
            &model,
            [Engine::Compiled, Engine::Random(seed)][rng.usize(..2)],
            &events,
        );
    }
    program.check();
}

#[test]
fn tables_as_people_keep_them() {
    let mut program = Program::new("kept");
    for seed in seeds(60) {
        let rng = &mut Rng::with_seed(seed);
        let case = Case::new(rng);
        let events = Vec::from_iter((0..25).map(|_| Event::new(rng).values()));
        let engine = [Engine::Compiled, Engine::Random(seed)][rng.usize(..2)];
        program.add(&case.about, &case.model, engine, &events);
    }
    program.check();
}

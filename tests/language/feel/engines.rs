//! Random expressions mean the same on every engine, as conditions, and with constants for fields.

use bumpalo::Bump;
use rowmatch::check::{self, Dialect, Scope};
use rowmatch::formats::{Notation, json};
use rowmatch::{Bundle, Engine, Field, Model, Scratch, Value};
use rowmatch_ir::{Names, Program};
use serde_json::json;

use super::evaluate;
use super::generate::{Generator, VARIABLES};
use crate::case::{is_same_in_feel, nullable};

fn seeds(count: u64) -> std::ops::Range<u64> {
    0..std::env::var("ROWMATCH_CASES").map_or(count, |cases| cases.parse().unwrap())
}

/// The checker works out much of what it knows, and generated code does the rest.
#[test]
fn fields_and_constants_give_one_value() {
    let with_value = seeds(600).filter(|&seed| {
        let mut generator = Generator::new(seed, false);
        let (expr, values) = (generator.any(), VARIABLES.map(|(_, ty)| generator.value(ty)));
        let named = || VARIABLES.iter().zip(&values);
        let fields = Vec::from_iter(named().map(|(&(name, ty), (json, _))| (name, ty, &**json)));
        let entries =
            String::from_iter(named().map(|((name, _), (_, it))| format!("{name}: {it}, ")));
        let of_fields = evaluate(&expr, &fields);
        let of_constants = evaluate(&format!("{{{entries}result: {expr}}}.result"), &[]);
        if let (Ok(a), Ok(b)) = (&of_fields, &of_constants) {
            assert!(is_same_in_feel(a, b), "seed {seed}: {expr} is {a} or {b}, with {entries}");
        }
        of_fields.is_ok() && of_constants.is_ok()
    });
    assert!(with_value.count() * 10 > seeds(600).count() * 8, "too many fail to show much");
}

fn input() -> [Field; 13] {
    VARIABLES.map(|(name, ty)| Field::new(name, nullable(&check::parse_type(ty).unwrap().kind)))
}

fn model(rules: &str, table: &str) -> Result<Model, String> {
    let input = input().map(|Field { name, ty }| format!("'{name}' = '{ty}'\n")).concat();
    let mut bundle = Bundle::new("model.toml", format!("[input]\n{input}{rules}"));
    bundle.insert("rules.csv", table);
    bundle.load().map_err(|report| report.to_string())
}

/// A filter and a rule table choose the first condition whose value is true, on every engine.
#[test]
fn conditions_pass_where_their_value_is_true() {
    let mut decided = 0;
    for seed in seeds(60) {
        let mut generator = Generator::new(seed, false);
        let conditions = [(); 3].map(|()| generator.condition());
        let cells = String::from_iter(
            conditions.iter().map(|it| format!("\"{}\"\n", it.replace('"', "\"\""))),
        );
        let filter = format!("[filter]\ndialect = 'feel'\npredicates = {}", json!(conditions));
        let rules = "[rules]\ndialect = 'feel'\ntable = 'rules.csv'\nhit = 'first'\n\
                     conditions = [{ column = 'when', predicates = true }]";
        // A range of constants that is upside down is refused.
        let Ok(models) = Result::<Vec<_>, _>::from_iter(
            [&filter, rules].map(|it| model(it, &format!("when\n{cells}"))),
        ) else {
            continue;
        };
        let engines = [Engine::Interpreter, Engine::Scan, Engine::Compiled];
        let matchers = Vec::from_iter(
            models.iter().map(|it| engines.map(|engine| it.compile_with(engine).unwrap())),
        );
        for _ in 0..4 {
            let (values, arena) = (VARIABLES.map(|(_, ty)| generator.value(ty).0), Bump::new());
            let read = |(field, json): (&Field, &String)| {
                json::parse(arena.alloc_str(json), &field.ty, &Notation::default(), &arena).unwrap()
            };
            let event: Vec<Value<'_>> = models[0].input().iter().zip(&values).map(read).collect();
            let fields = Vec::from_iter(
                VARIABLES.iter().zip(&values).map(|(&(name, ty), it)| (name, ty, &**it)),
            );
            let outcomes = evaluate(&format!("[{}]", conditions.join(", ")), &fields);
            let about = format!("seed {seed}: {conditions:?} on {values:?}");
            for (model, matchers) in models.iter().zip(&matchers) {
                let [reference, others @ ..] = matchers.each_ref().map(|matcher| {
                    matcher.find(&event, &mut Scratch::default()).map(<[u32]>::to_vec)
                });
                assert!(others.iter().all(|other| *other == reference), "{about}");
                assert_eq!(model.why(&event, None).error.is_some(), reference.is_err(), "{about}");
                if let (Ok(outcomes), Ok(rows)) = (&outcomes, reference) {
                    let first = (1..=3).find(|&row| outcomes[row as usize - 1] == true);
                    assert_eq!(rows, Vec::from_iter(first), "{about}");
                    decided += 1;
                }
            }
        }
    }
    assert!(decided > 4 * seeds(60).count(), "too many fail to show much");
}

#[test]
fn simple_tests_stay_plain_and_loops_make_no_lists() {
    for (condition, plain) in [
        ("i < 25.0", "not(isNull(i)) and (i < 25)"),
        ("x in [0.5..1)", "not(isNull(x)) and (x >= 0.5) and (x < 1.0)"),
        ("s in [\"a\", \"b\"]", "contains({'a', 'b'}, s)"),
        ("i * j + 1 = null", "isNull(if(isNull(i) or isNull(j), null, (long(i) * long(j)) + 1))"),
    ] {
        assert_eq!(lowered(condition).0, plain);
    }
    for condition in [
        "sum(items[qty > 1].price) > 5",
        "count(items[qty > 1][sku = s]) > mean(items.qty)",
        "every r in items satisfies some v in ints satisfies r.qty < v",
        "max(i, j, 3) > abs(get or else(x, 0)) and at.hour < 6",
    ] {
        let shown = lowered(condition).0;
        assert!(
            !["map(", "filter(", "list(", "get"].iter().any(|it| shown.contains(it)),
            "{shown}"
        );
    }
}

/// The IR of a condition as text, and whether it can fail.
fn lowered(condition: &str) -> (String, bool) {
    let (input, mut program) = (input(), Program::default());
    let scope = Scope { dialect: Dialect::Feel, ..Scope::new(&input) };
    let root = check::condition(condition, &scope, &mut program).unwrap();
    (program.show(root, Names { input: &input, columns: &[] }), program.can_fail(root))
}

#[test]
fn integers_that_are_sure_to_fit_cannot_fail() {
    let conditions =
        ["i * j - 1 > at.hour", "modulo(big, 7) = 0", "modulo(i, j) = 0", "big * big > 0"];
    assert_eq!(conditions.map(|it| lowered(it).1), [false, false, true, true]);
}

//! What particular expressions give, and that the manual has every function.

use rowmatch::Kind;
use rowmatch::check::{self, Dialect, Scope};
use rowmatch_ir::Program;

use super::evaluate;
use crate::case::is_same_in_feel;
use crate::manual::lines;

const MANUAL: &str = include_str!("../../../docs/feel.md");

/// Holds lines such as `1 + 1 → 2` or `1 / 0 → error: zero` to their outcomes.
fn hold<'a>(examples: impl IntoIterator<Item = &'a str>) {
    let variable = |line: &'static str| {
        let (name, rest) = line.split_once(": ").unwrap();
        let (ty, value) = rest.split_once(" = ").unwrap();
        (name, ty, value)
    };
    let variables = Vec::from_iter(lines(MANUAL, "variables").map(variable));
    for example in examples {
        let (expr, expected) = example.split_once(" → ").unwrap();
        match (evaluate(expr, &variables), expected.strip_prefix("error: ")) {
            (Ok(value), None) if is_same_in_feel(&value, &expected.parse().unwrap()) => {}
            (Err(error), Some(part)) if error.contains(part) => {}
            (outcome, _) => panic!("{example}, but it is {outcome:?}"),
        }
    }
}

#[test]
fn the_examples_of_the_manual() {
    assert!(lines(MANUAL, "feel").count() > 40);
    hold(lines(MANUAL, "feel"));
}

#[test]
fn the_manual_has_every_function() {
    let table = include_str!("../../../src/check/feel/builtins/table.rs");
    let names =
        table.lines().filter_map(|line| Some(line.strip_prefix("    (\"")?.split_once('(')?.0));
    let missing = Vec::from_iter(names.filter(|name| {
        !MANUAL.contains(&format!("`{name}(")) && !MANUAL.contains(&format!("`{name}`"))
    }));
    assert!(missing.is_empty(), "{missing:?}");
}

/// The long values are those of Python's `decimal` with 34 digits.
#[test]
fn numbers_keep_34_digits() {
    hold([
        r#"string(1e-30 / 3) → "0.0000000000000000000000000000003333333333333333333333333333333333""#,
        r#"string(2 / 3 * 3) → "2""#,
        r#"string(age / 7 * (age / 11)) → "26.2987012987012987012987012987013""#,
        r#"string(1e30 + 1 / 3) → "1000000000000000000000000000000.333""#,
        r#"string(1e60 - 1e-60) → "1000000000000000000000000000000000000000000000000000000000000""#,
        r#"string(sqrt(2)) → "1.414213562373095048801688724209698""#,
        r#"string(exp(1.5)) → "4.481689070338064822602055460119276""#,
        r#"string(log(10)) → "2.302585092994045684017991454684364""#,
        r#"string(2 ** 0.5) → "1.414213562373095048801688724209698""#,
        r#"string(1.0025 ** -360) → "0.4070265462392878633792584868390137""#,
        "[sqrt(1e-40), log(1), 4 ** 0.5, 0 ** 0, 8 ** -1] → [1e-20, 0, 2, 1, 0.125]",
        r#"string(9223372036854775807 + age) → "9223372036854775852""#,
        "[modulo(-age, 7), modulo(age, -7), modulo(-10.1, 4.5)] → [4, -4, 3.4]",
        "[decimal(2.5, 0), round half down(-2.5), round up(1.01, 1), floor(-155, -1)] → [2, -2, 1.1, -160]",
        "(-8) ** 0.5 → error: not a number",
    ]);
}

#[test]
fn names_and_brackets() {
    hold([
        "{a: 5, b: 2, a-b: 9, r: [a-b, a - b]}.r → [9, 3]",
        "{date: true, time: false, r: date and time}.r → false",
        "{return date: 1, r: for i in [1] return return date}.r → [1]",
        "{Student's mark: 1, 🐎: 2, r: Student's  mark + 🐎}.r → 3",
        "{p: {years in job: 2}, r: p.years in job in [1..3[}.r → true",
        "[age in ]45..50], age in []44..45], [1..2[ ], [] = []] → [false, true, true]",
        "1 + if age > 1 then 2 else 3 + 4 → 3",
        "age > 1 and some t in tags satisfies t = \"x\" or true → true",
        "{range: 1, r: range < 2 and [age] instance of list<number>}.r → true",
        r#""\d\u00e9\U01F40E\"" → "\\dé🐎\"""#,
    ]);
}

#[test]
fn what_is_guarded_is_not_calculated() {
    hold([
        "{zero: age - 45, r: 1 / zero, s: zero != 0 and r > 1 and r < 5}.s → false",
        "{zero: age - 45, r: 1 / zero, s: if zero = 0 then 0 else r * r}.s → 0",
        "{r: 1 / (age - 45), s: 1}.s → 1",
        "not(0 between 1 and 1 / (age - 45)) → error: division by zero",
        "(1 / (age - 45)) instance of number → error: division by zero",
        "get or else(age, 1 / (age - 45)) → 45",
        "{total: sum(for i in items return abs(i.qty)), r: for i in items return abs(i.qty) / total}.r → [0.25, 0.75]",
    ]);
}

#[test]
fn a_null_that_fails_is_not_taken_for_null() {
    let uses = [
        ("x + 1", "null"),
        ("abs(x)", "null"),
        ("x > 1", "null"),
        ("x = 1", "false"),
        ("x = null", "true"),
        ("x = [1]", "false"),
        ("x between 1 and 2", "null"),
        ("x in [1..2]", "null"),
        ("x instance of number", "false"),
        ("if x then 1 else 2", "2"),
        ("get or else(x, 1)", "1"),
    ];
    for (formula, value) in uses {
        let with = |test: &str| formula.replace('x', &format!("assert(null, {test}, \"young\")"));
        hold([&*format!("{} → {value}", with("age > 40"))]);
        hold([&*format!("{} → error: young", with("age > 50"))]);
    }
}

#[test]
fn times_and_ranges() {
    hold([
        r#"@"2024-03-30T12:00:00@Europe/Warsaw" + @"P1D" → "2024-03-31T13:00:00@Europe/Warsaw""#,
        r#"@"2024-01-31T24:00:00" → "2024-02-01T00:00:00""#,
        r#"[@"10:00:00+02:00" = @"08:00:00Z", is(@"10:00:00+02:00", @"08:00:00Z")] → [true, false]"#,
        r#"date and time(string(at)) < @"2030-01-01T00:00:00" → error: the other has none"#,
        r#"max(for t in ["10:00:00+02:00", "09:00:00Z"] return time(t)) → "09:00:00Z""#,
        r#"[@"-PT49H1M".days, @"-PT49H1M".hours, @"P1Y11M" * -2.5 / @"P1M"] → [-2, -1, -57]"#,
        r#"duration("P" + string(age) + "Y") → error: years and months"#,
        "[overlaps([1..5), [5..8]), overlaps([1..5], [5..8]), meets([1..5], [5..8])] → [false, true, true]",
        "[before(1, (1..5]), finishes(5, [1..5)), starts((1..3], (1..5]), coincides(age, 45)] → [true, false, true, true]",
        "[overlaps before([1..5], (1..5]), includes([1..5], (1..5)), after((5..9], [1..5])] → [true, true, true]",
    ]);
}

#[test]
fn lists_and_contexts() {
    hold([
        r#"flatten([[1], 2, [[age]], items.qty]) → [1, 2, 45, 1, 3]"#,
        r#"[[1, "a", true][-1], [{a: 1}, {b: 2}][1].a = 1, 1 in [0, "a", [1..2]]] → [true, true, true]"#,
        r#"[{a: 1}, {b: 2}] → [{"a": 1, "b": null}, {"a": null, "b": 2}]"#,
        r#"sort(items, function(a, b) a.price * 0 >= b.price * 0).qty → [1, 3]"#,
        r#"sort([3, age, 1], function(a, b) not(a >= b)) → [1, 3, 45]"#,
        r#"context put({a: {b: 1}}, ["a", "c"], age) → {"a": {"b": 1, "c": 45}}"#,
        r#"context(for e in get entries({a: 1, b: "x"}) return {key: upper case(e.key), value: e.value}) → {"A": 1, "B": "x"}"#,
        r#"string({a: [1.50, null], b: tags}) → "{a: [1.5, null], b: [\"sms\", \"mail\"]}""#,
        r#"[matches("O", "[A-Z-[OI]]"), matches("a b", "a\ s b", "x"), matches("a_", "^\w+$")] → [false, true, false]"#,
        r#"get value({a: 1}, [age]) → error: a key is text"#,
        r#"duplicate values([1, 2, 1, 3, 2]) → [1, 2]"#,
    ]);
}

#[test]
fn input_types_are_inferred() {
    for (condition, input) in [
        ("age >= 18 and vip and name != null", "{age: decimal, vip: bool, name: string?}"),
        (
            "card.country in (\"DE\", \"PL\") or \"x\" in tags",
            "{card: {country: string}, tags: list<string>}",
        ),
        ("some i in items satisfies starts with(i.sku, \"A\")", "{items: list<{sku: string}>}"),
        (
            "count(items[qty > 1]) > 0 and start day < @\"2024-01-01\"",
            "{items: list<{qty: decimal}>, start day: date}",
        ),
    ] {
        let scope = Scope { dialect: Dialect::Feel, ..Scope::new(&[]) };
        let inferred = check::infer(condition, &scope).unwrap().input;
        check::condition(condition, &Scope { input: &inferred, ..scope }, &mut Program::default())
            .unwrap();
        assert_eq!(Kind::Record(inferred.into()).to_string(), input);
    }
}

//! The planner picks each kind of index for a table that suits it, and each answers as the
//! interpreter does. The indexes of lists are held to this in `sheets`.

use fastrand::Rng;
use rowmatch::{Engine, Field, Hit, Kind, Show, Value, explain};

use crate::agree;

/// Rows and events both have the fields `a`, `b` and so on, which `cell` fills. Half of the events
/// are copies of rows, so that some match.
#[track_caller]
fn assert_indexed(
    (kind, width, rows): (Kind, usize, usize),
    when: &str,
    cell: impl Fn(&mut Rng) -> Value<'static>,
    phrases: &[&str],
) {
    let field = |name: char| Field::new(name.to_string(), kind.clone());
    let fields = Vec::from_iter(('a'..).take(width).map(field));
    let rng = &mut Rng::with_seed(1);
    let mut record = |_| Vec::from_iter((0..width).map(|_| cell(rng)));
    let table = Vec::from_iter((0..rows).map(&mut record));
    let events = Vec::from_iter((0..10).map(record).chain(table[..10].iter().cloned()));
    let ruleset = agree::model(&fields, &fields, &table, when, Hit::All);
    let plan = explain(&ruleset, Show::Plan).unwrap();
    phrases.iter().for_each(|it| assert!(plan.contains(it), "no `{it}` for {when}:\n{plan}"));
    agree::with_interpreter(&ruleset, &[Engine::Compiled], &events, when);
}

fn below(limit: i32) -> impl Fn(&mut Rng) -> Value<'static> {
    move |rng| rng.i32(0..limit).into()
}

fn word(letters: usize) -> impl Fn(&mut Rng) -> Value<'static> {
    move |rng| Value::String(String::from_iter((0..letters).map(|_| rng.lowercase())).leak())
}

fn all_of(width: usize, test: &str) -> String {
    let tests = ('a'..).take(width).map(|name| test.replace('@', &name.to_string()));
    Vec::from_iter(tests).join(" and ")
}

const EQUAL: &str = "#input.@ == #ROW.@";

#[test]
fn small_keys_are_looked_up_in_a_grid() {
    let phrases = ["by direct lookup", "  grid on"];
    assert_indexed((Kind::Int, 2, 500), &all_of(2, EQUAL), below(20), &phrases);
}

#[test]
fn a_sparse_grid_is_hashed() {
    let (shape, when) = ((Kind::Int, 4, 20_000), all_of(4, EQUAL));
    assert_indexed(shape, &when, below(100), &["hashed grid on"]);
}

#[test]
fn scattered_keys_have_a_perfect_hash() {
    assert_indexed((Kind::Int, 1, 500), &all_of(1, EQUAL), below(i32::MAX), &["by perfect hash"]);
    assert_indexed((Kind::String, 1, 500), &all_of(1, EQUAL), word(9), &["by perfect hash"]);
}

#[test]
fn scattered_bounds_are_searched() {
    let band = all_of(1, "#input.@ >= #ROW.@ and #input.@ < #ROW.@ + 100000");
    assert_indexed((Kind::Int, 1, 500), &band, below(1 << 28), &["by sorted bounds\n"]);
}

#[test]
fn very_many_bounds_are_interpolated() {
    let bands = all_of(2, "#input.@ >= #ROW.@ and #input.@ < #ROW.@ + 3000000");
    assert_indexed((Kind::Int, 2, 20_000), &bands, below(1 << 28), &["by interpolation"]);
}

#[test]
fn boxes_of_many_sides_are_in_a_tree() {
    let bands = all_of(6, "#input.@ >= #ROW.@ and #input.@ < #ROW.@ + 150");
    assert_indexed((Kind::Int, 6, 10_000), &bands, below(1000), &["tree on", "vector scan"]);
}

#[test]
fn wide_tests_of_few_values_are_bitmaps() {
    assert_indexed(
        (Kind::Int, 8, 1000),
        &all_of(8, "#input.@ >= #ROW.@"),
        below(6),
        &["bitmaps on"],
    );
}

#[test]
fn short_prefixes_are_read_as_numbers() {
    let when = "#input.a.startsWith(#ROW.a)";
    assert_indexed((Kind::String, 1, 300), when, word(4), &["by sorted bounds on its bytes"]);
}

#[test]
fn long_prefixes_and_suffixes_are_in_a_trie() {
    let shape = || (Kind::String, 1, 300);
    assert_indexed(shape(), "#input.a.startsWith(#ROW.a)", word(20), &["by prefix trie"]);
    assert_indexed(shape(), "#input.a.endsWith(#ROW.a)", word(20), &["by suffix trie"]);
}

#[test]
fn substrings_and_patterns_are_sought_together() {
    let shape = || (Kind::String, 1, 100);
    assert_indexed(shape(), "#input.a.contains(#ROW.a)", word(6), &["by substring automaton"]);
    assert_indexed(shape(), "#input.a matches #ROW.a", word(6), &["that each pattern needs"]);
}

#[test]
fn a_formula_skips_blocks_by_their_extremes() {
    let when = "#input.a * #ROW.a + #input.b * #ROW.b < 0.1";
    let phrases = ["least and greatest cells", "vector scan"];
    assert_indexed((Kind::Double, 2, 2000), when, |rng| rng.f64().into(), &phrases);
}

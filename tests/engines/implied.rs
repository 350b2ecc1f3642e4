//! Tests that no index decides are narrowed down by one, and keep their answers and errors.

use fastrand::Rng;
use rowmatch::{Decimal, Engine, Field, Hit, Kind, Show, Type, Value, explain};

use crate::values::Palette;
use crate::{agree, each_seed};

const ORDERS: [&str; 5] = ["<", "<=", ">", ">=", "=="];

/// Rows and events both have the fields `a`, `b` and so on. In `when`, `~` is any comparison.
fn assert_agree(
    types: &[Type],
    when: &str,
    rng: &mut Rng,
    record: impl Fn(&[Field], &mut Rng) -> Vec<Value<'static>>,
) {
    let field = |(name, ty): (char, &Type)| Field::new(name.to_string(), ty.clone());
    let fields = Vec::from_iter(('a'..).zip(types).map(field));
    let when = when.replace('~', rng.choice(ORDERS).unwrap());
    let when = if rng.u8(..4) == 0 { format!("!({when})") } else { when };
    let table = Vec::from_iter((0..rng.usize(1..300)).map(|_| record(&fields, rng)));
    let events = Vec::from_iter((0..40).map(|_| record(&fields, rng)));
    let hit = rng.choice([Hit::All, Hit::All, Hit::First]).unwrap();
    let ruleset = agree::model(&fields, &fields, &table, &when, hit);
    let engines = [Engine::Compiled, Engine::Random(rng.u64(..))];
    agree::with_interpreter(&ruleset, &engines, &events, &when);
}

fn now_and_then_null(kind: Kind, rng: &mut Rng) -> Type {
    Type { kind, nullable: rng.u8(..8) == 0 }
}

const NUMBERS: [&str; 9] = [
    "#NUMERIC.abs(#a - #ROW.a) ~ #ROW.b",
    "#NUMERIC.abs(#ROW.a - #a) ~ 2",
    "#ROW.b ~ #NUMERIC.abs(#a + #ROW.a) and #b > #ROW.c",
    "#a - #ROW.a ~ #ROW.b and #ROW.a - #a ~ #ROW.b",
    "#NUMERIC.abs(#a - #ROW.a) ~ #b",
    "#a * #ROW.a + #b * #ROW.b ~ #ROW.c",
    "#a * #ROW.a - #b ~ #c or #b == #ROW.b",
    "(#a - #ROW.a) * (#b + #ROW.b) ~ 3",
    "#a * #ROW.a / #ROW.b ~ #b",
];

#[test]
fn nearness_and_formulas_of_any_numbers() {
    each_seed(200, |rng| {
        let spread = rng.usize(2..40);
        let palette = Palette::new(rng, spread);
        let kind = rng.choice([Kind::Int, Kind::Long, Kind::Double, Kind::Decimal]).unwrap();
        let types = [(); 3].map(|()| {
            let kind = if rng.u8(..6) == 0 { Kind::Int } else { kind.clone() };
            now_and_then_null(kind, rng)
        });
        let when = rng.choice(NUMBERS).unwrap();
        assert_agree(&types, when, rng, |fields, rng| palette.record(fields, rng));
    });
}

const DISTANCES: [&str; 4] = [
    "#GEO.distanceInKm(#a, #b, #ROW.a, #ROW.b) ~ #ROW.c",
    "#GEO.distanceInKm(#ROW.a, #ROW.b, #a, #b) ~ 300",
    "#c ~ #GEO.distanceInKm(#a, #b, #ROW.a, #ROW.b)",
    "#GEO.distanceInKm(#GEO.toPoint(#a, #b), #GEO.toPoint(#ROW.a, #ROW.b)) ~ #ROW.c or #c < #ROW.a",
];

#[test]
fn distances_at_the_poles_and_the_date_line_and_off_the_globe() {
    each_seed(100, |rng| {
        let latitude = rng.choice([0.0, 48.0, 88.0, -90.0]).unwrap();
        let longitude = rng.choice([0.0, 179.0, -180.0]).unwrap();
        let (degrees, is_tidy) = (rng.choice([0.001, 4.0, 100.0]).unwrap(), rng.bool());
        let place = |_: &[Field], rng: &mut Rng| {
            let mut number = |middle: f64, reach: f64, most: f64| {
                let usual = middle + reach * (2.0 * rng.f64() - 1.0);
                match rng.u8(..30) {
                    _ if is_tidy => usual.clamp(-most, most),
                    0 => rng.choice([f64::NAN, f64::INFINITY, 1e300, usual + 360.0]).unwrap(),
                    _ => usual,
                }
            };
            let km = number(100.0 * degrees, 110.0 * degrees, 1e9);
            [number(latitude, degrees, 90.0), number(longitude, degrees, 180.0), km]
                .map(Value::Double)
                .into()
        };
        let types = [Kind::Double, Kind::Double, Kind::Double].map(Type::from);
        assert_agree(&types, rng.choice(DISTANCES).unwrap(), rng, place);
    });
}

const OVERLAPS: [&str; 7] = [
    "#COLLECTION.intersect(#a, #ROW.a).size ~ 1",
    "#COLLECTION.intersect(#ROW.a, #a).size ~ #ROW.a.size",
    "!#COLLECTION.intersect(#a, #ROW.a).isEmpty",
    "#a.?[#ROW.a.contains(#this)].size ~ 0",
    "#ROW.a.^[#a.contains(#this)] != null",
    "#a.containsAll(#ROW.a)",
    "#ROW.a.containsAll(#a)",
];

#[test]
fn lists_that_overlap() {
    each_seed(120, |rng| {
        let spread = rng.usize(1..20);
        let palette = Palette::new(rng, spread);
        let kind = rng.choice([Kind::Int, Kind::String, Kind::Decimal, Kind::Double]).unwrap();
        let list = Kind::list(now_and_then_null(kind, rng));
        let (types, when) = ([now_and_then_null(list, rng)], rng.choice(OVERLAPS).unwrap());
        assert_agree(&types, when, rng, |fields, rng| palette.record(fields, rng));
    });
}

fn plan(kind: Kind, when: &str, cell: impl Fn(&mut Rng) -> Value<'static>) -> String {
    let fields = ["a", "b", "c"].map(|name| Field::new(name, kind.clone()));
    let rng = &mut Rng::with_seed(1);
    let table = Vec::from_iter((0..5000).map(|_| Vec::from_iter((0..3).map(|_| cell(rng)))));
    explain(&agree::model(&fields, &fields, &table, when, Hit::All), Show::Plan).unwrap()
}

#[test]
fn none_of_them_is_tested_on_every_row() {
    let double = |rng: &mut Rng| Value::Double(80.0 * rng.f64());
    let decimal = |rng: &mut Rng| Decimal::new(rng.i128(0..1_000_000), 2).unwrap().into();
    let tags = |rng: &mut Rng| Value::List(Vec::leak(vec![rng.i32(0..9000).into(); 2]));
    let near = "#NUMERIC.abs(#a - #ROW.a) < 0.5";
    let plans = [
        (plan(Kind::Double, near, double), " on a"),
        (
            plan(Kind::Int, "#NUMERIC.abs(#a - #ROW.a) < 9", |rng| rng.i32(0..99_999).into()),
            " on a",
        ),
        (plan(Kind::Decimal, "#NUMERIC.abs(#a - #ROW.a) < 2", decimal), " on a"),
        (plan(Kind::Double, &DISTANCES[0].replace('~', "<"), double), " on a"),
        (plan(Kind::Double, &DISTANCES[2].replace('~', ">"), double), "vector scan"),
        (plan(Kind::Decimal, &NUMBERS[5].replace('~', "<"), decimal), "vector scan"),
        (plan(Kind::list(Kind::Int), OVERLAPS[2], tags), "hash of each element"),
    ];
    for (plan, phrase) in plans {
        assert!(plan.contains(phrase), "no `{phrase}` in {plan}");
    }
}

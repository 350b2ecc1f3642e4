//! Every engine gives Spring's recorded outcomes, and the interpreter's on random expressions.

use bumpalo::Bump;
use rowmatch::formats::{Notation, json};
use rowmatch::why::Verdict::Passed;
use rowmatch::{Engine, Kind, Model, Scratch, Value};

use crate::case::{Case, Verdict, nullable};
use crate::generate::Generator;

#[test]
fn recorded_outcomes_of_spring() {
    let mut refused = Vec::new();
    for line in include_str!("recorded.jsonl").lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        match case.verdict() {
            Verdict::Same => {}
            Verdict::Overflow if line.contains(r#""overflows":true"#) => {}
            Verdict::Overflow => refused.push(format!("{}: {}: overflow", case.id, case.expr)),
            Verdict::Refused(why) => refused.push(format!("{}: {}: {why}", case.id, case.expr)),
            Verdict::Wrong(value) => panic!("{value} for {line}"),
        }
    }
    insta::assert_snapshot!("refused", refused.join("\n"));
}

#[test]
fn random_expressions() {
    let values = (0..1000).filter(|&seed| Generator::new(seed, false).case().outcome().is_ok());
    assert!(values.count() > 650, "too many of the expressions fail to show much");
}

#[test]
fn random_conditions_over_tables() {
    let compiled = (0..300).filter(|&seed| table_agrees(seed).is_some());
    assert!(compiled.count() > 200);
}

/// `None` if the condition is refused, as one with a bad constant pattern is.
fn table_agrees(seed: u64) -> Option<()> {
    let mut generator = Generator::new(seed, false);
    generator.prefix = "#ROW.";
    let tests = [(); 2].map(|()| generator.expr(&Kind::Bool, 2));
    let condition = tests.join(if seed.is_multiple_of(3) { " or " } else { " and " });
    let variables = generator.variables.clone();
    let (columns, input): (Vec<_>, Vec<_>) =
        variables.iter().partition(|(name, _)| name.ends_with('1'));

    let arena = Bump::new();
    let mut values = |fields: &[(&String, &Kind)]| -> Vec<Value<'_>> {
        let value = |&(_, kind): &(_, &Kind)| {
            let text = arena.alloc_str(&generator.value(kind).to_string());
            json::parse(text, &nullable(kind), &Notation::default(), &arena).unwrap()
        };
        fields.iter().map(value).collect()
    };
    let mut builder = Model::builder(&condition);
    for (name, kind) in &input {
        builder = builder.input(*name, nullable(kind));
    }
    for (name, kind) in &columns {
        builder = builder.column(*name, nullable(kind).kind);
    }
    let rows = [1, 3, 40, 150][seed as usize % 4];
    let model = builder.rows((0..rows).map(|_| values(&columns))).build().ok()?;
    let engines = [Engine::Interpreter, Engine::Scan, Engine::Compiled];
    let matchers = engines.map(|engine| {
        let matcher = model.compile_with(engine);
        matcher.unwrap_or_else(|error| panic!("seed {seed}: {condition}: {error}"))
    });
    let mut scratch = Scratch::default();
    let as_of = "2024-10-27T00:30:00Z".parse().ok();
    scratch.set_as_of(as_of);
    for _ in 0..8 {
        let event = values(&input);
        let [expected, scanned, indexed] = matchers
            .each_ref()
            .map(|matcher| matcher.find(&event, &mut scratch).map(<[u32]>::to_vec));
        assert_eq!([&scanned, &indexed], [&expected; 2], "seed {seed}: {condition} on {event:?}");
        let why = model.why(&event, as_of);
        let explained = why.error.map_or(Ok(why.ids), Err);
        let expected = expected.map(|rows| rows.into_iter().map(i64::from).collect());
        assert_eq!(explained, expected.map_err(|error| error.to_string()), "seed {seed}");
        for row in why.matched.iter().chain(&why.nearest) {
            let passes = row.tests.iter().all(|test| test.verdict == Passed);
            assert_eq!(passes, why.matched.iter().any(|it| it.name == row.name), "seed {seed}");
        }
    }
    Some(())
}

#[test]
fn only_the_sign_of_an_integer_can_fail() {
    let can_fail = |call: &str, kind: Kind| {
        let builder = Model::builder(format!("{call} > #ROW.N")).input("x", kind);
        let model = builder.column("N", Kind::Int).rows([[Value::Int(1)]]).build().unwrap();
        model.ruleset().is_some_and(|it| it.program.can_fail(it.condition))
    };
    for call in ["T(Math).abs(#x)", "#NUMERIC.abs(#x)", "#NUMERIC.negate(#x)"] {
        let kinds = [Kind::Int, Kind::Long, Kind::Double, Kind::Decimal];
        assert_eq!(kinds.map(|kind| can_fail(call, kind)), [true, true, false, false], "{call}");
    }
    assert!(!can_fail("#x.longValue", Kind::Int) && can_fail("#x.intValue", Kind::Long));
}

#[test]
fn the_sign_of_a_double() {
    let condition = "T(Math).abs(#x).compareTo(#ROW.Abs) == 0 \
                     and #NUMERIC.negate(#x).compareTo(#ROW.Negated) == 0";
    let numbers = [0.0, -0.0, 2.5, -2.5, f64::NEG_INFINITY, f64::NAN];
    let builder = Model::builder(condition).input("x", Kind::Double);
    let builder = builder.column("Abs", Kind::Double).column("Negated", Kind::Double);
    let model = builder.rows(numbers.map(|x| [x.abs(), -x].map(Value::Double))).build().unwrap();
    let (matcher, mut scratch) = (model.compile().unwrap(), Scratch::default());
    let found = numbers.map(|x| matcher.find(&[x.into()], &mut scratch).unwrap().to_vec());
    assert_eq!(found, [1, 2, 3, 4, 5, 6].map(|row| vec![row]));
}

#[test]
fn floats_in_a_column() {
    let builder = Model::builder("#x * #ROW.N > 0 and #ROW.N.floatValue >= #x.floatValue");
    let builder = builder.input("x", Kind::Double).column("N", Kind::Int);
    let model = builder.rows((0..40).map(|n| [Value::Int(n)])).build().unwrap();
    for engine in [Engine::Scan, Engine::Compiled] {
        let (matcher, mut scratch) = (model.compile_with(engine).unwrap(), Scratch::default());
        assert_eq!(matcher.find(&[37.5.into()], &mut scratch).unwrap(), [39, 40]);
    }
}

#[test]
fn a_float_that_is_no_number() {
    let equal_to_itself = "#x.floatValue == (#ROW.N?.floatValue ?: #x.floatValue)";
    let in_a_list = "{#ROW.N?.floatValue, #x.floatValue}.contains(#x.floatValue)";
    for (condition, rows) in [(equal_to_itself, 0), (in_a_list, 2)] {
        let builder = Model::builder(condition).input("x", Kind::Double).column("N", Kind::Int);
        let matcher = builder.rows([[Value::Null], [1.into()]]).build().unwrap().compile().unwrap();
        let found = matcher.find(&[f64::NAN.into()], &mut Scratch::default()).unwrap().len();
        assert_eq!(found, rows, "{condition}");
    }
}

#[test]
fn helpers_and_conversions() {
    let variables = r#"{
        "none": {"type": "int", "value": null}, "two": {"type": "int", "value": 2},
        "long": {"type": "string", "value": "0.10000000000000000001"},
        "n": {"type": "string", "value": "250"},
        "rows": {"type": "list<{k: double}>", "value": [{"k": 1}, {"k": null}, {"k": -1}]}
    }"#;
    let cases = [
        ("{#NUMERIC.sum(#none, #two), #NUMERIC.plus(#two, #none)}", "[2, 2]"),
        ("{#NUMERIC.sum(#none, #none), #NUMERIC.sum(#two, #two)}", "[null, 4]"),
        ("#NUMERIC.largeSum(#two, null) * 2147483647", "4294967294"),
        ("#NUMERIC.plus(#two, #none?.doubleValue) / 4", "0.5"),
        ("{#CONV.toNumber('250') / 100, #CONV.toNumber('3000000001') / 2}", "[2, 1500000000]"),
        ("#NUMERIC.toNumber('0.1') * 3", "0.30000000000000004"),
        ("#NUMERIC.toNumber(#long) == 0.1 and 250 == #NUMERIC.toNumber(#n)", "true"),
        ("#two between {1, #NUMERIC.toNumber(#n)}", "true"),
        ("#NUMERIC.toNumber(#n).doubleValue / 100", "2.5"),
        ("'' + #NUMERIC.toNumber(#n)", "can only be compared"),
        ("#NUMERIC.toNumber(#n) / 100 > 2", "can only be compared"),
        ("#n.toBigDecimal.toString", r#""250.000000000000000000""#),
        ("{#two, 7}.![#this.toBigDecimal.scale]", "[18, 18]"),
        ("{#long, '1e30'}.![#this.toBigDecimalOrNull.scale]", "[20, 7]"),
        ("#n.toBigDecimal * #n.toBigDecimal * #n.toBigDecimal == 15625000", "true"),
        ("#COLLECTION.sortedAscBy(#rows, 'k').![k]", "[null, -1.0, 1.0]"),
        ("#COLLECTION.concat({1}, {#two, 3L}, {}, {#none})", "[1, 2, 3, null]"),
        ("{#COLLECTION.concat({#two}), #COLLECTION.concat()}", "[[2], []]"),
        ("#COLLECTION.concat({1}, {2}, 3)", "cannot take"),
        ("#COLLECTION.merge({a: 1}, {b: 2}, {a: #n})", r#"{"a": "250", "b": 2}"#),
        ("{#COLLECTION.merge({a: 1}).size, #COLLECTION.merge().size}", "[1, 0]"),
        ("{a: #DATE.MAY, b: #DATE.JUNE}.?[key == 'a' and #two > 1]", r#"{"a": "MAY"}"#),
        ("{a: #two, b: 5}.^[value > 9]", "null"),
        ("{a: #two, b: #n}.?[true]", "their types differ"),
    ];
    for (expr, wanted) in cases {
        let vars = serde_json::from_str(variables).unwrap();
        let outcome = Case { expr: expr.into(), vars, ..Case::default() }.outcome();
        match (outcome, wanted.parse::<serde_json::Value>()) {
            (Ok((value, _)), Ok(wanted)) => assert_eq!(value, wanted, "{expr}"),
            (Err(why), Err(_)) => assert!(why.contains(wanted), "{expr}: {why}"),
            (outcome, _) => panic!("{expr} is {outcome:?}"),
        }
    }
}

#[test]
fn only_a_lenient_formatter_ignores_case() {
    let pattern = "EEE d MMM yyyy ''at'' h a XXX VV";
    let read = |formatter: &str| {
        let text = "TUE 5 mar 2024 AT 3 pm z europe/warsaw";
        let formatter = format!("#DATE_FORMAT.{formatter}('{pattern}')");
        let expr = format!("#DATE_FORMAT.parseZonedDateTime('{text}', {formatter})");
        Case { expr, ..Case::default() }.outcome().map(|(value, _)| value)
    };
    assert_eq!(read("lenientFormatter").unwrap(), "2024-03-05T16:00+01:00[Europe/Warsaw]");
    assert!(read("formatter").is_err());
}

//! Flows: what leaves them, and what is said of those that are wrong.

use fastrand::Rng;
use rowmatch::{Fallbacks, Model, Record, Scratch, Value};

use crate::ENGINES;

/// Models are read as if they were beside the table of the offers example.
fn parse(text: &str) -> Result<Model, String> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/offers/flow.toml");
    Model::parse(text, path).map_err(|report| report.to_string())
}

fn valid(text: &str) -> Model {
    parse(text).unwrap_or_else(|report| panic!("{report}"))
}

/// What leaves the flow for each event, on which the engines agree.
fn outcomes(flow: &Model, events: &[&[Value<'_>]]) -> Vec<String> {
    let mut scratch = Scratch::default();
    let outcomes = ENGINES.map(|engine| {
        let matcher = flow.compile_with(engine).unwrap();
        let shown = |record: Record<'_>| {
            let output = record.output().unwrap();
            let values = Vec::from_iter(output.columns.iter().map(|&at| record.value(at)));
            format!("{} {}", output.name, Value::Record(&values))
        };
        let outcome = |event: &&[Value<'_>]| match matcher.decide(*event, &mut scratch) {
            Ok(decision) => Vec::from_iter(decision.records().map(shown)).join("; "),
            Err(error) => error.to_string(),
        };
        events.iter().map(outcome).collect::<Vec<_>>()
    });
    assert_eq!(scratch.fallbacks(), Fallbacks::default());
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{outcomes:?}");
    outcomes[0].clone()
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    let report = parse(text).unwrap_err();
    for phrase in phrases {
        assert!(report.contains(phrase), "no `{phrase}` in:\n{report}");
    }
}

#[test]
fn branches_are_followed_to_their_ends_in_order() {
    let flow = valid(
        r#"
        input = { q = "int" }
        steps.all = { type = "union", from = ["label", "copy.second"] }
        steps.copy = { type = "split", from = "input", ports = ["first", "second"] }
        steps.size = { type = "filter", from = "copy.1", predicates = "q > 9", non_matching = true, ports = ["big", "small"] }
        steps.label = { type = "map", from = "size.big", add.label = "'lot of ' + string(100 % (q - 11))" }
        outputs = { All = "all", Small = "size.small", Again = "label" }
    "#,
    );
    assert_eq!(flow.outputs()[0].to_string(), "All: {q: int, label: string?}");
    assert_eq!(
        outcomes(&flow, &[&[20.into()], &[11.into()], &[1.into()], &[Value::Null]]),
        [
            "All {20, 'lot of 1'}; Again {20, 'lot of 1'}; All {20, null}",
            "step `label`: `100 % (q - 11)`: division by zero",
            "Small {1}; All {1, null}",
            "field `q` is required, but is null",
        ]
    );
}

#[test]
fn a_map_edits_fields_at_any_depth() {
    let flow = valid(
        r#"
        input = { a = "int", b = "int", at = "{x: int, y: int}?", gone = "{x: int, y: int}?" }
        schemas.Point = { x = "long", y = "long" }
        outputs.Out = "edit"
        [steps.edit]
        type = "map"
        drop = ["b", "gone.y"]
        let = { sum = "a + b", twice = "sum * 2" }
        replace = { a = "twice", at.x = "a" }
        add = { new.point = "Point(sum, 0)", "old_*" = "at.*" }
    "#,
    );
    assert_eq!(
        flow.outputs()[0].to_string(),
        "Out: {a: int, at: {x: int, y: int?}, gone: {x: int?}?, new: {point: {x: long, y: long}}, old_x: int?, old_y: int?}"
    );
    let point = Value::Record(&[Value::Int(5), Value::Int(6)]);
    let events: [&[Value<'_>]; 2] =
        [&[1.into(), 2.into(), point, point], &[1.into(), 2.into(), Value::Null, Value::Null]];
    assert_eq!(
        outcomes(&flow, &events),
        ["Out {6, {1, 6}, {5}, {{3, 0}}, 5, 6}", "Out {6, {1, null}, null, {{3, 0}}, null, null}",]
    );
}

#[test]
fn tables_chain_through_their_results() {
    let flow = valid(
        r##"
        input = { age = "int" }
        outputs = { Pairs = "pairs", None = "offer.unmatched" }
        [steps.offer]
        type = "match"
        table = "offers.csv"
        columns = { MinAge = "int", RecommendedPlan = "string" }
        when = "#age >= #ROW.MinAge"
        hit = "first"
        [steps.alike]
        type = "match"
        table = "offers.csv"
        columns = { MinAge = "int" }
        when = "#ROW.MinAge == #offer.MinAge"
        into = "other"
        [steps.pairs]
        type = "map"
        keep = []
        add.same = "offer.MinAge == other.MinAge"
    "##,
    );
    let found = outcomes(&flow, &[&[99.into()], &[(-1).into()]]);
    assert!(found[0].split("; ").all(|emitted| emitted == "Pairs {true}"), "{found:?}");
    assert_eq!(found[1], "None {-1}");
}

#[test]
fn a_declared_schema_orders_widens_and_requires() {
    let text = r#"
        input = { a = "int?", b = "string" }
        schemas.Out = { b = "string", a = "long" }
        outputs.Out = { from = "input", schema = "Out" }
    "#;
    let found = outcomes(&valid(text), &[&[1.into(), "x".into()], &[Value::Null, "x".into()]]);
    assert_eq!(found[0], "Out {'x', 1}");
    assert!(found[1].starts_with("step `Out`: ") && found[1].contains("null"), "{found:?}");
    assert_says(
        &text.replace("long", "bool"),
        &["output `Out`: the schema has `a` as bool, but an int arrives"],
    );
    assert_says(
        &text.replace(", a = \"long\"", ""),
        &["the field `a` arrives, but the schema lacks it"],
    );
}

#[test]
fn the_clock_is_read_once_for_all_steps() {
    let flow = valid(
        r#"
        input = {}
        steps.first = { type = "map", add.at = "now()" }
        steps.second = { type = "filter", predicates = "at == now()" }
        steps.third = { type = "map", keep = [] }
        outputs.Out = "third"
    "#,
    );
    assert_eq!(outcomes(&flow, &[&[]]), ["Out {}"]);
}

#[test]
fn an_error_names_its_step_and_leaves_later_ones_unchecked() {
    let text = r#"
        input = { symbol = "string", volume = "int" }
        steps.size = { type = "filter", predicates = ["quantity >= 10000"] }
        steps.after = { type = "map", add.x = "nonsense" }
        steps.twice = { type = "map", from = "input", add.symbol = "upper(symbol, 1)", add.volume = "1" }
        steps.lost = { type = "map", from = "inpot" }
        outputs = { Out = "after" }
    "#;
    assert_says(
        text,
        &[
            "step `size`: there is no field `quantity`",
            "step `after`: unchecked, until `size` before it is right",
            "output `Out`: unchecked",
            "step `twice`: `upper` takes 1 argument, but has 2",
            "step `twice`: there is already a field `volume`",
            "did you mean `input`?",
        ],
    );
    assert!(!parse(text).unwrap_err().contains("no field `nonsense`"));
}

#[test]
fn cycles_clashes_and_vague_ports_are_errors() {
    let text = r#"
        input = { q = "int" }
        steps.merge = { type = "union", from = ["input", "less"] }
        steps.less = { type = "map", replace.q = "q - 1" }
        steps.text = { type = "map", from = "input", replace.q = "string(q)" }
        steps.clash = { type = "union", from = ["input", "text"] }
        steps.more = { type = "map", from = "input", add.r = "q" }
        steps.strict = { type = "union", from = ["input", "more"], strict = true }
        steps.two = { type = "filter", from = "input", predicates = ["q > 1", "q > 0"] }
        outputs = { Out = "less", Two = "two" }
    "#;
    assert_says(
        text,
        &[
            "these steps form a cycle: merge -> less -> merge",
            "the field `q` is int in one stream and string in another",
            "a strict union needs the fields (q), but this has (q, r)",
            "name one of `two.1`, `two.2`",
        ],
    );
}

#[test]
fn a_flow_is_drawn_as_mermaid() {
    let flow = valid(
        r#"
        input = { q = "int" }
        steps.size = { type = "filter", predicates = "q > 9", non_matching = true, ports = ["big", "small"] }
        steps.all = { type = "union", from = ["size.big", "size.small"] }
        outputs.all = "all"
    "#,
    );
    let lines: Vec<String> =
        flow.mermaid().unwrap().lines().map(|line| line.trim().to_owned()).collect();
    assert_eq!(
        lines,
        [
            "flowchart LR",
            r#"in0(["input"])"#,
            r#"n0{{"size<br>filter"}}"#,
            r#"n1["all<br>union"]"#,
            r#"n2(["all"])"#,
            "in0 --> n0",
            r#"n0 -->|"big"| n1"#,
            r#"n0 -->|"small"| n1"#,
            "n1 --> n2",
        ]
    );
}

#[test]
fn an_event_cannot_multiply_without_end() {
    let mut text =
        "input = { q = 'int' }\noutputs.Out = 's40'\nsteps.s0 = { type = 'map', add.r = 'q' }\n"
            .to_owned();
    for n in 1..=40 {
        text += &format!("steps.s{n} = {{ type = 'union', from = ['s{0}', 's{0}'] }}\n", n - 1);
    }
    let matcher = valid(&text).compile().unwrap();
    let error = matcher.decide(&[1.into()], &mut Scratch::default()).unwrap_err();
    assert!(error.to_string().contains("the event's copies"), "{error}");
}

/// Random graphs over one field, held to the values that each stream should carry.
#[test]
fn random_flows_carry_what_their_steps_say() {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let events: Vec<Option<i32>> =
            (0..9).map(|_| Some(rng.i32(0..9)).filter(|&q| q > 0)).collect();
        let mut streams =
            vec![("input".to_owned(), events.iter().map(|&q| vec![q]).collect::<Vec<_>>())];
        let mut text = "input = { q = 'int?' }\n".to_owned();
        for step in 0..rng.usize(1..9) {
            let [(from, carried), (other, others)] =
                [(); 2].map(|()| rng.choice(&streams).unwrap().clone());
            let each = |change: &dyn Fn(Option<i32>) -> Option<Option<i32>>| {
                carried
                    .iter()
                    .map(|copies| copies.iter().filter_map(|&q| change(q)).collect())
                    .collect()
            };
            let n = rng.i32(1..9);
            let keys = match rng.u8(0..3) {
                0 => {
                    streams.push((format!("s{step}.1"), each(&|q| (q > Some(n)).then_some(q))));
                    streams.push((format!("s{step}.2"), each(&|q| (q <= Some(n)).then_some(q))));
                    format!(
                        "type = 'filter', from = '{from}', predicates = 'q > {n}', non_matching = true"
                    )
                }
                1 => {
                    streams.push((format!("s{step}"), each(&|q| Some(q.map(|q| (q + n) % 9)))));
                    format!("type = 'map', from = '{from}', replace.q = '(q + {n}) % 9'")
                }
                _ => {
                    let both = carried.iter().zip(&others).map(|(a, b)| [&a[..], b].concat());
                    streams.push((format!("s{step}"), both.collect()));
                    format!("type = 'union', from = ['{from}', '{other}']")
                }
            };
            text += &format!("steps.s{step} = {{ {keys} }}\n");
        }
        text.extend(
            streams.iter().enumerate().map(|(at, (name, _))| format!("outputs.o{at} = '{name}'\n")),
        );
        let flow = valid(&text);
        let values: Vec<[Value<'_>; 1]> = events.iter().map(|&q| [q.into()]).collect();
        let found = outcomes(&flow, &values.iter().map(|event| &event[..]).collect::<Vec<_>>());
        for (event, found) in found.iter().enumerate() {
            let expected = streams.iter().enumerate().flat_map(|(at, (_, carried))| {
                carried[event].iter().map(move |&q| format!("o{at} {{{}}}", Value::from(q)))
            });
            let (mut expected, mut found): (Vec<_>, Vec<_>) =
                (expected.collect(), found.split("; ").collect());
            expected.sort();
            found.sort_unstable();
            assert_eq!(found, expected, "{text}");
        }
    }
}

//! Whole graphs, one event at a time and in batches.

use std::cell::RefCell;
use std::collections::BTreeSet;

use rowmatch::analyze::FindingKind;
use rowmatch::{Batch, Decision, Engine, ErrorKind, EventError, Fallbacks, Model, Scratch, Value};

use crate::{agree, decisions, each_seed, graphs};

type Outcome = Result<Vec<String>, EventError>;

fn outcome(decided: Result<Decision<'_>, EventError>) -> Outcome {
    let shown = |record: rowmatch::Record<'_>| {
        assert!(record.fields().iter().zip(record.values()).all(|(field, it)| field.ty.admits(it)));
        let (values, rows) = (Vec::from_iter(record.values()), Vec::from_iter(record.table_rows()));
        format!("{:?} {values:?} {rows:?}", record.id())
    };
    let with_trail = |decision: Decision<'_>, text| format!("{text} {:?}", decision.trail());
    decided.map(|decision| match decision.records().len() {
        0 => Vec::from_iter(decision.trail().map(|trail| trail.to_json())),
        _ => decision.records().map(|record| with_trail(decision, shown(record))).collect(),
    })
}

/// The interpreter's outcomes, once the other engines have given the same without its help.
fn agreed(model: &Model, engines: &[Engine], events: &[Vec<Value>], about: &str) -> Vec<Outcome> {
    agreed_as_it_is(&model.clone().with_trail(), &engines[..1], &events[..events.len() / 2], about);
    agreed_as_it_is(model, engines, events, about)
}

fn agreed_as_it_is(
    model: &Model,
    engines: &[Engine],
    events: &[Vec<Value>],
    about: &str,
) -> Vec<Outcome> {
    let (reference, scratch) =
        (model.compile_with(Engine::Interpreter).unwrap(), &mut Scratch::default());
    let expected = Vec::from_iter(events.iter().map(|it| outcome(reference.decide(it, scratch))));
    let batch: Batch<'_> = agree::batch(model.input(), events);
    for &engine in engines {
        let (matcher, scratch) = (model.compile_with(engine).unwrap(), &mut Scratch::default());
        let mut seen = 0;
        matcher.decide_batch(&batch, scratch, |at, decided| {
            assert_eq!(
                (at, outcome(decided)),
                (seen, expected[at].clone()),
                "{engine:?} in a batch: {about}"
            );
            seen += 1;
        });
        assert_eq!(seen, events.len());
        for (event, expected) in events.iter().zip(&expected) {
            assert_eq!(
                outcome(matcher.decide(event, scratch)),
                *expected,
                "{engine:?} on {event:?}: {about}"
            );
        }
        assert_eq!(scratch.fallbacks(), Fallbacks::default(), "{engine:?}: {about}");
    }
    expected
}

#[test]
fn generated_flows() {
    let met = RefCell::new(BTreeSet::new());
    each_seed(200, |rng| {
        let (model, about) = graphs::flow(rng);
        let events = Vec::from_iter((0..70).map(|_| graphs::event(rng)));
        let engines = [Engine::Compiled, Engine::Random(rng.u64(..))];
        met.borrow_mut().extend(agreed(&model, &engines, &events, &about).iter().map(
            |it| match it {
                Ok(results) => ["no result", "one result", "several results"][results.len().min(2)],
                Err(error) => error.kind().name(),
            },
        ));
    });
    let all =
        ["conflict", "failed", "input", "no result", "one result", "several results", "unmatched"];
    assert!(std::env::var("ROWMATCH_CASES").is_ok() || met.take().into_iter().eq(all));
}

#[test]
fn generated_decisions() {
    let met = RefCell::new(BTreeSet::new());
    each_seed(60, |rng| {
        let (model, about) = decisions::decision(rng);
        let events = Vec::from_iter((0..70).map(|_| decisions::event(rng)));
        let engines = [Engine::Compiled, Engine::Random(rng.u64(..))];
        for outcome in agreed(&model, &engines, &events, &about) {
            met.borrow_mut().insert(match outcome {
                Ok(results) => {
                    assert_eq!(results.len(), 1, "{about}");
                    "answer"
                }
                Err(error) => {
                    let is_needless = |step| decisions::NEVER_NEEDED.contains(&step);
                    assert!(!error.step().is_some_and(is_needless), "{error}: {about}");
                    error.kind().name()
                }
            });
        }
    });
    if std::env::var("ROWMATCH_CASES").is_err() {
        assert_eq!(Vec::from_iter(met.take()), ["answer", "conflict", "failed", "unmatched"]);
    }
}

/// No event may reach a row that analysis rules out, or miss a table that it finds no fault in.
fn bear_out_analysis(model: Model, events: &[Vec<Value>], about: &str) {
    let analysis = model.analyze();
    let (matcher, mut scratch) =
        (model.with_trail().compile_with(Engine::Interpreter).unwrap(), Scratch::default());
    let of = |table: &str, kind| {
        let own = analysis.findings.iter().filter(|it| it.part.as_ref().unwrap().name == table);
        Vec::from_iter(own.filter(|it| it.kind == kind))
    };
    for event in events {
        let is_foreseen = match matcher.decide(&event[..], &mut scratch) {
            Ok(decision) => decision.trail().unwrap().tables().all(|(table, rows)| {
                let (rows, ruled_out) = (Vec::from_iter(rows), of(table, FindingKind::Unreachable));
                ruled_out
                    .iter()
                    .all(|it| !it.rows.is_empty() && rows.iter().all(|row| !it.rows.contains(row)))
            }),
            Err(error) if error.kind() == ErrorKind::Unmatched => {
                [FindingKind::Gap, FindingKind::Unknown]
                    .into_iter()
                    .any(|kind| !of(error.table().unwrap(), kind).is_empty())
            }
            Err(_) => true,
        };
        assert!(is_foreseen, "{event:?}\n{about}\n{analysis}");
    }
}

#[test]
fn generated_models_bear_out_their_analysis() {
    each_seed(4, |rng| {
        let (model, about) = graphs::flow(rng);
        bear_out_analysis(model, &Vec::from_iter((0..70).map(|_| graphs::event(rng))), &about);
        let (model, about) = decisions::decision(rng);
        bear_out_analysis(model, &Vec::from_iter((0..70).map(|_| decisions::event(rng))), &about);
    });
}

fn of_steps(count: usize, step: impl Fn(usize) -> String) -> Model {
    let steps = String::from_iter((1..=count).map(|at| format!("[steps.s{at}]\n{}\n", step(at))));
    let text =
        format!("input.n0 = 'int'\noutputs.Out = 's{count}'\nsteps.s0.type = 'map'\n{steps}");
    let mut bundle = rowmatch::Bundle::new("flow.toml", text);
    bundle.insert("t.csv", "K\n1\n1\n2\n");
    bundle.load().unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn the_longest_chain_of_maps_is_one_function() {
    let model = of_steps(999, |at| format!("type = 'map'\nadd.n{at} = 'n{} + 1'", at - 1));
    let events = [vec![1.into()], vec![(i32::MAX - 500).into()]];
    let outcomes = agreed(&model, &[Engine::Compiled], &events, "");
    assert!(outcomes[0].as_ref().unwrap()[0].contains("Int(1000)"));
    assert_eq!(outcomes[1].as_ref().unwrap_err().step(), Some("s501"));
}

#[test]
fn the_code_does_not_grow_with_the_paths() {
    let model = of_steps(120, |at| match at % 2 {
        1 => format!("type = 'filter'\npredicates = 'n0 % {at} == 0'\nnon_matching = true"),
        _ => format!("type = 'union'\nfrom = ['s{0}.1', 's{0}.2']", at - 1),
    });
    let outcomes = agreed(&model, &[Engine::Compiled], &[vec![45.into()]], "");
    assert_eq!(outcomes[0].as_ref().unwrap().len(), 1);
}

#[test]
fn results_may_outgrow_their_first_room() {
    let table = "type = 'match'\ntable = 't.csv'\ncolumns.K = 'int'\nwhen = '#n0 == #ROW.K'";
    let events = [2, 1, 3, 2].map(|n| vec![n.into()]);
    let outcomes = agreed(&of_steps(10, |_| table.into()), &[Engine::Compiled], &events, "");
    let counts = outcomes.iter().map(|it| it.as_ref().map(Vec::len).ok());
    assert!(counts.eq([Some(1), Some(1024), None, Some(1)]));
}

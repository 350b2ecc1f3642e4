//! Random tables under every hit policy: each engine, alone and in batches, against the
//! interpreter, and the interpreter against a direct reading of the cells.

use fastrand::Rng;
use rowmatch::{Batch, Decision, Engine, ErrorKind, EventError, Model, Scratch, Value};

use super::table;

const POLICIES: [&str; 8] = ["all", "first", "unique", "any", "sum", "min", "max", "count"];
const WORDS: [&str; 6] = ["ant", "bee", "cat", "dog", "eel", "fox"];
/// Each is a number below six, or null. The second is written as one of the words.
type Event = [Option<i32>; 3];

/// A cell's text, and its outcome in three-valued logic.
struct Test(String, Box<dyn Fn(Event) -> Option<bool>>);

fn test(rng: &mut Rng, column: usize, depth: u32) -> Test {
    let show = |n: i32| if column == 1 { WORDS[n as usize].into() } else { n.to_string() };
    let (a, b) = (rng.i32(0..6), rng.i32(0..6));
    let of_value = |text, passes: Box<dyn Fn(i32) -> bool>| {
        Test(text, Box::new(move |event| event[column].map(&passes)))
    };
    match rng.u32(0..if depth == 0 { 9 } else { 13 }) {
        0 => of_value(show(a), Box::new(move |x| x == a)),
        1 => of_value(format!("(!= {})", show(a)), Box::new(move |x| x != a)),
        2 => of_value(format!("< {}", show(a)), Box::new(move |x| x < a)),
        3 => of_value(format!(">= {}", show(a)), Box::new(move |x| x >= a)),
        4 => of_value(format!("[{}..{})", show(a), show(b)), Box::new(move |x| a <= x && x < b)),
        5 => of_value(format!("({}..{}]", show(a), show(b)), Box::new(move |x| a < x && x <= b)),
        6 => of_value(format!("({}, {})", show(a), show(b)), Box::new(move |x| x == a || x == b)),
        7 if column == 0 => {
            Test("<= c + 1".into(), Box::new(|event| Some(event[0]? <= event[2]? + 1)))
        }
        7 | 8 => Test("null".into(), Box::new(move |event| Some(event[column].is_none()))),
        9 | 10 => {
            let Test(text, outcome) = test(rng, column, depth - 1);
            Test(
                format!("not({text})"),
                Box::new(move |event| outcome(event).map(|passes| !passes)),
            )
        }
        choice => {
            let (Test(left, first), Test(right, second)) =
                (test(rng, column, depth - 1), test(rng, column, depth - 1));
            let (joint, deciding) = if choice == 11 { ("&&", false) } else { ("||", true) };
            let outcome = move |event| match [first(event), second(event)] {
                outcomes if outcomes.contains(&Some(deciding)) => Some(deciding),
                [first, second] => first.and(second),
            };
            Test(format!("({left} {joint} {right})"), Box::new(outcome))
        }
    }
}

struct Rule {
    id: i64,
    priority: u8,
    enabled: bool,
    tests: Vec<Test>,
    action: Option<i32>,
}

#[derive(Clone, Copy, Debug)]
struct Settings {
    policy: &'static str,
    descending: bool,
    has_default: bool,
    /// The action is its cell's number plus the field `c`.
    computed: bool,
    ranked: bool,
}

/// The ids and the actions, or the ids of a conflict.
type Outcome = Result<(Vec<i64>, Vec<Option<i32>>), Vec<i64>>;

fn expected(rules: &[Rule], settings: Settings, event: Event) -> Outcome {
    let fires =
        |rule: &&Rule| rule.enabled && rule.tests.iter().all(|test| test.1(event) == Some(true));
    let mut fired: Vec<&Rule> = rules.iter().filter(fires).collect();
    fired.sort_by_key(|rule| {
        let rank = rule.action.map_or(9, |action| 2 - action);
        (settings.ranked.then_some(rank), rule.priority, settings.descending.then_some(-rule.id))
    });
    let ids: Vec<i64> = fired.iter().map(|rule| rule.id).collect();
    let action = |rule: &&Rule| Some(rule.action? + if settings.computed { event[2]? } else { 0 });
    let actions: Vec<Option<i32>> = fired.iter().map(action).collect();
    let present = actions.iter().flatten().copied();
    let total = match settings.policy {
        _ if ids.is_empty() && settings.has_default => Some(-1),
        "unique" if ids.len() > 1 => return Err(ids),
        "any" if actions.iter().any(|action| *action != actions[0]) => return Err(ids),
        "first" | "any" if ids.len() > 1 => return Ok((vec![ids[0]], vec![actions[0]])),
        "sum" => present.reduce(|a, b| a + b),
        "min" => present.min(),
        "max" => present.max(),
        "count" => Some(ids.len() as i32),
        _ => return Ok((ids, actions)),
    };
    Ok((ids, vec![total]))
}

fn outcome(decision: Result<Decision<'_>, EventError>) -> Outcome {
    let number = |value| match value {
        Value::Int(number) => Some(number),
        other => other.is_null().then_some(None).unwrap(),
    };
    match decision {
        Ok(decision) => Ok((
            decision.ids().collect(),
            decision.records().map(|at| number(at.value(0))).collect(),
        )),
        Err(error) if error.kind() == ErrorKind::Conflict => Err(error.rows().to_vec()),
        Err(other) => panic!("{other}"),
    }
}

fn rules(rng: &mut Rng) -> Vec<Rule> {
    let mut ids: Vec<i64> = (1..=*rng.choice(&[1, 3, 6, 40]).unwrap()).map(|n| n * 3).collect();
    rng.shuffle(&mut ids);
    let rules = ids.into_iter().map(|id| {
        let tests = (0..3).map(|column| match rng.u32(0..3) {
            0 => Test("*".into(), Box::new(|_| Some(true))),
            depth => test(rng, column, 2 * (depth - 1)),
        });
        let tests = tests.collect();
        let action = Some(rng.i32(0..4)).filter(|&action| action < 3);
        Rule { id, priority: rng.u8(4..7), enabled: rng.u32(0..9) > 0, tests, action }
    });
    rules.collect()
}

fn load(rules: &[Rule], settings: Settings) -> (Model, String) {
    let Settings { policy, descending, has_default, computed, ranked } = settings;
    let mut csv = "id,priority,enabled,a,b,c,n\n".to_owned();
    for Rule { id, priority, enabled, tests, action } in rules {
        let cells: String = tests.iter().map(|test| format!("\"{}\",", test.0)).collect();
        let action = action.map(|n| if computed { format!("c + {n}") } else { n.to_string() });
        csv += &format!("{id},{priority},{enabled},{cells}{}\n", action.unwrap_or_default());
    }
    let keys = format!(
        "conditions = ['a', 'b', 'c']\nhit = '{policy}'\nties = '{}'\n{}\n\
         actions.n = {{ type = 'int?', expressions = {computed}{} }}",
        if descending { "descending-id" } else { "table-order" },
        if has_default { "default.n = -1" } else { "" },
        if ranked { ", rank = [2, 1, 0]" } else { "" },
    );
    let folder = table("a = 'int?'\nb = 'string?'\nc = 'int?'", &keys, &csv);
    (Model::load(folder.path("model.toml")).unwrap_or_else(|error| panic!("{error}\n{csv}")), csv)
}

#[test]
fn every_policy_on_every_engine() {
    let choices = || (0..6).map(Some).chain([None]);
    let events =
        choices().flat_map(|a| choices().flat_map(move |b| choices().map(move |c| [a, b, c])));
    let events: Vec<Event> = events.collect();
    let values =
        events.iter().map(|&[a, b, c]| [a.into(), b.map(|b| WORDS[b as usize]).into(), c.into()]);
    let values: Vec<[Value<'_>; 3]> = values.collect();
    let columns = [0, 1, 2].map(|at| values.iter().map(|event| event[at]).collect::<Vec<_>>());
    let batch =
        Batch::new(events.len(), columns.iter().map(|column| column[..].into()).collect()).unwrap();
    let mut scratch = Scratch::default();
    for seed in 0..64 {
        let rng = &mut Rng::with_seed(seed);
        let (policy, computed) = (POLICIES[seed as usize % POLICIES.len()], rng.bool());
        let (has_default, ranked) = (policy != "count" && rng.bool(), !computed && rng.bool());
        let settings = Settings { policy, descending: rng.bool(), has_default, computed, ranked };
        let rules = rules(rng);
        let (model, csv) = load(&rules, settings);
        for engine in [Engine::Interpreter, Engine::Scan, Engine::Compiled, Engine::Random(seed)] {
            let matcher = model.compile_with(engine).unwrap();
            let mut batched = Vec::new();
            matcher
                .decide_batch(&batch, &mut scratch, |_, decision| batched.push(outcome(decision)));
            assert_eq!(batched.len(), events.len());
            for ((&event, values), batched) in events.iter().zip(&values).zip(batched) {
                let (wanted, alone) = (
                    expected(&rules, settings, event),
                    outcome(matcher.decide(values, &mut scratch)),
                );
                assert_eq!(
                    [&alone, &batched],
                    [&wanted; 2],
                    "{engine:?} {settings:?} {event:?}\n{csv}"
                );
            }
        }
    }
}

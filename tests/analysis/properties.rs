//! Holds `analyze` and `diff` to brute force: nothing missed, nothing invented, true examples.
//!
//! `ROWMATCH_CASES` sets how many models are tried.

use fastrand::Rng;
use rowmatch::analyze::{Analysis, Finding, FindingKind as Kind};
use rowmatch::{Engine, ErrorKind, Matcher, Scratch};
use serde_json::Value;

use crate::cells::is_inside;
use crate::generate::{Draft, Form};
use crate::support::{example, load};

/// Tries `property` on many seeds, and names every one for which it fails.
fn for_seeds(property: fn(u64)) {
    let cases = std::env::var("ROWMATCH_CASES").map_or(200, |cases| cases.parse().unwrap());
    let fails = |&seed: &u64| std::panic::catch_unwind(|| property(seed)).is_err();
    assert_eq!((0..cases).filter(fails).take(20).collect::<Vec<_>>(), [0; 0]);
}

fn interpreter(draft: &Draft) -> Matcher {
    load(draft.bundle()).compile_with(Engine::Interpreter).unwrap()
}

/// A model, and each of its rows alone.
struct Oracle {
    whole: Matcher,
    /// By id, in the order in which they are tried.
    rows: Vec<(i64, Matcher)>,
}

/// What becomes of one event.
struct Fate {
    event: Value,
    /// The rows whose conditions it passes.
    passes: Vec<i64>,
    /// The rows that it gets, or `None` if it does not fit or a condition fails.
    gets: Option<Vec<i64>>,
    is_default: bool,
    fails_in_a_row: bool,
    /// Whether some row, by itself, fails it.
    fails_alone: bool,
}

impl Oracle {
    fn new(draft: &Draft) -> Oracle {
        let row = |at: usize| (at as i64 + 1, interpreter(&draft.alone(at)));
        Oracle { whole: interpreter(draft), rows: draft.order().into_iter().map(row).collect() }
    }

    fn fate(&self, event: &str) -> Fate {
        let scratch = &mut Scratch::default();
        let passes = self
            .rows
            .iter()
            .filter(|(_, row)| row.decide_json(event, scratch).is_ok_and(|it| it.is_match()));
        let passes: Vec<i64> = passes.map(|(id, _)| *id).collect();
        let decided = self.whole.decide_json(event, scratch);
        let is_default = decided.as_ref().is_ok_and(|decision| decision.is_default());
        let gets = match &decided {
            Ok(decision) => Some(decision.ids().collect()),
            Err(error) if error.kind() == ErrorKind::Conflict => Some(passes.clone()),
            Err(_) => None,
        };
        let fails_in_a_row =
            gets.is_none() && !matches!(&decided, Err(it) if it.kind() == ErrorKind::Input);
        let fails_alone = self.rows.iter().any(|(_, row)| {
            row.decide_json(event, scratch).is_err_and(|it| it.kind() != ErrorKind::Input)
        });
        Fate {
            fails_alone,
            event: serde_json::from_str(event).unwrap(),
            passes,
            gets,
            is_default,
            fails_in_a_row,
        }
    }
}

impl Fate {
    fn is_gap(&self) -> bool {
        self.gets.as_ref().is_some_and(Vec::is_empty) && !self.is_default
    }

    fn passes_all(&self, rows: &[i64]) -> bool {
        rows.iter().all(|row| self.passes.contains(row))
    }
}

fn of_kind(analysis: &Analysis, kind: Kind) -> impl Iterator<Item = &Finding> {
    analysis.findings.iter().filter(move |finding| finding.kind == kind)
}

/// Whether `finding` is true of all that is known.
fn holds(finding: &Finding, draft: &Draft, oracle: &Oracle, fates: &[Fate]) -> bool {
    let shown = finding.example.as_ref().map(|event| oracle.fate(event.get()));
    let answered = || fates.iter().filter(|fate| fate.gets.is_some());
    let inside = answered().filter(|fate| !finding.is_partial && is_inside(finding, &fate.event));
    let is_calculated = finding.region.iter().any(|cell| fates[0].event.get(&cell.field).is_none());
    let mut inside = inside.filter(|_| !is_calculated).chain(&shown);
    let rows = &finding.rows[..];
    let has_example =
        shown.as_ref().is_some_and(|it| it.gets.is_some() && is_inside(finding, &it.event));
    match finding.kind {
        Kind::Gap => has_example && inside.all(Fate::is_gap),
        Kind::Overlap => has_example && inside.all(|fate| fate.passes_all(rows)),
        Kind::Unreachable => answered().all(|fate| fate.gets.as_deref() != Some(rows)),
        Kind::Duplicate | Kind::Conflict => {
            let outs = rows.iter().map(|&id| draft.result(id as usize - 1));
            let is_same = draft.form == Form::Filter || outs.clone().min() == outs.max();
            let agree = |fate: &Fate| {
                fate.passes_all(rows) || !rows.iter().any(|it| fate.passes.contains(it))
            };
            // Under `first`, a later row might have failed the event had it been reached.
            (draft.policy == "count" || is_same == (finding.kind == Kind::Duplicate))
                && (draft.policy == "first" && draft.form != Form::Rules || answered().all(agree))
        }
        Kind::Constant if finding.message.contains("never") => {
            fates.iter().all(|it| !it.passes_all(rows))
        }
        Kind::Constant if finding.column.is_none() => answered()
            .all(|it| it.passes_all(rows) || draft.policy == "first" && draft.form == Form::Match),
        Kind::Invalid => shown.is_some_and(|fate| fate.fails_in_a_row),
        Kind::Unknown => draft.is_opaque,
        _ => true,
    }
}

/// The first thing that brute force sees and `analysis` does not.
fn missed(analysis: &Analysis, draft: &Draft, oracle: &Oracle, fates: &[Fate]) -> Option<String> {
    let has = |kind, test: &dyn Fn(&Finding) -> bool| of_kind(analysis, kind).any(test);
    let answered = || fates.iter().filter(|fate| fate.gets.is_some());
    let last = oracle.rows.last().map(|(id, _)| *id);
    let catch_all = last.filter(|id| answered().all(|fate| fate.passes.contains(id)));
    // Under `first`, a row that would fail an event may never get to see it.
    let may_hide_failures = draft.policy == "first" && fates.iter().any(|fate| fate.fails_alone);
    for fate in fates {
        let has_it = |kind, rows: &[i64]| {
            has(kind, &|it| (rows.is_empty() || it.rows == rows) && is_inside(it, &fate.event))
        };
        if fate.is_gap() && !has_it(Kind::Gap, &[]) {
            return Some(format!("the gap at {}", fate.event));
        }
        if fate.fails_in_a_row && !has_it(Kind::Invalid, &[]) {
            return Some(format!("the failure at {}", fate.event));
        }
        let is_tried = |id: &&i64| {
            fate.gets.is_some() && (draft.policy == "unique" || Some(**id) != catch_all)
        };
        let rows: Vec<i64> = fate.passes.iter().filter(is_tried).copied().collect();
        let mut pairs = rows
            .iter()
            .enumerate()
            .flat_map(|(at, &a)| rows[at + 1..].iter().map(move |&b| [a, b]));
        if let Some(pair) = pairs.find(|pair| !may_hide_failures && !has_it(Kind::Overlap, pair)) {
            return Some(format!("the overlap of {pair:?} at {}", fate.event));
        }
    }
    let can_fail = fates.iter().any(|fate| fate.fails_in_a_row) || may_hide_failures;
    for (at, &(id, _)) in oracle.rows.iter().enumerate() {
        let is_never_true = fates.iter().all(|fate| !fate.passes.contains(&id));
        let wins = answered().any(|fate| fate.gets == Some(vec![id]));
        let names = |kind| has(kind, &|it| it.rows == [id]);
        if is_never_true && !can_fail && !names(Kind::Constant) {
            return Some(format!("that {id} is never true"));
        }
        if draft.policy == "first" && !wins && !names(Kind::Unreachable) && !names(Kind::Constant) {
            return Some(format!("that {id} never wins"));
        }
        for &(other, _) in oracle.rows[..at].iter().filter(|_| !is_never_true && !can_fail) {
            let both = |it: &Finding| it.rows.contains(&id) && it.rows.contains(&other);
            let is_alike =
                fates.iter().all(|it| it.passes.contains(&id) == it.passes.contains(&other));
            if is_alike && !has(Kind::Duplicate, &both) && !has(Kind::Conflict, &both) {
                return Some(format!("that {other} and {id} are alike"));
            }
        }
    }
    None
}

#[test]
fn analysis_agrees_with_brute_force() {
    for_seeds(|seed| {
        let draft = Draft::new(&mut Rng::with_seed(seed));
        let (analysis, oracle) = (load(draft.bundle()).analyze(), Oracle::new(&draft));
        let fates: Vec<Fate> =
            draft.events().iter().map(|event| oracle.fate(&event.to_string())).collect();
        for finding in &analysis.findings {
            assert!(
                holds(finding, &draft, &oracle, &fates),
                "seed {seed} invents\n{finding}\n\n{draft}"
            );
        }
        let is_decided = of_kind(&analysis, Kind::Unknown).count() == 0;
        if let Some(fault) = missed(&analysis, &draft, &oracle, &fates).filter(|_| is_decided) {
            panic!("seed {seed} misses {fault}\n{analysis:#}\n{draft}");
        }
    });
}

fn fits(matcher: &Matcher, event: &str) -> bool {
    !matches!(matcher.decide_json(event, &mut Scratch::default()), Err(it) if it.kind() == ErrorKind::Input)
}

/// The values of the results, or `None` if the event fails.
fn results(matcher: &Matcher, event: &str) -> Option<Vec<Vec<String>>> {
    let scratch = &mut Scratch::default();
    let records = matcher.decide_json(event, scratch).ok()?.records();
    Some(records.map(|record| record.values().map(|it| it.to_string()).collect()).collect())
}

#[test]
fn changes_agree_with_brute_force() {
    for_seeds(|seed| {
        let rng = &mut Rng::with_seed(seed);
        let old = Draft::new(rng);
        let mut new = old.clone();
        (0..rng.u8(1..=2)).for_each(|_| new.edit(rng));
        let analysis = load(old.bundle()).diff(&load(new.bundle()));
        let [before, after] = [&old, &new].map(interpreter);
        let changes = |event: &str| results(&before, event) != results(&after, event);
        let context = || format!("with seed {seed}\n{analysis:#}\n{old}\n{new}");
        for finding in of_kind(&analysis, Kind::Changed) {
            let event = example(finding);
            assert!(changes(event), "{event} does not change {}", context());
            assert!(
                is_inside(finding, &serde_json::from_str(event).unwrap()),
                "{event} {}",
                context()
            );
        }
        assert!(
            old.is_opaque || of_kind(&analysis, Kind::Unknown).all(|it| it.region.is_empty()),
            "{}",
            context()
        );
        for event in old.events() {
            let mut around = analysis.findings.iter().filter(|finding| is_inside(finding, &event));
            if changes(&event.to_string()) {
                let is_named = around.any(|it| it.kind == Kind::Changed || old.is_opaque);
                assert!(is_named, "{event} is missed {}", context());
            } else if [&before, &after].iter().any(|it| fits(it, &event.to_string())) {
                let is_claimed =
                    around.any(|it| it.kind == Kind::Changed && !it.is_partial && !old.is_opaque);
                assert!(!is_claimed, "{event} is invented {}", context());
            }
        }
    });
}

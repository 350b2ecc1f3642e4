//! What `why`, `analyze` and `diff` say of generated flows is what those flows do.

use std::cell::Cell;

use fastrand::Rng;
use rowmatch::analyze::{FindingKind, Replay};
use rowmatch::{Engine, Scratch};

use crate::{each_seed, graphs};

#[test]
fn an_explanation_has_the_answer_or_the_failing_step() {
    each_seed(60, |rng| {
        let (model, about) = graphs::flow(rng);
        let (matcher, scratch) =
            (model.compile_with(Engine::Interpreter).unwrap(), &mut Scratch::default());
        for event in (0..5).map(|_| graphs::event(rng)) {
            let why = model.why(&event, None);
            match matcher.decide(&event, scratch) {
                Ok(decision) => assert_eq!(
                    serde_json::to_string(&why.results).unwrap(),
                    decision.to_json(),
                    "{about}"
                ),
                Err(error) => {
                    let failed = why.steps.last().filter(|step| step.error == why.error);
                    assert_eq!(failed.map(|step| &*step.name), error.step(), "{why}\n{about}");
                    assert_eq!(why.error, Some(error.to_string()));
                }
            }
        }
    });
}

#[test]
fn the_example_of_a_gap_matches_nothing_in_its_step() {
    each_seed(12, |rng| {
        let (model, about) = graphs::flow(rng);
        for gap in model.analyze().findings.iter().filter(|it| it.kind == FindingKind::Gap).take(5)
        {
            let why = model.why_json(gap.example.as_ref().unwrap().get(), None);
            let steps = why.steps.iter().filter(|it| it.name == gap.part.as_ref().unwrap().name);
            let mut tables = steps.filter_map(|step| step.table.as_ref());
            let is_missed = tables.any(|table| table.matched_count == 0 && table.error.is_none());
            assert!(is_missed, "{gap}\n{why}\n{about}");
        }
    });
}

/// Changes a digit, or removes a line, or swaps two.
fn edit(text: &str, rng: &mut Rng) -> String {
    let mut lines = Vec::from_iter(text.lines().map(str::to_owned));
    let at = rng.usize(..lines.len());
    let digit =
        rng.choice(Vec::from_iter(lines[at].match_indices(char::is_numeric).map(|it| it.0)));
    match (rng.u8(..4), digit) {
        (0, _) => lines.swap(at, at.saturating_sub(1)),
        (1, _) | (_, None) => lines[at].clear(),
        (_, Some(digit)) => lines[at].replace_range(digit..=digit, &rng.digit(10).to_string()),
    }
    lines.join("\n") + "\n"
}

#[test]
fn no_edit_that_changes_an_answer_passes_for_no_change() {
    let changed = Cell::new(0);
    each_seed(80, |rng| {
        let mut files = graphs::files(rng);
        let (old, before) = (graphs::load(&files).unwrap(), files.clone());
        let at = if rng.bool() { 0 } else { rng.usize(..files.len()) };
        files[at].1 = edit(&files[at].1, rng);
        let Ok(new) = graphs::load(&files) else { return };
        let analysis = old.diff(&new);
        let is_sure = analysis.findings.iter().any(|it| it.kind == FindingKind::Changed);
        assert!(files != before || !is_sure, "{analysis}");
        changed.set(changed.get() + usize::from(is_sure));
        if analysis.is_success() {
            let (mut replay, inputs) = (Replay::new(&old, &new), [old.input(), new.input()]);
            for event in (0..200).map(|_| graphs::event(rng)) {
                // The edit may have moved a field of the input, or removed an optional one.
                let position = |name: &str| inputs[0].iter().position(|field| field.name == name);
                let moved =
                    Vec::from_iter(inputs[1].iter().map(|it| event[position(&it.name).unwrap()]));
                let is_changed = replay.add([Ok(&event), Ok(&moved)], String::new);
                assert!(
                    !is_changed,
                    "{event:?}\n{}\n{}\n{}",
                    before[0].1, before[at].1, files[at].1
                );
            }
        }
    });
    assert!(std::env::var("ROWMATCH_CASES").is_ok() || changed.get() > 10);
}

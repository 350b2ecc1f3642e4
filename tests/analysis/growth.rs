//! Holds the work of `analyze` and `diff` in proportion to the table, by their own count of it.

use std::cell::Cell;

use fastrand::Rng;
use rowmatch::Model;
use rowmatch::analyze::{Analysis, FindingKind};

use crate::support::{bundle, load, rules};

fn count(analysis: &Analysis, kind: FindingKind) -> usize {
    analysis.findings.iter().filter(|finding| finding.kind == kind).count()
}

/// Ten times the rows are analysed and compared to the end, in little more than ten times the work.
#[track_caller]
fn assert_linear(input: &str, cell: impl Fn(usize, usize) -> String) {
    let [small, large] = [100, 1000].map(|rows| {
        let [old, new] = [0, 1].map(|raise| {
            let lines = (0..rows).map(|row| format!("{};{}\n", cell(row, rows), row + raise));
            load(rules(input, "hit = 'first'", &format!("x;out\n{}", lines.collect::<String>())))
        });
        [old.analyze(), old.diff(&new)].map(|analysis| {
            assert_eq!(count(&analysis, FindingKind::Unknown), 0, "{analysis}");
            analysis.steps()
        })
    });
    assert!(large[0] < 16 * small[0] && large[1] < 16 * small[1], "{small:?} to {large:?}");
}

fn list(value: impl Fn(usize) -> usize) -> String {
    (0..12).map(|at| value(at).to_string()).collect::<Vec<_>>().join(", ")
}

#[test]
fn lists_of_values_take_linear_work() {
    assert_linear("x = 'int'", |row, _| list(|at| row * 1000 + at * 40));
}

#[test]
fn lists_that_interleave_take_linear_work() {
    assert_linear("x = 'int'", |row, rows| list(|at| 2 * (at * rows + row)));
}

/// Rules that each test about eight of 60 fields.
fn sparse() -> Model {
    let names: Vec<String> = (0..60).map(|at| format!("f{at}")).collect();
    let (mut table, mut rng) = (names.join(";") + ";out\n", Rng::with_seed(1));
    for row in 0..100 {
        for _ in &names {
            table += ["4;", "> 3;", "[2..5];", "!= 1;"].get(rng.usize(..30)).unwrap_or(&";");
        }
        table += &format!("{row}\n");
    }
    let input: Vec<String> = names.iter().map(|name| format!("{name} = 'int'")).collect();
    load(rules(&input.join(", "), "hit = 'first'", &table))
}

#[test]
fn many_columns_end_within_the_budget_and_say_so() {
    let analysis = sparse().analyze();
    assert!(analysis.steps() < 120_000_000, "{}", analysis.steps());
    assert!(analysis.findings.len() < 11_000 && count(&analysis, FindingKind::Gap) > 0);
    assert!(analysis.findings.iter().any(|it| it.message.contains("every gap")));
}

#[test]
fn many_hard_tables_share_one_budget() {
    let steps = |count: usize| {
        let step = |at| {
            format!(
                "[steps.t{at}]\ntype = 'rules'\nfrom = 'input'\ntable = 't.csv'\nhit = 'unique'\n\
             conditions = [{{ column = 'p', predicates = true }}]\nactions.out = 'int'\n"
            )
        };
        let steps: String = (0..count).map(step).collect();
        let model = format!("input = {{ a = 'int', b = 'int' }}\noutputs.O = 't0'\n{steps}");
        let rows: String =
            (0..20).map(|n| format!("a % {} == {n} && b > a * {n},{n}\n", n + 2)).collect();
        load(bundle(&model, &format!("p,out\n{rows}"))).analyze().steps()
    };
    let (one, many) = (steps(1), steps(60));
    assert!(many < 60 * one / 2 && many < 300_000_000, "{one} to {many}");
}

#[test]
fn undecidable_rules_end_within_the_budget() {
    let table = |raise: i32| {
        let row = |n: i32| format!("a % {} == {n} && b > a * {n};{}\n", n + 2, n + raise);
        let rows: String = (0..20).map(row).collect();
        let mut bundle = rules("a = 'int', b = 'int'", "hit = 'unique'", &format!("p;out\n{rows}"));
        bundle.set_text(bundle.text().replace(r#""p""#, "{ column = 'p', predicates = true }"));
        load(bundle)
    };
    let (faults, changes) = (table(0).analyze(), table(0).diff(&table(1)));
    assert!(count(&faults, FindingKind::Gap) > 0 && count(&changes, FindingKind::Changed) > 0);
    for analysis in [faults, changes] {
        assert!(analysis.steps() < 120_000_000, "{}", analysis.steps());
        assert!(count(&analysis, FindingKind::Unknown) > 0);
    }
}

#[test]
fn an_analysis_stops_when_asked_and_says_so() {
    let (model, other) = (sparse(), load(rules("f0 = 'int'", "", "f0;out\n1;1")));
    let polls = Cell::new(0);
    let tenth_time = || polls.replace(polls.get() + 1) % 10 == 9;
    for analysis in [model.analyze_until(&tenth_time), model.diff_until(&other, &tenth_time)] {
        assert!(analysis.steps() < 2_000_000, "{}", analysis.steps());
        assert!(analysis.findings.iter().any(|it| it.message.contains("was stopped")));
    }
}

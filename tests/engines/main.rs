//! Every engine and every index must give the interpreter's answers and errors.
//!
//! The cases are seeded. `ROWMATCH_CASES` runs more of them, and `ROWMATCH_SEED` starts elsewhere.

mod agree;
#[cfg(feature = "arrow")]
mod batches;
mod conditions;
mod decisions;
#[cfg(all(unix, feature = "arrow"))]
mod fence;
mod flows;
mod graphs;
mod implied;
mod indexes;
mod kept;
#[cfg(all(unix, feature = "arrow"))]
mod memory;
mod plans;
mod reports;
mod sheets;
mod stack;
#[cfg(all(unix, feature = "arrow"))]
mod texts;
mod values;

use conditions::Writer;
use fastrand::Rng;
use rowmatch::{Engine, Hit};
use values::Palette;

fn each_seed(default_cases: u64, test: impl Fn(&mut Rng)) {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let first = setting("ROWMATCH_SEED").unwrap_or(0);
    for seed in first..first + setting("ROWMATCH_CASES").unwrap_or(default_cases) {
        let run = std::panic::AssertUnwindSafe(|| test(&mut Rng::with_seed(seed)));
        assert!(std::panic::catch_unwind(run).is_ok(), "ROWMATCH_SEED={seed}");
    }
}

fn generated_case(rng: &mut Rng, rows: usize, spread: usize, write: fn(&mut Writer) -> String) {
    let palette = Palette::new(rng, spread);
    let mut writer = Writer::new(rng.fork(), &palette);
    let condition = write(&mut writer);
    let (input, columns) = writer.finish();
    let table: Vec<_> = (0..rows).map(|_| palette.record(&columns, rng)).collect();
    // Where the interpreter is quick, there are more than a batch looks ahead.
    let count = if rows < 100 { 100 } else { 40 };
    let events: Vec<_> = (0..count).map(|_| palette.record(&input, rng)).collect();
    let hit = [Hit::All, Hit::All, Hit::First, Hit::Unique][rng.usize(..4)];
    let model = agree::model(&input, &columns, &table, &condition, hit);
    let engines = [Engine::Scan, Engine::Compiled, Engine::Random(rng.u64(..))];
    agree::with_interpreter(&model, &engines, &events, &condition);
}

#[test]
fn any_condition_on_a_small_table() {
    each_seed(400, |rng| {
        let rows = rng.usize(..12);
        generated_case(rng, rows, 3, |writer| writer.condition(3));
    });
}

#[test]
fn indexable_conditions() {
    each_seed(300, |rng| {
        let (rows, spread) = (rng.usize(1..80), rng.usize(2..30));
        generated_case(rng, rows, spread, |writer| writer.indexable());
    });
}

#[test]
fn indexable_conditions_on_a_large_table() {
    each_seed(25, |rng| {
        let (rows, spread) = (rng.usize(300..5000), rng.usize(20..3000));
        generated_case(rng, rows, spread, |writer| writer.indexable());
    });
}

#[test]
fn formulas_that_mix_event_and_row() {
    each_seed(200, |rng| {
        let rows = rng.usize(1..40);
        generated_case(rng, rows, 12, |writer| writer.formula());
    });
}

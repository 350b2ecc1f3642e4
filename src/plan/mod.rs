//! The planner: turns a condition and a table into indexes.
//!
//! 1. [`normal`] rewrites the condition as `and` and `or` over tests, however it was spelled, and
//!    [`failure`] derives a second formula that says where it fails.
//! 2. [`test`] recognises the tests that compare a term of the event with a cell, and [`domain`]
//!    numbers each term's values so that every such test accepts ranges of codes.
//! 3. [`boxes`] folds each row's cells into the formula, which leaves boxes in the space of codes.
//! 4. [`choose`] splits the boxes among grids, by what a [`sample`] of events would [`cost`].
//! 5. [`layout`] writes all that as flat bytes.

mod boxes;
mod choose;
mod codes;
mod columns;
mod cost;
mod domain;
mod explain;
mod failure;
mod formula;
mod layout;
mod normal;
mod overflow;
mod random;
mod sample;
mod search;
mod space;
mod test;
mod vector;

use rowmatch_ir::plan::{Data, Finder, Plan};
use rowmatch_ir::{Fault, FaultKind, Hit, Program, Ruleset};

use columns::Columns;
pub use explain::explain;

/// Whether a plan may skip rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indexing {
    /// Use the indexes that are estimated to be fastest.
    Fastest,
    /// Test every row.
    None,
    /// Use indexes chosen at random from this seed, so that tests on small tables meet every kind.
    Random(u64),
}

/// The state that the stages of planning share.
struct Planner<'r> {
    program: Program,
    columns: Columns<'r>,
    indexing: Indexing,
    data: Data,
    finders: Vec<Finder>,
}

/// Plans `ruleset`. It fails only if the table or what is computed from it passes a limit.
pub fn plan(ruleset: &Ruleset, indexing: Indexing) -> Result<Plan, Fault> {
    let mut planner = Planner {
        program: ruleset.program.clone(),
        columns: Columns::new(&ruleset.table),
        indexing,
        data: Data::default(),
        finders: Vec::new(),
    };

    let failure = planner.failure_formula(ruleset.condition);
    let rows = planner.columns.distinct_rows(&planner.program, failure);
    let failures = Some(planner.search(failure, &rows, true)?);
    let failures = failures.filter(|search| !search.partitions.is_empty());

    let rows: Vec<u32> = (0..ruleset.table.rows as u32).collect();
    let matches = planner.search(ruleset.condition, &rows, ruleset.hit == Hit::First)?;

    let stored = planner.store(failures.iter().chain([&matches]));
    let Planner { program, columns, data, finders, .. } = planner;
    columns.finish()?;
    if data.bytes().len() > Data::LIMIT {
        return Err(Fault::new(FaultKind::Limit, "the table needs over 4 GB of indexes"));
    }
    let (input, rows, hit) = (ruleset.input.clone(), rows.len() as u32, ruleset.hit);
    Ok(Plan { program, input, rows, hit, failures, matches, stored, data, finders })
}

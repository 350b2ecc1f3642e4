//! The planner: turns each condition and table of a [`graph`] into indexes.
//!
//! 1. [`simplify`](mod@simplify) and [`normal`] rewrite the condition as `and` and `or` over tests,
//!    however it was spelled, and [`failure`] derives a second formula that says where it fails.
//! 2. [`test`](mod@test) recognises the tests that compare a term of the event with a cell, and [`domain`]
//!    numbers each term's values so that every such test accepts ranges of codes.
//! 3. [`boxes`] folds each row's cells into the formula, which leaves boxes in the space of codes.
//! 4. [`choose`] splits the boxes among grids or a [`tree`], by what a [`sample`] of events
//!    would [`cost`].
//! 5. [`layout`] writes all that as flat bytes.

mod actions;
pub(crate) mod boxes;
mod choose;
pub(crate) mod codes;
mod columns;
mod cost;
pub(crate) mod domain;
mod estimate;
mod explain;
mod extent;
mod failure;
mod formula;
mod graph;
mod indexable;
mod interval;
mod layout;
mod normal;
mod overflow;
mod random;
mod reduce;
mod sample;
mod schedule;
mod search;
mod simplify;
mod space;
mod ties;
mod tree;
mod vector;

use rowmatch_ir::plan::{Data, Finder, Plan, Unit};
use rowmatch_ir::rules::{Policy, RuleTable};
use rowmatch_ir::{Expr, Fault, FaultKind, Field, Hit, Kind, Node, Program, Ruleset, Table, Value};

use columns::Columns;
pub use explain::explain;
pub use graph::plan;
use layout::Joined;
use search::Goal;
use simplify::simplify;
pub(crate) use {
    columns::Computed, formula::Formula, indexable::Test, indexable::TestOp, reduce::Reducer,
};

/// Up to this size, testing every predicate of a filter on a whole batch beats a search per event.
const MOST_SIFTED_NODES: usize = 150;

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
    /// Whether the parts that read only the event are taken apart too.
    is_analysing: bool,
    data: Data,
    finders: Vec<Finder>,
    joined: Vec<Joined<'r>>,
}

/// Plans the search of `ruleset`. It fails only if the table or what is computed from it passes a limit.
/// `rules` are the table that it belongs to, if that is a rule table.
pub fn plan_rows(
    ruleset: &Ruleset,
    rules: Option<&RuleTable>,
    joined: Vec<Joined<'_>>,
    indexing: Indexing,
) -> Result<(Unit, Plan), Fault> {
    let mut planner =
        Planner { joined, ..Planner::new(&ruleset.program, &ruleset.table, indexing) };

    let condition = simplify(&mut planner.program, ruleset.condition);
    // An event that is not allowed fails on the first row, which an empty table gets for that.
    let limits = planner.limits(ruleset);
    let allowed = planner.program.all(limits.iter().map(|&(_, test)| test));
    let mut failures = vec![planner.program.not(allowed)];
    failures.extend((ruleset.table.rows > 0).then(|| planner.failure_formula(condition)));
    let failure = planner.program.any(failures);
    let rows = planner.columns.distinct_rows(&planner.program, failure);
    let failures = Some(planner.search(failure, &rows, Goal::FirstFailure)?);
    let failures = failures.filter(|search| !search.partitions.is_empty());

    let rows: Vec<u32> = (0..ruleset.table.rows as u32).collect();
    let longest = rules.filter(|rules| rules.policy == Policy::Longest);
    let tiers = longest.map(|it| Vec::from_iter(it.rules.iter().map(|rule| rule.tier)));
    let goal = match &tiers {
        Some(tiers) => Goal::LongestMatch(tiers),
        None if ruleset.hit == Hit::First => Goal::FirstMatch,
        None => Goal::AllMatches,
    };
    let matches = planner.search(condition, &rows, goal)?;

    let searches = failures.iter().chain([&matches]);
    let mut roots: Vec<Expr> =
        searches.flat_map(|search| planner.scalar_expressions(search)).collect();
    let is_small = ruleset.program.size(ruleset.predicates.iter().copied()) <= MOST_SIFTED_NODES;
    let sifted =
        if indexing == Indexing::Fastest && is_small { &ruleset.predicates[..] } else { &[] };
    let mut predicates: Vec<Expr> =
        sifted.iter().map(|&port| simplify(&mut planner.program, port)).collect();
    if let Some(first) = predicates.first_mut() {
        *first = planner.guarded(allowed, *first);
    }
    roots.extend(predicates.iter().chain(limits.iter().map(|(_, test)| test)));
    let (rows, hit) = (rows.len() as u32, ruleset.hit);
    let plan = Plan { rows, hit, failures, limits, matches, predicates };
    Ok((planner.finish(&ruleset.input, roots)?, plan))
}

impl<'r> Planner<'r> {
    fn new(program: &Program, table: &'r Table, indexing: Indexing) -> Self {
        let (program, columns) = (program.clone(), Columns::new(table));
        let (is_analysing, data, finders, joined) = Default::default();
        Planner { program, columns, indexing, is_analysing, data, finders, joined }
    }

    /// See [`Plan::limits`].
    fn limits(&mut self, ruleset: &Ruleset) -> Vec<(usize, Expr)> {
        let limits = ruleset.allowed.iter().map(|allowed| {
            let test = allowed.test(&ruleset.input, &mut self.program);
            (allowed.path[0], simplify(&mut self.program, test))
        });
        limits.collect()
    }

    /// `predicate`, failing unless the event is `allowed`.
    fn guarded(&mut self, allowed: Expr, predicate: Expr) -> Expr {
        let null = self.program.constant(Value::Null, Kind::Bool);
        let failure = self.program.require(null);
        self.program.choose(allowed, predicate, failure)
    }

    /// The unit for code that evaluates `roots`.
    fn finish(mut self, input: &[Field], roots: Vec<Expr>) -> Result<Unit, Fault> {
        let mut is_read = vec![false; input.len()];
        self.program.walk(roots.iter().copied(), |expr| {
            if let Node::Input(field) = self.program.node(expr) {
                is_read[*field as usize] = true;
            }
            true
        });
        let stored = self.store(roots);
        let Planner { program, columns, data, finders, .. } = self;
        columns.finish()?;
        if data.bytes().len() > Data::LIMIT {
            return Err(Fault::new(FaultKind::Limit, "the table needs over 4 GB of indexes"));
        }
        let (input, data, finders) = (input.to_vec(), data.finish(), finders.into());
        Ok(Unit { program, input, is_read, stored, data, finders })
    }
}

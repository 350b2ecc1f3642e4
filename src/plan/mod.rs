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
mod approximate;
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
mod implied;
mod indexable;
mod interval;
mod layout;
mod normal;
mod overflow;
mod predicates;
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

use rowmatch_ir::plan::{Data, Finder, Plan, Search, Unit};
use rowmatch_ir::rules::{Policy, RuleTable};
use rowmatch_ir::{Expr, Fault, FaultKind, Field, Hit, Node, Program, Ruleset, Table};

use columns::Columns;
pub use explain::explain;
pub use graph::plan;
use layout::Joined;
use search::Goal;
use simplify::simplify;
pub(crate) use {
    columns::Computed, formula::Formula, indexable::Test, indexable::TestOp, reduce::Reducer,
};

/// Whether a plan may skip rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indexing {
    /// Use the indexes that are estimated to be fastest.
    Fastest,
    /// Test every row.
    None,
    /// Use indexes chosen at random from this seed, so that tests on small tables meet every kind.
    Random(u64),
    /// Use the fastest but for one, to measure what that is worth.
    Without(Index),
}

/// The indexes that another can always stand in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Index {
    /// Short strings read as numbers.
    Numeral,
    /// Estimates of the rank of a number.
    Interpolation,
    /// A tree of cuts.
    Tree,
    /// The least and greatest cells of each block.
    Summaries,
    /// Testing each row of a small table on many events at once.
    Sieve,
    /// The filter of beginnings before the automaton that finds substrings.
    Prefilter,
}

/// The state that the stages of planning share.
struct Planner<'r> {
    program: Program,
    columns: Columns<'r>,
    indexing: Indexing,
    left_out: Option<Index>,
    /// Whether the search that is being planned only gets events whose points lie on the globe.
    is_on_globe: bool,
    /// Whether the parts that read only the event are taken apart too.
    is_analysing: bool,
    data: Data,
    finders: Vec<Finder>,
    joined: Vec<Joined<'r>>,
}

/// Plans the search of `ruleset`. It fails only if the table or what is computed from it passes a limit.
/// `rules` are the table that it belongs to, if that is a rule table. Only a table that `is_alone`
/// in its model, or a filter, gets [predicates](Plan::predicates).
pub fn plan_rows(
    ruleset: &Ruleset,
    rules: Option<&RuleTable>,
    joined: Vec<Joined<'_>>,
    is_alone: bool,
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

    let searches = failures.iter().chain([&matches]).flat_map(Search::alternatives);
    let mut roots: Vec<Expr> =
        searches.flat_map(|search| planner.scalar_expressions(search)).collect();
    let is_filter = !ruleset.predicates.is_empty();
    let wants_predicates = is_filter || is_alone && longest.is_none();
    let predicates =
        if wants_predicates { planner.predicates(ruleset, allowed) } else { Vec::new() };
    roots.extend(predicates.iter().chain(limits.iter().map(|(_, test)| test)));
    let (rows, hit) = (rows.len() as u32, ruleset.hit);
    let plan = Plan { rows, hit, failures, limits, matches, predicates, is_filter };
    Ok((planner.finish(&ruleset.input, roots)?, plan))
}

impl<'r> Planner<'r> {
    fn new(program: &Program, table: &'r Table, indexing: Indexing) -> Self {
        let (program, columns) = (program.clone(), Columns::new(table));
        let (is_on_globe, is_analysing, data, finders, joined) = Default::default();
        let (indexing, left_out) = match indexing {
            Indexing::Without(index) => (Indexing::Fastest, Some(index)),
            _ => (indexing, None),
        };
        Planner {
            program,
            columns,
            indexing,
            left_out,
            is_on_globe,
            is_analysing,
            data,
            finders,
            joined,
        }
    }

    /// See [`Plan::limits`].
    fn limits(&mut self, ruleset: &Ruleset) -> Vec<(usize, Expr)> {
        let limits = ruleset.allowed.iter().map(|allowed| {
            let test = allowed.test(&ruleset.input, &mut self.program);
            (allowed.path[0], simplify(&mut self.program, test))
        });
        limits.collect()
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

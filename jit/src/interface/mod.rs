//! What goes into an object file and where it lies, for both its code and its data.

pub mod layout;
mod symbols;

use rowmatch_ir::plan::GraphPlan;
use rowmatch_ir::{Field, Table};

pub use symbols::{Symbols, UnitSymbols};

/// Planned rules, and what their object file offers.
///
/// It has `NAME_match` and `NAME_hash`, and `NAME_trail` if the plan keeps one; with `rows` also `NAME_get_row` and `NAME_row_count`; and with `computed`
/// also `NAME_decide`. If it [reads the clock](Export::reads_clock), `match` and `decide` have a
/// form `_at` that takes the time.
pub struct Export<'a> {
    /// What every symbol begins with.
    pub name: &'a str,
    /// One more symbol to define, by which a header tells that the object has its types.
    pub signature: &'a str,
    /// The hash of the model.
    pub hash: &'a str,
    /// The graph and how to run it.
    pub plan: &'a GraphPlan,
    /// What the caller can read of each row of the graph's results.
    pub rows: Option<&'a Table>,
    /// The members that a result has after those of its row, unless rows are all the results.
    pub computed: Option<&'a [Field]>,
    /// Whether the answer depends on the time.
    pub reads_clock: bool,
}

impl Export<'_> {
    /// The greatest number that a row, or an output of a flow, has.
    pub(crate) fn row_count(&self) -> u32 {
        let graph = &self.plan.graph;
        match graph.only_table().and_then(|table| table.rules()) {
            Some(table) => table.rules.iter().map(|rule| rule.number).max().unwrap_or(0),
            None => graph.results.table.rows as u32,
        }
    }
}

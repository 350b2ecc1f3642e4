//! What goes into an object file and where it lies, for both its code and its data.

pub mod layout;
mod symbols;

use rowmatch_ir::plan::{Plan, Unit};
use rowmatch_ir::{Expr, Field, Moment, Table};

pub use symbols::{Symbols, UnitSymbols};

/// Planned rules, and what their object file offers.
///
/// It has `NAME_match`; with `rows` also `NAME_get_row` and `NAME_row_count`; and with `actions`
/// also `NAME_decide`. If it [reads the clock](Export::reads_clock), `match` and `decide` have a
/// form `_at` that takes the time.
pub struct Export<'a> {
    /// What every symbol begins with.
    pub name: &'a str,
    /// One more symbol to define, by which a header tells that the object has its types.
    pub signature: &'a str,
    /// What the condition reads.
    pub unit: &'a Unit,
    /// How to find the rows.
    pub plan: &'a Plan,
    /// What the caller can read of each of the plan's rows, and of a row of defaults after them.
    pub rows: Option<&'a Table>,
    /// What a rule table makes of the rows.
    pub actions: Option<&'a Actions>,
    /// Whether the answer depends on the time.
    pub reads_clock: bool,
}

impl Export<'_> {
    /// The greatest number that a row has.
    pub(crate) fn row_count(&self) -> u32 {
        let numbered = self.actions.and_then(|actions| actions.numbers.iter().max().copied());
        numbered.unwrap_or(self.plan.rows)
    }
}

/// How the rules that fire become results. A result is a row, followed by the `computed` fields.
pub struct Actions {
    /// What the expressions read. Its input is the event, followed by the state of `gathering`.
    pub unit: Unit,
    /// The number by which the caller knows each of the plan's rows.
    pub numbers: Vec<u32>,
    /// The fields that differ from event to event.
    pub computed: Vec<Field>,
    /// The value of each of those, for one rule.
    pub values: Vec<Expr>,
    /// What becomes of several rules.
    pub gathering: Gathering,
    /// Whether the row of defaults gives a result if no rule fires.
    pub has_default: bool,
    /// The first instant at which the table applies.
    pub effective: Option<Moment>,
    /// The first instant at which it no longer does.
    pub expires: Option<Moment>,
}

/// What becomes of several rules that fire. The state is null to begin with.
pub enum Gathering {
    /// Each gives a result.
    Each,
    /// The first gives the result and the state, with which the others must agree.
    Agreeing {
        /// The state.
        first: Vec<Expr>,
        /// Whether a rule agrees with it.
        agrees: Expr,
    },
    /// Each gives the next state, and the last state is the result. Where that must not be null,
    /// null is zero.
    Totalling(Vec<Expr>),
}

//! The plan of a whole graph: that of each table, and what its steps read.

use std::collections::BTreeSet;
use std::sync::Arc;

use hashbrown::HashMap;

use super::{Plan, Unit};
use crate::Expr;
use crate::graph::Graph;

/// All that it takes to generate the code of a graph, for events on one of its inputs.
#[derive(Debug)]
pub struct GraphPlan {
    /// The graph.
    pub graph: Arc<Graph>,
    /// The position of the input.
    pub input: usize,
    /// What each group of expressions reads. That of [the steps](Self::STEPS) comes first.
    pub units: Vec<Unit>,
    /// For each limit on allowed values, the position of its field in the event, and whether the
    /// event keeps it. One table has none here, since its own plan covers them.
    pub limits: Vec<(usize, Expr)>,
    /// For each slot, whether anything reads it.
    pub is_read: Vec<bool>,
    /// Where the steps' expressions evaluate what they have in common.
    pub schedule: Schedule,
    /// For each step, what is evaluated in the same way before its formulas.
    pub first: Vec<Vec<Expr>>,
    /// Whether answers have a [trail](Graph::interpret_with_trail).
    pub keeps_trail: bool,
    /// The plan of each table that events on the input can reach.
    tables: Vec<Option<TablePlan>>,
}

/// For some expressions, what is evaluated before them, in ascending order. If that fails, the
/// event fails only once it is read.
pub type Schedule = HashMap<Expr, BTreeSet<Expr>>;

/// How to find the rows of one table, and make results of them.
#[derive(Debug)]
pub struct TablePlan {
    /// The position of the unit that `search` reads.
    pub unit: usize,
    /// How to find the rows.
    pub search: Plan,
    /// For a rule table, the work that is left once its rules are found, if any is.
    pub actions: Option<Actions>,
    /// For each field of the table's input, whether the search or the actions read it.
    pub is_read: Vec<bool>,
    /// If its results become records, the position of its cells among the nested values of the unit.
    pub cells: Option<u32>,
}

/// How the rules that fire become results.
#[derive(Debug)]
pub struct Actions {
    /// The position of the unit that the expressions read. Its input is the table's, followed by
    /// the state of `gathering`.
    pub unit: usize,
    /// The value of each computed field, for one rule.
    pub values: Vec<Expr>,
    /// What becomes of several rules.
    pub gathering: Gathering,
}

/// What becomes of several rules that fire. The state is null to begin with.
#[derive(Debug)]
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

impl GraphPlan {
    /// The position of the unit that the steps' own expressions read. Its input is the slots.
    pub const STEPS: usize = 0;

    /// A plan of these parts, each as its field describes it. Its schedule is yet to be made.
    pub fn new(
        graph: Arc<Graph>,
        input: usize,
        units: Vec<Unit>,
        limits: Vec<(usize, Expr)>,
        tables: Vec<Option<TablePlan>>,
    ) -> GraphPlan {
        let mut is_read = units[GraphPlan::STEPS].is_read.clone();
        for step in &graph.steps {
            let Some(table) = step.action.table().and_then(|at| tables[at].as_ref()) else {
                continue;
            };
            for (&slot, &is_used) in graph.streams[step.source].slots.iter().zip(&table.is_read) {
                is_read[slot as usize] |= is_used;
            }
            for by_row in table.search.matches.dimensions.iter().filter_map(|it| it.by_row) {
                is_read[by_row.row as usize] = true;
            }
        }
        let (schedule, first, keeps_trail) = Default::default();
        GraphPlan { graph, input, units, limits, is_read, schedule, first, keeps_trail, tables }
    }

    /// The plan of the table at this position.
    ///
    /// # Panics
    ///
    /// If no event on the input can reach it.
    pub fn table(&self, at: usize) -> &TablePlan {
        self.tables[at].as_ref().expect("the table can be reached")
    }

    /// The tables that have a plan, each with its position.
    pub fn tables(&self) -> impl Iterator<Item = (usize, &TablePlan)> {
        self.tables.iter().enumerate().filter_map(|(at, plan)| Some((at, plan.as_ref()?)))
    }

    /// The memory that the indexes take, in bytes.
    pub fn index_bytes(&self) -> usize {
        self.tables().map(|(_, table)| self.units[table.unit].index_bytes()).sum()
    }
}

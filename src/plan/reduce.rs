//! The planner's first stages, for analysis: from a condition to a formula over tests.
//!
//! An index only gains from the tests of a cell. Analysis needs those of a constant as well, so
//! here the parts of a condition that read only the event are taken apart too.

use std::rc::Rc;

use rowmatch_ir::{Expr, Node, Program, Ruleset};

use super::columns::Computed;
use super::formula::Formula;
use super::indexable::{Reading, Test};
use super::{Indexing, Planner, simplify};

/// A formula is a graph, so as a tree it can be far larger than its text.
const MOST_NODES: usize = 1 << 18;

/// Gives a test its dimension and its position there, unless it is to be left unanalysed.
pub type Place<'p> = dyn FnMut(&Program, Test, &Rc<Computed>) -> Option<(usize, usize)> + 'p;

pub struct Reducer<'r> {
    planner: Planner<'r>,
    nodes: usize,
}

impl<'r> Reducer<'r> {
    pub fn new(ruleset: &'r Ruleset) -> Self {
        let planner = Planner::new(&ruleset.program, &ruleset.table, Indexing::Fastest);
        Reducer { planner: Planner { is_analysing: true, ..planner }, nodes: 0 }
    }

    /// The ruleset's program, with all that has been derived from it.
    pub fn program(&mut self) -> &mut Program {
        &mut self.planner.program
    }

    /// The formula that agrees with `condition` wherever that does not fail.
    pub fn truth(&mut self, condition: Expr, place: &mut Place<'_>) -> Formula {
        let condition = simplify(&mut self.planner.program, condition);
        let normal = self.planner.normalise(condition);
        self.formula(normal, place)
    }

    /// The bool that says where `condition` fails, and the first row of each group that it cannot
    /// tell apart.
    pub fn failure(&mut self, condition: Expr) -> (Expr, Vec<u32>) {
        let condition = simplify(&mut self.planner.program, condition);
        let failure = self.planner.failure_formula(condition);
        (failure, self.planner.columns.distinct_rows(&self.planner.program, failure))
    }

    /// Resolves `expr`, which is in normal form.
    pub fn formula(&mut self, expr: Expr, place: &mut Place<'_>) -> Formula {
        self.nodes += 1;
        let Planner { program, columns, .. } = &mut self.planner;
        if self.nodes > MOST_NODES {
            return Formula::Residual;
        }
        if let Some(column) = columns.get(program, expr) {
            return Formula::Row(column);
        }
        let (junction, mut items): (fn(_) -> _, _) = match program.node(expr) {
            Node::All(items) => (Formula::All, items.to_vec()),
            Node::Any(items) => (Formula::Any, items.to_vec()),
            _ => return self.test(expr, place).unwrap_or(Formula::Residual),
        };
        items.sort_by_key(|&item| program.reads(item).input);
        junction(items.into_iter().map(|item| self.formula(item, place)).collect())
    }

    fn test(&mut self, expr: Expr, place: &mut Place<'_>) -> Option<Formula> {
        let planner = &mut self.planner;
        let has_one_code =
            |(test, _): &(Test, bool)| !matches!(test.reading(), Reading::Meeting(_));
        let of_constant = planner.as_test_of_constant(expr).filter(has_one_code);
        let (test, positive) =
            of_constant.or_else(|| planner.as_test(expr).filter(has_one_code))?;
        let cells = planner.columns.get(&planner.program, test.cell)?;
        let (dimension, test) = place(&planner.program, test, &cells)?;
        Some(Formula::Test { dimension, test, cells, positive })
    }
}

//! Plans one search, from formula to bytes.

use bumpalo::Bump;
use rowmatch_ir::plan::Search;
use rowmatch_ir::{Expr, Fault, Node};

use super::boxes::Boxes;
use super::space::{Clause, Space};
use super::{Indexing, Planner, choose, random};

impl Planner<'_> {
    /// A search for those of `rows` for which `formula` holds.
    pub(super) fn search(
        &mut self,
        formula: Expr,
        rows: &[u32],
        first_only: bool,
    ) -> Result<Search, Fault> {
        let formula = self.normalise(formula);
        let gate = self.gate(formula);
        let rows = if gate == self.program.bool(false) { &[] } else { rows };
        let mut clauses = match self.program.node(formula) {
            Node::All(items) => items.to_vec(),
            _ => vec![formula],
        };
        clauses.retain(|&clause| self.program.reads(clause).row);

        let arena = Bump::new();
        let (formulas, terms) = self.resolve(&clauses, &arena)?;
        let boxes = Boxes::new(&formulas, &terms, rows);
        let clauses = clauses.iter().zip(&formulas).map(|(&expr, formula)| Clause {
            expr,
            dimensions: formula.dimensions(),
            vectorised: self.vectorised(expr),
            nanos: super::cost::of_check(&self.program, expr),
        });
        let clauses = clauses.collect();
        let mut space = Space::new(&self.program, terms, boxes, clauses, first_only);

        let parts = match self.indexing {
            Indexing::Random(seed) => random::partition(&mut space, seed),
            Indexing::Fastest | Indexing::None => choose::partition(&space, self.columns.rows()),
        };
        Ok(self.lay_out(space, &parts, gate))
    }

    /// What the event must satisfy for `formula` to hold on any row.
    fn gate(&mut self, formula: Expr) -> Expr {
        let (conjunction, items) = match self.program.node(formula) {
            _ if self.program.reads(formula).only_input() => return formula,
            Node::All(items) => (true, items.clone()),
            Node::Any(items) => (false, items.clone()),
            _ => return self.program.bool(true),
        };
        let gates: Vec<Expr> = items.iter().map(|&item| self.gate(item)).collect();
        self.program.junction(conjunction, gates)
    }
}

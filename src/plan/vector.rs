//! Decides whether a formula can be tested on several rows at once.

use hashbrown::HashMap;
use rowmatch_ir::{Comparison, Expr, Kind, Node, Op, Program};

use super::Planner;

/// Vector code is unrolled and never stops early, so it only pays for formulas of modest size.
const MOST_OPERATIONS: usize = 100;

/// A formula in which nothing is null, over numbers and bools alone.
#[derive(Clone, Copy, Debug)]
pub struct Vectorised {
    pub expr: Expr,
    /// The bytes per row that it loads, and that its operations work on.
    pub loaded_bytes: u32,
    pub worked_bytes: u32,
}

/// The size of the lanes that hold a kind, if vectors can hold it. Bools take the narrowest.
pub fn lane_bytes(program: &Program, expr: Expr) -> Option<u32> {
    match program.ty(expr).kind.plain() {
        Kind::Bool => Some(1),
        Kind::Int | Kind::Date => Some(4),
        Kind::Long | Kind::Double | Kind::Time => Some(8),
        _ => None,
    }
}

type Known = HashMap<Expr, Expr>;

impl Planner<'_> {
    /// `formula`, which is in normal form, as vectors can evaluate it.
    pub(super) fn vectorised(&mut self, formula: Expr) -> Option<Vectorised> {
        let expr = self.in_lanes(formula, &mut Known::new())?;
        let (mut loaded_bytes, mut worked_bytes) = (0, 0);
        self.program.walk([expr], |part| {
            let sides = self.program.node(part).operands().iter().chain([&part]);
            let widest = sides.filter_map(|&side| lane_bytes(&self.program, side)).max();
            if self.is_mixed(part) {
                worked_bytes += widest.unwrap_or(0);
            } else if self.program.reads(part).row {
                loaded_bytes += lane_bytes(&self.program, part).unwrap_or(0);
            }
            self.is_mixed(part)
        });
        Some(Vectorised { expr, loaded_bytes, worked_bytes })
    }

    fn in_lanes(&mut self, expr: Expr, known: &mut Known) -> Option<Expr> {
        if let Some(&known) = known.get(&expr) {
            return Some(known);
        }
        lane_bytes(&self.program, expr).filter(|_| known.len() < MOST_OPERATIONS)?;
        let ty = self.program.ty(expr).with_nullable(false);
        let node = self.program.node(expr).clone();
        let mut operands = |planner: &mut Self| -> Option<Vec<Expr>> {
            node.operands().iter().map(|&operand| planner.in_lanes(operand, known)).collect()
        };
        let result = match &node {
            _ if self.program.reads(expr).is_column() => {
                self.columns.get(&self.program, expr).map(|_| expr)?
            }
            _ if !self.is_mixed(expr) => expr,
            _ if self.program.ty(expr).nullable => return None,
            Node::All(_) | Node::Any(_) => {
                let items = operands(self)?;
                self.program.junction(matches!(node, Node::All(_)), items)
            }
            Node::If(_) => {
                let operands = operands(self)?;
                self.program.add(Node::If([operands[0], operands[1], operands[2]]), ty)
            }
            Node::Let(items) => self.in_lanes(items[items.len() - 1], known)?,
            Node::Recover([operand, _]) => self.in_lanes(*operand, known)?,
            Node::Apply(Op::Compare(comparison), sides) => {
                let values = operands(self)?;
                (self.program.ty(sides[0]).kind != Kind::Bool).then_some(())?;
                self.null_first(*comparison, [values[0], values[1]])
            }
            // Integers wrap, which is harmless: the search for failures has ruled overflow out.
            Node::Apply(op, _) if op.has_vector_form(&ty.kind) => {
                let operands = operands(self)?;
                self.program.add(Node::Apply(op.clone(), operands.into()), ty)
            }
            _ => return None,
        };
        known.insert(expr, result);
        Some(result)
    }

    /// A comparison that spells out how null sorts, and ignores the lanes of what is null.
    fn null_first(&mut self, comparison: Comparison, sides: [Expr; 2]) -> Expr {
        let plain =
            self.program.add(Node::Apply(Op::Compare(comparison), sides.into()), Kind::Bool);
        let [a, b] = sides.map(|side| match self.program.ty(side).nullable {
            true => self.program.is_null(side),
            false => self.program.bool(false),
        });
        let [less, equal, greater] =
            [-1, 0, 1].map(|sign: i32| self.program.bool(comparison.accepts(Some(sign.cmp(&0)))));
        let if_null = self.program.choose(b, equal, less);
        let otherwise = self.program.choose(b, greater, plain);
        self.program.choose(a, if_null, otherwise)
    }
}

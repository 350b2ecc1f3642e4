//! Says which parts of the predicates can be tested on many events at once, and what that costs.

use rowmatch_ir::batch::{Integer, Meaning};
use rowmatch_ir::plan::{Search, Unit};
use rowmatch_ir::{Expr, Kind, Node, Op, Type};

use super::leaves::{Leaves, Question};
use crate::columns::{Form, StorageForm};
use crate::kernel;
use crate::lower::column::Forms;

/// Rough nanoseconds: for a vector in a kernel, and for each event in an operation of Cranelift's
/// narrower vectors, in turning bitmaps into rows, and in finding one of its codes.
const KERNEL_STEP: f64 = 0.35;
const OPERATION: f64 = 0.08;
const LISTING: f64 = 1.0;
const ENCODING: f64 = 1.5;

pub struct Survey<'p> {
    pub unit: &'p Unit,
    pub predicates: &'p [Expr],
    /// For each field.
    pub forms: Vec<Forms<'p>>,
    pub leaves: Leaves,
}

/// One of the bit arrays of a field.
pub enum Bits {
    Nulls(usize),
    Values(usize),
}

impl<'p> Survey<'p> {
    pub fn new(unit: &'p Unit, predicates: &'p [Expr], forms: &'p [Form]) -> Self {
        let forms = Vec::from_iter(Forms::of_fields(forms));
        Survey { unit, predicates, leaves: Leaves::new(unit, predicates, &forms), forms }
    }

    /// Whether testing every predicate is quicker than `search` is for each event.
    pub fn beats(&self, search: &Search) -> bool {
        let mut operations = 0;
        self.unit.program.walk(self.predicates.iter().copied(), |expr| {
            let is_leaf = self.leaves.has(Question::Passes(expr))
                || self.leaves.has(Question::MightPass(expr));
            let is_work =
                matches!(self.unit.program.node(expr), Node::Apply(op, _) if *op != Op::Not);
            operations += u32::from(is_work && !is_leaf);
            !is_leaf
        });
        let steps = f64::from(self.leaves.read_bytes()) / kernel::vector_bytes() as f64;
        let probes: f64 = search.partitions.iter().map(|partition| partition.estimate).sum();
        self.unchecked_fields().is_empty()
            && self.predicates.iter().all(|&predicate| self.is_split_wholly(predicate))
            && KERNEL_STEP * steps + OPERATION * f64::from(operations) + LISTING
                < probes + ENCODING * search.dimensions.len() as f64
    }

    /// The fields whose types can only be checked event by event.
    pub fn unchecked_fields(&self) -> Vec<usize> {
        let is_unchecked = |&at: &usize| {
            !self.forms[at].always_fits(self.unit.input[at].ty.kind.plain())
                && !self.leaves.has(Question::Fits(at))
        };
        (0..self.forms.len()).filter(is_unchecked).collect()
    }

    /// Whether any part of `expr` can be spared from running event by event.
    pub fn is_worth_splitting(&self, expr: Expr) -> bool {
        match self.logic(expr) {
            Some(items) => items.iter().any(|&item| self.is_worth_splitting(item)),
            None => {
                self.as_bits(expr).is_some()
                    || self.is_comparison(expr)
                    || self.leaves.has(Question::MightPass(expr))
            }
        }
    }

    /// Whether all of it can, but for failing on an event that is not allowed.
    fn is_split_wholly(&self, expr: Expr) -> bool {
        match self.logic(expr) {
            _ if !self.unit.program.reads(expr).input => true,
            Some(items) => items.iter().all(|&item| self.is_split_wholly(item)),
            None => self.is_worth_splitting(expr),
        }
    }

    /// The bools whose masks make that of `expr`.
    fn logic(&self, expr: Expr) -> Option<&'p [Expr]> {
        let program = &self.unit.program;
        match program.node(expr) {
            Node::Let(items) => {
                // The body computes again what is shared, so that must be cheap and harmless.
                let (shared, body) = items.split_at(items.len() - 1);
                shared.iter().all(|&it| !program.can_fail(it) && self.is_number(it)).then_some(body)
            }
            node @ (Node::All(_) | Node::Any(_) | Node::If(_) | Node::Apply(Op::Not, _)) => {
                Some(node.operands())
            }
            _ => None,
        }
    }

    /// Whether `expr` is made of comparisons that take vectors, on values that are not null.
    pub fn is_plain(&self, expr: Expr) -> bool {
        let program = &self.unit.program;
        match program.node(expr) {
            Node::All(items) | Node::Any(items) | Node::Apply(Op::Not, items) => {
                items.iter().all(|&item| self.is_plain(item))
            }
            node => {
                self.is_comparison(expr)
                    && !self.leaves.has(Question::Passes(expr))
                    && node.operands().iter().all(|&side| !program.ty(side).nullable)
            }
        }
    }

    /// Whether `expr` is one comparison that vectors can do.
    fn is_comparison(&self, expr: Expr) -> bool {
        let Node::Apply(Op::Compare(_), sides) = self.unit.program.node(expr) else { return false };
        self.leaves.has(Question::Passes(expr)) || sides.iter().all(|&side| self.is_number(side))
    }

    /// Whether vectors can compute the number `expr`.
    fn is_number(&self, expr: Expr) -> bool {
        let mut can = self.unit.program.ty(expr).kind != Kind::Bool;
        self.unit.program.walk([expr], |part| {
            can &= self.is_vector_step(part);
            can
        });
        can
    }

    fn is_vector_step(&self, expr: Expr) -> bool {
        let program = &self.unit.program;
        let Type { kind, nullable } = program.ty(expr);
        let is_sure_number =
            |&it: &Expr| !program.ty(it).nullable && program.ty(it).kind != Kind::Bool;
        matches!(kind, Kind::Bool | Kind::Int | Kind::Long | Kind::Double | Kind::Date)
            && match program.node(expr) {
                Node::Constant(_) | Node::Let(_) => !nullable,
                Node::Input(field) => self.has_lanes(*field as usize),
                // What is skipped is computed too, and would seem to fail.
                Node::All(_) | Node::Any(_) | Node::If(_) => !nullable && !program.can_fail(expr),
                Node::Apply(Op::Compare(_), sides) => sides.iter().all(is_sure_number),
                Node::Apply(Op::Arithmetic(_), _) if *kind == Kind::Int => true,
                Node::Apply(op, _) => op.has_vector_form(kind),
                _ => false,
            }
    }

    fn has_lanes(&self, field: usize) -> bool {
        let kind = &self.unit.input[field].ty.kind;
        match self.forms[field].own().storage {
            StorageForm::Doubles => *kind == Kind::Double,
            StorageForm::Integers(Integer { bytes: 4 | 8, signed: true }, meaning) => {
                meaning.kind() == *kind
                    && matches!(meaning, Meaning::Int | Meaning::Long | Meaning::Date)
            }
            _ => false,
        }
    }

    /// Where a column has the mask of `expr` already.
    pub fn as_bits(&self, expr: Expr) -> Option<Bits> {
        let (op, operand) = match self.unit.program.node(expr) {
            Node::Apply(op @ (Op::IsNull | Op::Require | Op::Assume), operand) => {
                (Some(op), operand[0])
            }
            _ => (None, expr),
        };
        let field = self.field(operand)?;
        match (op, self.forms[field].own().storage) {
            (_, StorageForm::Values | StorageForm::Dictionary(_)) => None,
            (Some(Op::IsNull), _) => Some(Bits::Nulls(field)),
            (_, storage) => (storage == StorageForm::Bits).then_some(Bits::Values(field)),
        }
    }

    pub fn field(&self, expr: Expr) -> Option<usize> {
        match self.unit.program.node(expr) {
            Node::Input(field) => Some(*field as usize),
            _ => None,
        }
    }
}

//! The kinds of expression.

use crate::{Constant, Op};

/// An expression of a [`Program`](super::Program). Its operands are always numbered below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expr(pub(super) u32);

/// What an expression does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// A value known at compile time.
    Constant(Constant),
    /// A field of the event.
    Input(u32),
    /// A cell of the row.
    Cell(u32),
    /// The current element of the enclosing [`Node::Each`] of this level.
    Element(u8),
    /// An operation on the values of its arguments.
    Apply(Op, Box<[Expr]>),
    /// Whether every bool is true. Stops at the first that is not.
    All(Box<[Expr]>),
    /// Whether any bool is true. Stops at the first that is.
    Any(Box<[Expr]>),
    /// A bool, and the branches for true and false, which have one kind unless they are `null`.
    If([Expr; 3]),
    /// Evaluates these in order and gives the last. Where a later one mentions an earlier one it
    /// reuses the value, so a value can be both tested and used at the cost of one evaluation.
    Let(Box<[Expr]>),
    /// Evaluates a body for the elements of a list.
    Each {
        /// What becomes of the body's values.
        action: Loop,
        /// How many other loops enclose this one.
        level: u8,
        /// The list, and the body.
        operands: [Expr; 2],
    },
    /// What the graph's table of this number gives for an event of these fields: a list of records
    /// or one record, as the type says. Without a result it is null, if it may be, or else fails.
    Lookup(u32, Box<[Expr]>),
    /// The operand, as the graph's definition of this number. It is evaluated at most once for an
    /// event or, if it reads elements, for each of them.
    Named(u32, Expr),
    /// Whether evaluating the operand fails. The planner uses it to look for errors.
    Fails(Expr),
    /// The first operand or, if that fails, the second, which is a constant. The planner uses it
    /// to evaluate early what the interpreter might never reach.
    Recover([Expr; 2]),
}

/// What a [`Node::Each`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Loop {
    /// The list of the body's values.
    Map,
    /// The list of the elements for which the body is true.
    Filter,
    /// The first such element, or null. Later elements are not tested.
    First,
    /// The last such element, or null.
    Last,
    /// Whether the body is true for any element. Later elements are not tested.
    Any,
    /// The sum of the body's values, or 0. They are decimals, or integers whose sum is sure to fit.
    Sum,
}

impl Node {
    pub(super) fn reads_clock(&self) -> bool {
        matches!(self, Node::Apply(Op::Call(function), _) if function.reads_clock())
    }

    /// The [operands](Self::operands), to be replaced.
    pub fn operands_mut(&mut self) -> &mut [Expr] {
        match self {
            Node::Constant(_) | Node::Input(_) | Node::Cell(_) | Node::Element(_) => &mut [],
            Node::Apply(_, items)
            | Node::Lookup(_, items)
            | Node::All(items)
            | Node::Any(items)
            | Node::Let(items) => items,
            Node::If(operands) => operands,
            Node::Each { operands, .. } | Node::Recover(operands) => operands,
            Node::Named(_, operand) | Node::Fails(operand) => std::slice::from_mut(operand),
        }
    }

    /// The direct sub-expressions, in the order of evaluation.
    pub fn operands(&self) -> &[Expr] {
        match self {
            Node::Constant(_) | Node::Input(_) | Node::Cell(_) | Node::Element(_) => &[],
            Node::Apply(_, items)
            | Node::Lookup(_, items)
            | Node::All(items)
            | Node::Any(items)
            | Node::Let(items) => items,
            Node::If(operands) => operands,
            Node::Each { operands, .. } | Node::Recover(operands) => operands,
            Node::Named(_, operand) | Node::Fails(operand) => std::slice::from_ref(operand),
        }
    }
}

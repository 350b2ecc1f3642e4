//! The typed IR: a graph of expressions in which equal expressions are one node.

mod bounds;
mod build;
mod copy;
mod fold;
mod node;

use std::ops::Range;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use crate::{Kind, Op, Type, Value};
pub use node::{Expr, Loop, Node};

/// What an expression depends on, which decides how often it has to be evaluated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reads {
    /// The event, or the clock.
    pub input: bool,
    /// The row.
    pub row: bool,
    /// The outermost enclosing loop whose element it reads.
    pub element: Option<u8>,
}

impl Reads {
    /// Whether the value differs from row to row, but is known for each at compile time.
    pub fn is_column(self) -> bool {
        self.row && self.only_row()
    }

    /// Whether one evaluation per event is enough.
    pub fn only_input(self) -> bool {
        !self.row && self.element.is_none()
    }

    /// Whether one evaluation per row, at compile time, is enough.
    pub fn only_row(self) -> bool {
        !self.input && self.element.is_none()
    }
}

#[derive(Clone, Debug)]
struct Entry {
    node: Node,
    ty: Type,
    reads: Reads,
    can_fail: bool,
    looks_up: bool,
    bounds: Option<[i64; 2]>,
    source: Option<(Arc<str>, Range<usize>)>,
}

/// A set of typed expressions. Building one folds what is constant.
#[derive(Clone, Debug, Default)]
pub struct Program {
    entries: Vec<Entry>,
    known: HashMap<(Node, Type), Expr>,
    allowance: fold::Allowance,
    reads_clock: bool,
}

impl Program {
    /// What `expr` does.
    pub fn node(&self, expr: Expr) -> &Node {
        &self.entry(expr).node
    }

    /// The type of `expr`.
    pub fn ty(&self, expr: Expr) -> &Type {
        &self.entry(expr).ty
    }

    /// What `expr` depends on.
    pub fn reads(&self, expr: Expr) -> Reads {
        self.entry(expr).reads
    }

    /// Whether some event or row might make `expr` fail.
    pub fn can_fail(&self, expr: Expr) -> bool {
        self.entry(expr).can_fail
    }

    /// Whether `expr` may look an event up in a table.
    pub fn looks_up(&self, expr: Expr) -> bool {
        self.entry(expr).looks_up
    }

    /// Whether any expression depends on the time of day.
    pub fn reads_clock(&self) -> bool {
        self.reads_clock
    }

    /// Whether any expression calls a function of the host.
    pub fn calls_host(&self) -> bool {
        self.entries.iter().any(|entry| {
            matches!(&entry.node, Node::Apply(Op::Call(function), _)
                if function.name().starts_with(crate::functions::Host::PREFIX))
        })
    }

    /// The value of `expr`, if it is a constant.
    pub fn value(&self, expr: Expr) -> Option<Value<'_>> {
        match self.node(expr) {
            Node::Constant(constant) => Some(constant.get()),
            _ => None,
        }
    }

    /// The text that `expr` first came from.
    pub fn source(&self, expr: Expr) -> Option<&str> {
        let (text, span) = self.entry(expr).source.as_ref()?;
        text.get(span.clone())
    }

    /// Records where in `text` `expr` was written, unless its source is known already.
    pub fn locate(&mut self, expr: Expr, text: &Arc<str>, span: Range<usize>) {
        self.entries[expr.0 as usize].source.get_or_insert_with(|| (Arc::clone(text), span));
    }

    /// The expression for `node`, exactly as given.
    pub fn add(&mut self, node: Node, ty: impl Into<Type>) -> Expr {
        let key = (node, ty.into());
        if let Some(&expr) = self.known.get(&key) {
            return expr;
        }
        let (node, ty) = key.clone();
        let (reads, can_fail) = (self.reads_of(&node), self.can_fail_as(&node, &ty.kind));
        self.reads_clock |= node.reads_clock();
        let expr = Expr(self.entries.len() as u32);
        let bounds = self.bounds_of(&node, &ty.kind);
        let looks_up =
            matches!(node, Node::Lookup(..)) || node.operands().iter().any(|&it| self.looks_up(it));
        self.entries.push(Entry { node, ty, reads, can_fail, looks_up, bounds, source: None });
        self.known.insert(key, expr);
        expr
    }

    /// An input that stands for an expression which [`Program::adopt`] will put in its place, and
    /// which may fail.
    pub fn placeholder(&mut self, at: u32, ty: Type, can_fail: bool) -> Expr {
        let expr = self.add(Node::Input(at), ty);
        self.entries[expr.0 as usize].can_fail = can_fail;
        expr
    }

    /// Calls `visit` once for each of `roots`, and for the operands of those it returns true for.
    pub fn walk(&self, roots: impl IntoIterator<Item = Expr>, mut visit: impl FnMut(Expr) -> bool) {
        let mut pending: Vec<Expr> = roots.into_iter().collect();
        let mut seen = HashSet::new();
        while let Some(expr) = pending.pop() {
            if seen.insert(expr) && visit(expr) {
                pending.extend(self.node(expr).operands());
            }
        }
    }

    /// All that `roots` are made of, operands before their users.
    pub fn in_order(&self, roots: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
        let mut parts = Vec::new();
        self.walk(roots, |part| {
            parts.push(part);
            true
        });
        parts.sort_unstable();
        parts
    }

    /// How many different expressions `roots` are made of.
    pub fn size(&self, roots: impl IntoIterator<Item = Expr>) -> usize {
        let mut size = 0;
        self.walk(roots, |_| {
            size += 1;
            true
        });
        size
    }

    /// The positions of the fields that `expr` reads, in order.
    pub fn fields_read(&self, expr: Expr) -> Vec<usize> {
        self.positions(expr, |node| if let Node::Input(at) = node { Some(*at) } else { None })
    }

    /// The positions of the columns that `expr` reads, in order.
    pub fn columns_read(&self, expr: Expr) -> Vec<usize> {
        self.positions(expr, |node| if let Node::Cell(at) = node { Some(*at) } else { None })
    }

    fn positions(&self, expr: Expr, position: impl Fn(&Node) -> Option<u32>) -> Vec<usize> {
        let mut positions = std::collections::BTreeSet::new();
        self.walk([expr], |part| {
            positions.extend(position(self.node(part)).map(|at| at as usize));
            true
        });
        positions.into_iter().collect()
    }

    /// The largest parts of `roots` whose [`Reads`] pass `test`, operands before their users.
    pub fn parts(
        &self,
        roots: impl IntoIterator<Item = Expr>,
        test: impl Fn(Reads) -> bool,
    ) -> Vec<Expr> {
        let mut parts = Vec::new();
        self.walk(roots, |expr| {
            let passes = test(self.reads(expr));
            parts.extend(passes.then_some(expr));
            !passes
        });
        parts.sort_unstable();
        parts
    }

    fn entry(&self, expr: Expr) -> &Entry {
        &self.entries[expr.0 as usize]
    }

    fn reads_of(&self, node: &Node) -> Reads {
        let mut reads = Reads {
            input: matches!(node, Node::Input(_) | Node::Lookup(..)) || node.reads_clock(),
            row: matches!(node, Node::Cell(_)),
            element: if let Node::Element(level) = node { Some(*level) } else { None },
        };
        for &operand in node.operands() {
            let Reads { input, row, element } = self.reads(operand);
            reads.input |= input;
            reads.row |= row;
            reads.element = reads.element.into_iter().chain(element).min();
        }
        if let Node::Each { level, .. } = node {
            reads.element = reads.element.filter(|outer| outer < level);
        }
        reads
    }

    fn can_fail_as(&self, node: &Node, kind: &Kind) -> bool {
        let operands = node.operands();
        let operand_kind = operands.first().map(|&operand| &self.ty(operand).kind);
        match node {
            Node::Fails(_) | Node::Recover(_) => false,
            Node::Lookup(..) => true,
            Node::Each { action: Loop::Sum, .. } if *kind == Kind::Decimal => true,
            Node::Apply(op, _) if self.is_safe(op, operands, kind) => {
                operands.iter().any(|&operand| self.can_fail(operand))
            }
            Node::Apply(op, _) if op.can_fail(operand_kind, kind) => true,
            _ => operands.iter().any(|&operand| self.can_fail(operand)),
        }
    }
}

//! The typed IR: a graph of expressions in which equal expressions are one node.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use crate::{Comparison, Constant, Context, Kind, Op, Type, Value};

/// An expression of a [`Program`]. Its operands are always numbered below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Expr(u32);

impl Expr {
    /// The number that stands for this expression in generated code.
    pub fn number(self) -> u32 {
        self.0
    }
}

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
}

impl Node {
    fn reads_clock(&self) -> bool {
        matches!(self, Node::Apply(Op::Call(function), _) if function.reads_clock())
    }

    pub(crate) fn operands_mut(&mut self) -> &mut [Expr] {
        match self {
            Node::Constant(_) | Node::Input(_) | Node::Cell(_) | Node::Element(_) => &mut [],
            Node::Apply(_, items) | Node::All(items) | Node::Any(items) | Node::Let(items) => items,
            Node::If(operands) => operands,
            Node::Each { operands, .. } | Node::Recover(operands) => operands,
            Node::Fails(operand) => std::slice::from_mut(operand),
        }
    }

    /// The direct sub-expressions, in the order of evaluation.
    pub fn operands(&self) -> &[Expr] {
        match self {
            Node::Constant(_) | Node::Input(_) | Node::Cell(_) | Node::Element(_) => &[],
            Node::Apply(_, items) | Node::All(items) | Node::Any(items) | Node::Let(items) => items,
            Node::If(operands) => operands,
            Node::Each { operands, .. } | Node::Recover(operands) => operands,
            Node::Fails(operand) => std::slice::from_ref(operand),
        }
    }
}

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
    source: Option<(Arc<str>, Range<usize>)>,
}

/// A set of typed expressions. Building one folds what is constant.
#[derive(Clone, Debug, Default)]
pub struct Program {
    entries: Vec<Entry>,
    known: HashMap<(Node, Type), Expr>,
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

    /// Whether any expression depends on the time of day.
    pub fn reads_clock(&self) -> bool {
        self.entries.iter().any(|entry| entry.node.reads_clock())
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
        let expr = Expr(self.entries.len() as u32);
        self.entries.push(Entry { node, ty, reads, can_fail, source: None });
        self.known.insert(key, expr);
        expr
    }

    /// A constant of `kind`, nullable only if it is null.
    pub fn constant(&mut self, value: Value<'_>, kind: Kind) -> Expr {
        self.add(Node::Constant(Constant::new(value)), Type { kind, nullable: value.is_null() })
    }

    /// `true` or `false`.
    pub fn bool(&mut self, value: bool) -> Expr {
        self.constant(Value::Bool(value), Kind::Bool)
    }

    /// An operation, or its result if that is known. One that fails is left to fail when reached.
    pub fn apply(&mut self, op: Op, arguments: &[Expr], ty: impl Into<Type>) -> Expr {
        let ty = ty.into();
        let values: Option<Vec<Value<'_>>> = arguments.iter().map(|&a| self.value(a)).collect();
        if let Some(values) = values
            && !matches!(&op, Op::Call(function) if function.reads_clock())
            && let Ok(result) = op.apply(&Context::default(), &values, &ty.kind).map(Constant::new)
        {
            let ty = ty.with_nullable(result.get().is_null());
            return self.add(Node::Constant(result), ty);
        }
        self.add(Node::Apply(op, arguments.into()), ty)
    }

    /// The negation of a bool.
    pub fn not(&mut self, operand: Expr) -> Expr {
        match self.node(operand) {
            Node::Apply(Op::Not, inner) => inner[0],
            _ => self.apply(Op::Not, &[operand], Kind::Bool),
        }
    }

    /// Whether `operand` is null.
    pub fn is_null(&mut self, operand: Expr) -> Expr {
        if !self.ty(operand).nullable && !self.can_fail(operand) {
            return self.bool(false);
        }
        self.apply(Op::IsNull, &[operand], Kind::Bool)
    }

    /// `operand`, failing if it is null.
    pub fn require(&mut self, operand: Expr) -> Expr {
        match self.ty(operand).clone() {
            Type { kind, nullable: true } => self.apply(Op::Require, &[operand], kind),
            _ => operand,
        }
    }

    /// `operand` as a value of `kind`; see [`Op::Convert`].
    pub fn convert(&mut self, operand: Expr, kind: &Kind) -> Expr {
        let from = self.ty(operand);
        if from.kind == *kind {
            return operand;
        }
        self.apply(Op::Convert, &[operand], Type { kind: kind.clone(), nullable: from.nullable })
    }

    /// A comparison of two values of one kind.
    pub fn compare(&mut self, comparison: Comparison, a: Expr, b: Expr) -> Expr {
        let is_null = |expr: Expr| self.value(expr).is_some_and(Value::is_null);
        let other = if is_null(a) { Some(b) } else { is_null(b).then_some(a) };
        match (comparison, other) {
            (Comparison::Equal, Some(other)) => self.is_null(other),
            (Comparison::NotEqual, Some(other)) => {
                let null = self.is_null(other);
                self.not(null)
            }
            _ => self.apply(Op::Compare(comparison), &[a, b], Kind::Bool),
        }
    }

    /// The long that sorts as `operand` does; see [`Op::OrderKey`].
    pub fn order_key(&mut self, operand: Expr, scale: i8) -> Expr {
        let Type { kind, nullable } = self.ty(operand).clone();
        if kind == Kind::Long {
            return operand;
        }
        self.apply(Op::OrderKey { scale }, &[operand], Type { kind: Kind::Long, nullable })
    }

    /// Whether every bool is true.
    pub fn all(&mut self, items: impl IntoIterator<Item = Expr>) -> Expr {
        self.junction(true, items)
    }

    /// Whether any bool is true.
    pub fn any(&mut self, items: impl IntoIterator<Item = Expr>) -> Expr {
        self.junction(false, items)
    }

    /// [`all`](Program::all) if `conjunction`, and otherwise [`any`](Program::any).
    pub fn junction(&mut self, conjunction: bool, items: impl IntoIterator<Item = Expr>) -> Expr {
        let (neutral, deciding) = (self.bool(conjunction), self.bool(!conjunction));
        let mut flat = Vec::new();
        for item in items {
            match (self.node(item), conjunction) {
                (Node::All(inner), true) | (Node::Any(inner), false) => flat.extend(inner),
                _ => flat.extend((item != neutral).then_some(item)),
            }
            if flat.last() == Some(&deciding) {
                if !flat.iter().any(|&earlier| self.can_fail(earlier)) {
                    return deciding;
                }
                break;
            }
        }
        match flat[..] {
            [] => neutral,
            [only] => only,
            _ if conjunction => self.add(Node::All(flat.into()), Kind::Bool),
            _ => self.add(Node::Any(flat.into()), Kind::Bool),
        }
    }

    /// `then` if `condition` is true, and else `otherwise`.
    pub fn choose(&mut self, condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        let (a, b) = (self.ty(then), self.ty(otherwise));
        let kind = if a.kind == Kind::Nothing { b.kind.clone() } else { a.kind.clone() };
        let nullable = a.nullable || b.nullable;
        match self.value(condition) {
            Some(known) => self.convert(if known.is_true() { then } else { otherwise }, &kind),
            None => self.add(Node::If([condition, then, otherwise]), Type { kind, nullable }),
        }
    }

    /// `body`, after evaluating each of `shared` once; see [`Node::Let`].
    pub fn sharing(&mut self, shared: &[Expr], body: Expr) -> Expr {
        let is_work = |expr: &Expr| !self.node(*expr).operands().is_empty();
        let items: Box<[Expr]> = shared.iter().copied().filter(is_work).chain([body]).collect();
        if items.len() == 1 { body } else { self.add(Node::Let(items), self.ty(body).clone()) }
    }

    /// Whether evaluating `operand` fails.
    pub fn fails(&mut self, operand: Expr) -> Expr {
        match self.can_fail(operand) {
            true => self.add(Node::Fails(operand), Kind::Bool),
            false => self.bool(false),
        }
    }

    /// `operand`, or `fallback` if it fails.
    pub fn recover(&mut self, operand: Expr, fallback: Value<'_>) -> Expr {
        if !self.can_fail(operand) {
            return operand;
        }
        let ty = self.ty(operand).clone();
        let fallback = self.constant(fallback, ty.kind.clone());
        self.add(Node::Recover([operand, fallback]), ty)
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
            input: matches!(node, Node::Input(_)) || node.reads_clock(),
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
            Node::Apply(op, _) if op.can_fail(operand_kind, kind) => true,
            _ => operands.iter().any(|&operand| self.can_fail(operand)),
        }
    }
}

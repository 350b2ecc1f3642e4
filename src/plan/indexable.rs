//! Recognises the atoms that an index can decide: `term op cell`.

use rowmatch_ir::{Arithmetic, Comparison, Expr, Kind, Node, Op, Relation, Value};

use super::Planner;
use super::domain::{Domain, Values};
use super::implied::OVERLAPS;

/// A test of one term of the event against one value of the row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Test {
    /// Reads only the event.
    pub term: Expr,
    pub op: TestOp,
    /// Reads only the row.
    pub cell: Expr,
}

/// How a term is tested against a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TestOp {
    /// `term op cell`, for any comparison but "not equal", which is a negated "equal".
    Compare(Comparison),
    /// The term starts with, ends with, contains or matches the cell, or has it as an element.
    Has(Relation),
    /// The cell starts or ends with the term, has it as an element, or covers it.
    In(Relation),
    /// Both are lists, and some element is in both.
    Overlaps,
}

/// The ways to give a term codes. Tests of one term share a dimension if they share this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reading {
    /// By the term's value, in order.
    Forward,
    /// By a string's bytes from its end.
    Backward,
    /// By which cells it meets, which may be several.
    Meeting(Relation),
}

/// What identifies a dimension.
pub type Key = (Expr, Reading);

impl Test {
    pub fn key(self) -> Key {
        (self.term, self.reading())
    }

    pub fn reading(self) -> Reading {
        match self.op {
            TestOp::Compare(_) | TestOp::In(_) | TestOp::Has(Relation::StartsWith) => {
                Reading::Forward
            }
            TestOp::Has(Relation::EndsWith) => Reading::Backward,
            TestOp::Has(relation) => Reading::Meeting(relation),
            TestOp::Overlaps => Reading::Meeting(Relation::HasElement),
        }
    }
}

impl Planner<'_> {
    /// `expr` as a test that it equals (true) or negates (false), if it is one.
    pub(super) fn as_test(&mut self, expr: Expr) -> Option<(Test, bool)> {
        if let Node::Apply(Op::Not, inner) = self.program.node(expr) {
            return self.as_test(inner[0]).map(|(test, positive)| (test, !positive));
        }
        if self.program.reads(expr).only_input() {
            let cell = self.program.bool(true);
            return Some((Test { term: expr, op: TestOp::Compare(Comparison::Equal), cell }, true));
        }
        self.separated(expr)
    }

    /// `expr` as a test of a term against a constant, if it is one.
    pub(super) fn as_test_of_constant(&mut self, expr: Expr) -> Option<(Test, bool)> {
        match self.program.node(expr) {
            Node::Apply(Op::Not, inner) => {
                self.as_test_of_constant(inner[0]).map(|(test, positive)| (test, !positive))
            }
            _ => self.program.reads(expr).only_input().then(|| self.separated(expr))?,
        }
    }

    fn separated(&mut self, expr: Expr) -> Option<(Test, bool)> {
        let Node::Apply(op, operands) = self.program.node(self.unwrapped(expr)).clone() else {
            return None;
        };
        let (test, positive) = match (op, &*operands) {
            (Op::IsNull, &[term]) if self.is_analysing || self.bare(term) == term => {
                let null = self.program.constant(Value::Null, Kind::Nothing);
                (self.isolate(term, Comparison::Equal, null)?, true)
            }
            (Op::Compare(Comparison::NotEqual), &[a, b]) => {
                (self.isolate(a, Comparison::Equal, b)?, false)
            }
            (Op::Compare(comparison), &[a, b]) => (self.isolate(a, comparison, b)?, true),
            (Op::Call(function), &[term, cell]) if function.name() == OVERLAPS => {
                (Test { term, op: TestOp::Overlaps, cell }, true)
            }
            (Op::Relate(relation), &[a, b]) if self.program.reads(a).input => {
                (Test { term: a, op: TestOp::Has(relation), cell: b }, true)
            }
            (Op::Relate(relation), &[a, b]) => {
                (Test { term: b, op: TestOp::In(relation), cell: a }, true)
            }
            _ => return None,
        };
        let test = Test { term: self.bare(test.term), cell: self.unwrapped(test.cell), ..test };
        let separate =
            self.program.reads(test.term).only_input() && self.program.reads(test.cell).only_row();
        (separate && self.has_codes(test)).then_some((test, positive))
    }

    /// Moves all that reads the row to the right, where that is exact: `x - #ROW.A < 5` becomes
    /// `x < 5 + #ROW.A`. If the new cell overflows, the row is checked as it was written.
    fn isolate(&mut self, left: Expr, comparison: Comparison, right: Expr) -> Option<Test> {
        let only_row = |expr: Expr| self.program.reads(expr).only_row();
        if only_row(left) && !only_row(right) {
            return self.isolate(right, comparison.swapped(), left);
        }
        let moved = self.takes_apart(left).then(|| self.moved(left, comparison, right)).flatten();
        let as_it_is = Test { term: left, op: TestOp::Compare(comparison), cell: right };
        moved.or((!self.is_mixed(left)).then_some(as_it_is))
    }

    /// The test with one step of the calculation on its `left` undone.
    fn moved(&mut self, left: Expr, comparison: Comparison, right: Expr) -> Option<Test> {
        let left = self.converted_inside(left);
        let only_row = |expr: Expr| self.program.reads(expr).only_row();
        let Node::Apply(Op::Arithmetic(op), sides) = self.program.node(left) else { return None };
        let kind = self.program.ty(left).kind.clone();
        if kind == Kind::Double || !only_row(right) || self.program.ty(right).nullable {
            return None;
        }
        let (a, b) = (sides[0], sides[1]);
        let (term, comparison, op, moved) = match (op, only_row(a), only_row(b)) {
            (Arithmetic::Add, true, _) => (b, comparison, Arithmetic::Subtract, [right, a]),
            (Arithmetic::Add, _, true) => (a, comparison, Arithmetic::Subtract, [right, b]),
            (Arithmetic::Subtract, true, _) => (b, comparison.swapped(), *op, [a, right]),
            (Arithmetic::Subtract, _, true) => (a, comparison, Arithmetic::Add, [right, b]),
            _ => return None,
        };
        // An empty cell fails the test as it was written, so what it accepts here has no effect.
        let moved = moved.map(|side| match self.program.node(side).clone() {
            Node::Apply(Op::Require, cell) if self.is_analysing => {
                self.program.apply(Op::Assume, &cell, kind.clone())
            }
            _ => side,
        });
        let cell = self.program.apply(Op::Arithmetic(op), &moved, kind);
        self.isolate(term, comparison, cell)
    }

    /// The value behind `term`, without the wrappers that keep its order key as it is.
    fn bare(&self, term: Expr) -> Expr {
        let term = self.unwrapped(term);
        let Node::Apply(op, inner) = self.program.node(term) else { return term };
        let kind = |expr: Expr| self.program.ty(expr).kind.plain();
        match (op, kind(term)) {
            (Op::OrderKey { .. }, _) if *kind(inner[0]) == Kind::Double => self.bare(inner[0]),
            (Op::Convert, Kind::Long) if *kind(inner[0]) == Kind::Int => self.bare(inner[0]),
            _ => term,
        }
    }

    fn has_codes(&self, test: Test) -> bool {
        let is_scalar = |kind: &Kind| Kind::SCALARS.contains(kind.plain());
        match (test.op, self.program.ty(test.term).kind.plain()) {
            (TestOp::In(Relation::Contains | Relation::Matches | Relation::HasWithin), _) => false,
            (TestOp::Has(Relation::HasWithin), _) => true,
            // Elements are looked up by identity, and these have several forms of one value.
            (TestOp::Has(Relation::HasElement) | TestOp::Overlaps, Kind::List(element)) => {
                is_scalar(&element.kind) && !matches!(element.kind, Kind::Double | Kind::Decimal)
            }
            // Analysis tells a list or record that is null from one that is not.
            (_, kind) => {
                is_scalar(kind)
                    || (self.is_analysing && self.program.value(test.cell) == Some(Value::Null))
            }
        }
    }

    /// What generated code computes for `term`: a long, a string, an address or a list, without failing.
    pub(super) fn dimension_term(&mut self, term: Expr, domain: &Domain<'_>) -> Expr {
        match self.program.ty(term).kind.plain() {
            Kind::String => self.program.recover(term, Value::String("")),
            Kind::List(_) => self.program.recover(term, Value::List(&[])),
            Kind::Ip if matches!(domain.values, Values::Addresses(_)) => {
                self.program.recover(term, Value::zero(&Kind::Ip))
            }
            _ => {
                let key = self.program.order_key(term, domain.scale);
                self.program.recover(key, Value::Long(0))
            }
        }
    }
}

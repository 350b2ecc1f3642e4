//! Derives the formula that holds exactly where evaluating a condition fails.
//!
//! That formula is planned like any other. It is usually false for the whole table, or guarded by
//! a test of the event alone, so looking for errors costs next to nothing.

use rowmatch_ir::{Arithmetic, Comparison, Expr, Kind, Node, Op, Rounding, Value};

use super::Planner;

/// A formula repeats the tests that lead up to each failure, so a larger clause is not taken apart.
const LARGEST_CLAUSE: usize = 400;
const MOST_CLAUSES: usize = 32;
/// How plans show the test that guards such a clause.
const GATE: &str = "a part that reads only the event fails";

impl Planner<'_> {
    /// The normal form of "evaluating `condition` fails".
    pub(super) fn failure_formula(&mut self, condition: Expr) -> Expr {
        let clauses = match self.program.node(condition) {
            Node::All(items)
                if items.iter().filter(|&&item| self.program.can_fail(item)).count()
                    <= MOST_CLAUSES =>
            {
                items.to_vec()
            }
            _ => vec![condition],
        };
        self.sequence(true, &clauses, &mut |planner, clause| match planner.program.size([clause]) {
            ..=LARGEST_CLAUSE => planner.failure(clause, &mut Vec::new()),
            _ => planner.as_a_whole(clause),
        })
    }

    /// Where `expr` fails, found by evaluating it. If only its parts that read the event alone
    /// can fail, those are tried first.
    fn as_a_whole(&mut self, expr: Expr) -> Expr {
        let (mut of_event, mut of_row, mut is_gated) = (Vec::new(), Vec::new(), true);
        self.program.walk([expr], |part| {
            let (node, reads) = (self.program.node(part), self.program.reads(part));
            match node {
                _ if !self.program.can_fail(part) => return false,
                _ if reads.only_input() => of_event.push(part),
                _ if reads.only_row() => of_row.push(part),
                Node::Apply(op, operands) => {
                    let operand = operands.first().map(|&operand| &self.program.ty(operand).kind);
                    is_gated &= !op.can_fail(operand, &self.program.ty(part).kind);
                    return true;
                }
                _ => return true,
            }
            false
        });
        let never = self.program.bool(false);
        let gate = if is_gated && of_row.into_iter().all(|part| self.fails(part) == never) {
            let parts = self.program.sharing(&of_event, never);
            let fails = self.program.fails(parts);
            self.program.locate(fails, &GATE.into(), 0..GATE.len());
            fails
        } else {
            self.program.bool(true)
        };
        let fails = self.fails(expr);
        self.program.all([gate, fails])
    }

    /// Once an operand fails, so does the whole. What the rest of the formula makes of that
    /// operand's value then has no effect. `shared` has been accounted for already.
    fn failure(&mut self, expr: Expr, shared: &mut Vec<Expr>) -> Expr {
        match self.program.node(expr).clone() {
            _ if !self.program.can_fail(expr) || shared.contains(&expr) => self.program.bool(false),
            _ if !self.takes_apart(expr) => self.fails(expr),
            Node::All(items) => {
                self.sequence(true, &items, &mut |planner, item| planner.failure(item, shared))
            }
            Node::Any(items) => {
                self.sequence(false, &items, &mut |planner, item| planner.failure(item, shared))
            }
            Node::If([test, then, otherwise]) => {
                let otherwise_test = self.program.not(test);
                let cases = [
                    self.failure(test, shared),
                    self.when(test, |planner| planner.failure(then, shared)),
                    self.when(otherwise_test, |planner| planner.failure(otherwise, shared)),
                ];
                self.program.any(cases)
            }
            Node::Let(items) => {
                let outer = shared.len();
                let mut cases = Vec::new();
                for &item in &items {
                    cases.push(self.failure(item, shared));
                    shared.push(item);
                }
                shared.truncate(outer);
                self.program.any(cases)
            }
            Node::Apply(op, _) if is_calculation(&op) => {
                let mut cases = vec![self.overflow(expr)];
                self.calculation(expr, shared, &mut cases);
                let any = self.program.any(cases);
                self.normalise(any)
            }
            Node::Apply(op, operands) => {
                let mut cases: Vec<_> = operands.iter().map(|&e| self.failure(e, shared)).collect();
                cases.push(self.own(expr, &op, &operands));
                self.program.any(cases)
            }
            _ => self.fails(expr),
        }
    }

    /// Where one of `items` is reached and fails. Halving keeps the formula shallow.
    fn sequence(
        &mut self,
        conjunction: bool,
        items: &[Expr],
        failure: &mut dyn FnMut(&mut Self, Expr) -> Expr,
    ) -> Expr {
        if let [only] = items {
            return failure(self, *only);
        }
        let (early, late) = items.split_at(items.len() / 2);
        let outcome = self.program.junction(conjunction, early.iter().copied());
        let goes_on = if conjunction { outcome } else { self.program.not(outcome) };
        let cases = [
            self.sequence(conjunction, early, failure),
            self.when(goes_on, |planner| planner.sequence(conjunction, late, failure)),
        ];
        self.program.any(cases)
    }

    fn when(&mut self, reached: Expr, failure: impl FnOnce(&mut Self) -> Expr) -> Expr {
        let failure = failure(self);
        if self.program.value(failure) == Some(Value::Bool(false)) {
            return failure;
        }
        let reached = self.normalise(reached);
        self.program.all([reached, failure])
    }

    /// Where an operation on both event and row fails, given that its operands do not.
    fn own(&mut self, expr: Expr, op: &Op, operands: &[Expr]) -> Expr {
        let kind = self.program.ty(expr).kind.clone();
        let operand_kind = operands.first().map(|&operand| &self.program.ty(operand).kind);
        let formula = match (op, operands) {
            _ if !op.can_fail(operand_kind, &kind) => self.program.bool(false),
            (Op::Require, &[operand]) => self.program.is_null(operand),
            _ => self.program.fails(expr),
        };
        self.normalise(formula)
    }

    /// Where a whole calculation overflows. One guard serves for all its steps.
    fn overflow(&mut self, expr: Expr) -> Expr {
        if self.program.ty(expr).kind == Kind::Double {
            return self.program.bool(false);
        }
        let tests = [self.might_overflow(expr), self.program.fails(expr)];
        self.program.all(tests)
    }

    /// Adds the other ways in which a calculation fails: by its operands, or by dividing by zero.
    fn calculation(&mut self, expr: Expr, shared: &mut Vec<Expr>, cases: &mut Vec<Expr>) {
        let (op, sides) = match self.program.node(expr).clone() {
            Node::Apply(op, sides)
                if is_calculation(&op) && self.takes_apart(expr) && !shared.contains(&expr) =>
            {
                (op, sides)
            }
            _ => return cases.push(self.failure(expr, shared)),
        };
        sides.iter().for_each(|&side| self.calculation(side, shared, cases));
        let kind = self.program.ty(expr).kind.clone();
        if let Op::Arithmetic(op) | Op::Decimal128(op) = op
            && matches!(op, Arithmetic::Divide | Arithmetic::Remainder)
            && kind != Kind::Double
        {
            let zero = self.program.constant(Value::Int(0), Kind::Int);
            let zero = self.program.convert(zero, &kind);
            cases.push(self.program.compare(Comparison::Equal, sides[1], zero));
        }
    }

    fn fails(&mut self, expr: Expr) -> Expr {
        let fails = match *self.program.node(expr) {
            Node::Apply(Op::Require, ref inner) if !self.program.can_fail(inner[0]) => {
                self.program.is_null(inner[0])
            }
            _ => self.program.fails(expr),
        };
        self.normalise(fails)
    }
}

/// Whether `op` fails only by overflowing or by dividing by zero.
fn is_calculation(op: &Op) -> bool {
    matches!(op, Op::Arithmetic(_) | Op::Decimal128(_) | Op::Abs)
        || matches!(op, Op::Round(how) if *how != Rounding::Unnecessary)
}

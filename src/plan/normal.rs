//! Rewrites a bool as `and` and `or` over atoms, each negated or not.
//!
//! The result agrees with the original wherever that does not fail, and never fails itself: an
//! atom that would fail is false instead. Its parts can therefore be tested in any order, or not
//! at all.

use hashbrown::HashSet;
use rowmatch_ir::{Arithmetic, Comparison, Expr, Kind, Node, Op, Relation, Value};

use super::Planner;
use super::simplify::LEAST_SET;

/// Lifting a choice out of a test copies the test, so nested choices need a limit.
const MOST_LIFTS: usize = 200;
/// Splitting a choice in two copies its condition, which may itself have been a choice.
const MOST_COPIED_ATOMS: usize = 32;

impl Planner<'_> {
    /// The normal form of `expr`.
    pub(super) fn normalise(&mut self, expr: Expr) -> Expr {
        self.normal(expr, true, &mut Work::default())
    }

    fn normal(&mut self, expr: Expr, positive: bool, work: &mut Work) -> Expr {
        if let Some(&known) = work.known.get(&(expr, positive)) {
            return known;
        }
        let normal = match self.program.node(expr).clone() {
            _ if self.program.reads(expr).only_row() => self.atom(expr, positive),
            Node::Apply(Op::Not, operand) => self.normal(operand[0], !positive, work),
            Node::Let(items) => self.normal(items[items.len() - 1], positive, work),
            Node::All(items) => self.junction(positive, &items, positive, work),
            Node::Any(items) => {
                let items = self.gather_sets(&items);
                self.junction(!positive, &items, positive, work)
            }
            _ if self.program.reads(expr).only_input() && !self.is_analysing => {
                self.atom(expr, positive)
            }
            Node::If(operands) => match self.choice(operands, positive, work) {
                Some(cases) => cases,
                None => self.atom(expr, positive),
            },
            Node::Apply(op, operands) => match self.rewrite(expr, &op, &operands, work) {
                Some(rewritten) => self.normal(rewritten, positive, work),
                None => self.atom(expr, positive),
            },
            _ => self.atom(expr, positive),
        };
        work.known.insert((expr, positive), normal);
        normal
    }

    fn atom(&mut self, expr: Expr, positive: bool) -> Expr {
        let total = self.program.recover(expr, Value::Bool(false));
        let atom = if positive { total } else { self.program.not(total) };
        // What the table settles for every row needs no test.
        let Some(column) = self.columns.get(&self.program, atom) else { return atom };
        let mut outcomes = column.values().map(|value| value.is_some_and(Value::is_true));
        let first = outcomes.next().unwrap_or(false);
        if outcomes.all(|outcome| outcome == first) { self.program.bool(first) } else { atom }
    }

    fn junction(&mut self, all: bool, items: &[Expr], positive: bool, work: &mut Work) -> Expr {
        let mut seen = HashSet::new();
        let mut normal = Vec::new();
        for &item in items {
            let item = self.normal(item, positive, work);
            normal.extend(seen.insert(item).then_some(item));
        }
        self.program.junction(all, normal)
    }

    fn choice(
        &mut self,
        [test, then, otherwise]: [Expr; 3],
        positive: bool,
        work: &mut Work,
    ) -> Option<Expr> {
        let [yes, no] = [true, false].map(|outcome| self.normal(test, outcome, work));
        let [then, otherwise] = [then, otherwise].map(|branch| self.normal(branch, positive, work));
        let always = self.program.bool(true);
        let cases = match (then == always, otherwise == always) {
            (true, _) => [yes, otherwise],
            (_, true) => [no, then],
            _ if self.atoms(yes) > MOST_COPIED_ATOMS => return None,
            _ => [self.program.all([yes, then]), self.program.all([no, otherwise])],
        };
        Some(self.program.any(cases))
    }

    fn atoms(&self, formula: Expr) -> usize {
        match self.program.node(formula) {
            Node::All(items) | Node::Any(items) => items.iter().map(|&item| self.atoms(item)).sum(),
            _ => 1,
        }
    }

    /// A spelling of a test of both event and row that is closer to `term op cell`, if there is one.
    fn rewrite(&mut self, expr: Expr, op: &Op, operands: &[Expr], work: &mut Work) -> Option<Expr> {
        if let (Op::Relate(Relation::HasElement), &[list, value]) = (op, operands)
            && let Node::Apply(Op::List, items) = self.program.node(list).clone()
            && self.takes_apart(list)
            && *self.program.ty(value).kind.plain() != Kind::Double
        {
            let equal = |&item: &Expr| self.program.compare(Comparison::Equal, item, value);
            let equalities: Vec<Expr> = items.iter().map(equal).collect();
            return Some(self.program.any(equalities));
        }
        // `(test) == true` is how a test that may be null is written as a condition.
        if let (
            Op::Compare(comparison @ (Comparison::Equal | Comparison::NotEqual)),
            &[test, outcome],
        ) = (op, operands)
            && let Some(Value::Bool(outcome)) = self.program.value(outcome)
            && !self.program.ty(test).nullable
        {
            return Some(if outcome == (*comparison == Comparison::Equal) {
                test
            } else {
                self.program.not(test)
            });
        }
        if let (&Op::Compare(comparison), &[a, b]) = (op, operands)
            && let Some(rewritten) = self
                .rewrite_comparison(a, comparison, b)
                .or_else(|| self.rewrite_comparison(b, comparison.swapped(), a))
        {
            return Some(rewritten);
        }
        work.lifts += 1;
        let [test, then, otherwise] =
            self.lift_choice(expr).filter(|_| work.lifts <= MOST_LIFTS)?;
        Some(self.program.choose(test, then, otherwise))
    }

    /// The same for a comparison, if its `left` side is what stands in the way.
    fn rewrite_comparison(
        &mut self,
        left: Expr,
        comparison: Comparison,
        right: Expr,
    ) -> Option<Expr> {
        (self.takes_apart(left) && self.program.reads(right).only_row()).then_some(())?;
        let (left, kind) = (self.converted_inside(left), self.program.ty(left).kind.clone());
        let is_nullable = [left, right].iter().any(|&side| self.program.ty(side).nullable);
        let is_test = kind == Kind::Bool && self.is_mixed(left);
        let program = &mut self.program;
        match (program.node(left), comparison) {
            _ if is_nullable => None,
            // A rule table has the `true` of `test = true` in a cell.
            (_, Comparison::Equal | Comparison::NotEqual) if is_test => {
                let mut cases = [left, program.not(left)];
                cases.rotate_left(usize::from(comparison == Comparison::NotEqual));
                Some(program.choose(right, cases[0], cases[1]))
            }
            // The least integer has no opposite, but beside it the other test settles the matter.
            (Node::Apply(Op::Abs, number), _) => {
                let (number, minus_one) = (number[0], program.constant(Value::Int(-1), Kind::Int));
                let factors = [right, program.convert(minus_one, &kind)];
                let opposite = program.apply(Op::Arithmetic(Arithmetic::Multiply), &factors, kind);
                let mut both = |comparison: Comparison, conjunction| {
                    let tests = [(comparison, right), (comparison.swapped(), opposite)]
                        .map(|(comparison, bound)| program.compare(comparison, number, bound));
                    program.junction(conjunction, tests)
                };
                Some(match comparison {
                    Comparison::Less | Comparison::LessOrEqual => both(comparison, true),
                    Comparison::Greater | Comparison::GreaterOrEqual => both(comparison, false),
                    Comparison::Equal | Comparison::NotEqual => {
                        let tests =
                            [both(Comparison::LessOrEqual, true), both(Comparison::Equal, false)];
                        let equal = program.all(tests);
                        if comparison == Comparison::Equal { equal } else { program.not(equal) }
                    }
                })
            }
            _ => None,
        }
    }

    /// Turns `long(a - b)` into `long(a) - long(b)`, where the wider kind is exact.
    pub(super) fn converted_inside(&mut self, expr: Expr) -> Expr {
        let Node::Apply(Op::Convert, inner) = self.program.node(expr) else { return expr };
        let (inner, kind) = (inner[0], self.program.ty(expr).kind.clone());
        let is_exact = matches!(
            (&self.program.ty(inner).kind, &kind),
            (Kind::Int, Kind::Long | Kind::Double | Kind::Decimal) | (Kind::Long, Kind::Decimal)
        );
        match self.program.node(inner).clone() {
            Node::Apply(
                op @ (Op::Abs | Op::Arithmetic(Arithmetic::Add | Arithmetic::Subtract)),
                operands,
            ) if is_exact && self.takes_apart(inner) => {
                let operands =
                    Vec::from_iter(operands.iter().map(|&it| self.program.convert(it, &kind)));
                self.program.apply(op, &operands, kind)
            }
            _ => expr,
        }
    }

    /// Turns `f(c ? a : b)` into `c ? f(a) : f(b)`, for a choice that reads both event and row.
    fn lift_choice(&mut self, expr: Expr) -> Option<[Expr; 3]> {
        match self.program.node(expr).clone() {
            _ if !self.takes_apart(expr) => None,
            // Such a choice, as in `x > cell ? x : cell`, is a formula however it is split.
            Node::If(choice)
                if self.program.ty(expr).kind == Kind::Double
                    && choice.iter().all(|&part| self.takes_apart(part)) =>
            {
                None
            }
            Node::If(choice) => Some(choice),
            Node::Let(items) => self.lift_choice(items[items.len() - 1]),
            Node::Apply(op, operands) => {
                let lifted = |(at, &operand)| Some((at, self.lift_choice(operand)?));
                let (at, [test, then, otherwise]) = operands.iter().enumerate().find_map(lifted)?;
                let [then, otherwise] = [then, otherwise].map(|branch| {
                    let mut operands = operands.to_vec();
                    let kind = self.program.ty(operands[at]).kind.clone();
                    operands[at] = self.program.convert(branch, &kind);
                    self.reapply(expr, &op, &operands)
                });
                Some([test, then, otherwise])
            }
            _ => None,
        }
    }

    fn reapply(&mut self, expr: Expr, op: &Op, operands: &[Expr]) -> Expr {
        match (op, operands) {
            (Op::Require, &[operand]) => self.program.require(operand),
            (Op::Assume, &[operand]) if !self.program.ty(operand).nullable => operand,
            (Op::IsNull, &[operand]) => self.program.is_null(operand),
            // `x == (#ROW.A ?: x)` is one way to say that an empty cell means "any".
            (Op::Compare(comparison), &[a, b])
                if self.unwrapped(a) == self.unwrapped(b)
                    && *self.program.ty(a).kind.plain() != Kind::Double =>
            {
                self.program.bool(comparison.accepts(Some(std::cmp::Ordering::Equal)))
            }
            (Op::Compare(comparison), &[a, b]) => self.program.compare(*comparison, a, b),
            _ => self.program.apply(op.clone(), operands, self.program.ty(expr).clone()),
        }
    }

    /// Turns `x == 1 or x == 2 or ...` into `{1, 2, ...}.contains(x)`.
    fn gather_sets(&mut self, items: &[Expr]) -> Vec<Expr> {
        let mut groups: Vec<(Expr, Vec<(Expr, Expr)>)> = Vec::new();
        let mut positions = hashbrown::HashMap::new();
        let mut gathered = Vec::new();
        for &item in items {
            let Some((term, constant)) = self.equality_with_constant(item) else {
                gathered.push(item);
                continue;
            };
            let position = *positions.entry(term).or_insert(groups.len());
            groups.resize_with(groups.len().max(position + 1), || (term, Vec::new()));
            groups[position].1.push((item, constant));
        }
        for (term, group) in groups {
            let (tests, constants): (Vec<Expr>, Vec<Expr>) = group.into_iter().unzip();
            if tests.len() < LEAST_SET {
                gathered.extend(tests);
                continue;
            }
            let kind = Kind::list(self.program.ty(term).kind.clone());
            let list = self.program.apply(Op::List, &constants, kind);
            let has = Op::Relate(Relation::HasElement);
            gathered.push(self.program.apply(has, &[list, term], Kind::Bool));
        }
        gathered
    }

    fn equality_with_constant(&self, expr: Expr) -> Option<(Expr, Expr)> {
        let Node::Apply(Op::Compare(Comparison::Equal), sides) = self.program.node(expr) else {
            return None;
        };
        // A list has NaN as an element although nothing equals it, and null needs no lookup.
        let is_plain = |value: Value<'_>| !value.is_null() && value.compare(value).is_some();
        let orders = [(sides[0], sides[1]), (sides[1], sides[0])];
        orders.into_iter().find(|&(_, other)| self.program.value(other).is_some_and(is_plain))
    }

    /// Whether `expr` reads both the event and the row.
    pub(super) fn is_mixed(&self, expr: Expr) -> bool {
        let reads = self.program.reads(expr);
        reads.input && reads.row
    }

    /// Whether it pays to look inside `expr`, rather than evaluate it as a whole.
    pub(super) fn takes_apart(&self, expr: Expr) -> bool {
        self.is_mixed(expr) || (self.is_analysing && self.program.reads(expr).input)
    }

    /// `expr` without the wrappers that only decide what happens when it is null or fails.
    pub(super) fn unwrapped(&self, expr: Expr) -> Expr {
        match self.program.node(expr) {
            Node::Apply(Op::Require | Op::Assume, inner) => self.unwrapped(inner[0]),
            Node::Recover([inner, _]) => self.unwrapped(*inner),
            _ => expr,
        }
    }
}

#[derive(Default)]
struct Work {
    known: hashbrown::HashMap<(Expr, bool), Expr>,
    lifts: usize,
}

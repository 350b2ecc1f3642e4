//! Derives, from a formula over event and row, one that holds if it might on any of several rows.
//!
//! The formula is repeated on the least and greatest cell of each column, in doubles. Rounding
//! never reverses an order, so the bounds are sure as long as nothing is infinite or NaN; inputs
//! and cells are therefore limited in size, and products in number.

use std::sync::Arc;

use hashbrown::HashMap;
use rowmatch_ir::{Arithmetic, Comparison, Expr, Function, Kind, Node, Op, Value};

use super::Planner;

const LARGEST_OPERAND: f64 = 1e30;
const MOST_FACTORS: u32 = 8;

/// A test of a group of rows.
pub struct Summary {
    pub filter: Expr,
    /// The leaves of the filter that stand for the rows: each a column, and whether it is its
    /// greatest cell rather than its least.
    pub extremes: HashMap<Expr, (Expr, bool)>,
}

/// Bounds on a number, and the most operands that were multiplied to get it.
#[derive(Clone, Copy)]
struct Interval {
    low: Expr,
    high: Expr,
    factors: u32,
}

/// The value that a cell has in a lane, as a double.
pub fn as_double(cell: Option<Value<'_>>) -> f64 {
    match cell {
        Some(Value::Int(number)) => number.into(),
        Some(Value::Double(number)) => number,
        _ => 0.0,
    }
}

impl Planner<'_> {
    /// The summary of a vectorised formula, unless it would be true of every group.
    pub(super) fn summary(&mut self, formula: Expr) -> Option<Summary> {
        let (known, extremes, too_large) = Default::default();
        let mut bounds = Bounds { planner: self, known, extremes, too_large };
        let possible = bounds.might_be(true, formula);
        let Bounds { extremes, too_large, .. } = bounds;
        self.is_mixed(possible).then(|| Summary {
            filter: self.program.any(too_large.into_iter().chain([possible])),
            extremes,
        })
    }
}

struct Bounds<'b, 'r> {
    planner: &'b mut Planner<'r>,
    known: HashMap<Expr, Option<Interval>>,
    extremes: HashMap<Expr, (Expr, bool)>,
    /// Tests of the event under which no bound can be trusted.
    too_large: Vec<Expr>,
}

impl Bounds<'_, '_> {
    /// A formula that is true if the bool `expr` is `outcome` on any row of a group.
    fn might_be(&mut self, outcome: bool, expr: Expr) -> Expr {
        let program = &mut self.planner.program;
        let always = program.bool(true);
        match program.node(expr).clone() {
            _ if program.reads(expr).only_input() => {
                if outcome {
                    expr
                } else {
                    program.not(expr)
                }
            }
            _ if program.reads(expr).only_row() => always,
            Node::Apply(Op::Not, operand) => self.might_be(!outcome, operand[0]),
            node @ (Node::All(_) | Node::Any(_)) => {
                let items: Vec<Expr> =
                    node.operands().iter().map(|&item| self.might_be(outcome, item)).collect();
                self.planner.program.junction(matches!(node, Node::All(_)) == outcome, items)
            }
            Node::Apply(Op::Compare(comparison), sides) => {
                let sides = self.interval(sides[0]).zip(self.interval(sides[1]));
                sides.map_or(always, |(a, b)| self.might_compare(comparison, outcome, a, b))
            }
            _ => always,
        }
    }

    fn might_compare(
        &mut self,
        comparison: Comparison,
        outcome: bool,
        a: Interval,
        b: Interval,
    ) -> Expr {
        let program = &mut self.planner.program;
        let [less, equal, greater] =
            [-1, 0, 1].map(|sign: i32| comparison.accepts(Some(sign.cmp(&0))) == outcome);
        let order = if equal { Comparison::LessOrEqual } else { Comparison::Less };
        let below = (!greater).then(|| program.compare(order, a.low, b.high));
        let above = (!less).then(|| program.compare(order, b.low, a.high));
        program.all(below.into_iter().chain(above))
    }

    fn interval(&mut self, expr: Expr) -> Option<Interval> {
        if !self.known.contains_key(&expr) {
            let interval =
                self.new_interval(expr).filter(|interval| interval.factors <= MOST_FACTORS);
            self.known.insert(expr, interval);
        }
        self.known[&expr]
    }

    fn new_interval(&mut self, expr: Expr) -> Option<Interval> {
        let program = &self.planner.program;
        // Longs do not convert exactly.
        matches!(program.ty(expr).kind, Kind::Int | Kind::Double).then_some(())?;
        match program.node(expr).clone() {
            _ if program.reads(expr).only_input() => Some(self.of_event(expr)),
            _ if program.reads(expr).only_row() => self.of_column(expr),
            Node::Apply(Op::Require | Op::Assume | Op::Convert, operand) => {
                self.interval(operand[0])
            }
            Node::Apply(Op::Arithmetic(op), sides) => {
                let (a, b) = (self.interval(sides[0])?, self.interval(sides[1])?);
                let factors = a.factors.max(b.factors);
                let [low, high] = match op {
                    Arithmetic::Add => [[a.low, b.low], [a.high, b.high]],
                    Arithmetic::Subtract => [[a.low, b.high], [a.high, b.low]],
                    Arithmetic::Multiply if sides[0] == sides[1] => {
                        let size = self.magnitude(a);
                        return Some(self.product(size, size));
                    }
                    Arithmetic::Multiply => return Some(self.product(a, b)),
                    Arithmetic::Divide | Arithmetic::Remainder => return None,
                }
                .map(|operands| self.calculate(op, operands));
                Some(Interval { low, high, factors })
            }
            Node::Apply(Op::Abs, number) => self.interval(number[0]).map(|it| self.magnitude(it)),
            _ => None,
        }
    }

    fn of_event(&mut self, expr: Expr) -> Interval {
        let program = &mut self.planner.program;
        let value = program.convert(expr, &Kind::Double);
        if program.ty(expr).kind == Kind::Double {
            let [least, most] = [-LARGEST_OPERAND, LARGEST_OPERAND]
                .map(|it| program.constant(it.into(), Kind::Double));
            let within = [[least, value], [value, most]]
                .map(|[a, b]| program.compare(Comparison::Less, a, b));
            let within = program.all(within);
            self.too_large.push(program.not(within));
        }
        Interval { low: value, high: value, factors: 1 }
    }

    fn of_column(&mut self, column: Expr) -> Option<Interval> {
        let cells = self.planner.columns.get_anyway(&self.planner.program, column);
        cells.values().all(|cell| as_double(cell).abs() < LARGEST_OPERAND).then_some(())?;
        let [low, high] = [("least", false), ("greatest", true)].map(|(name, is_greatest)| {
            // Of a single row, either is the cell itself.
            let of_one_row = Function::new(name, |_, cell| Ok(as_double(Some(cell[0])).into()));
            let leaf = self.planner.program.apply(
                Op::Call(Arc::new(of_one_row.infallible())),
                &[column],
                Kind::Double,
            );
            self.extremes.insert(leaf, (column, is_greatest));
            leaf
        });
        Some(Interval { low, high, factors: 1 })
    }

    fn product(&mut self, a: Interval, b: Interval) -> Interval {
        let corners = [a.low, a.high]
            .map(|a| [b.low, b.high].map(|b| self.calculate(Arithmetic::Multiply, [a, b])));
        let [low, high] = [Comparison::Less, Comparison::Greater].map(|beats| {
            let [first, second] = corners.map(|[x, y]| self.better(beats, x, y));
            self.better(beats, first, second)
        });
        Interval { low, high, factors: a.factors + b.factors }
    }

    /// Bounds on the absolute value.
    fn magnitude(&mut self, Interval { low, high, factors }: Interval) -> Interval {
        let zero = self.planner.program.constant(0.0.into(), Kind::Double);
        let [minus_low, minus_high] =
            [low, high].map(|end| self.calculate(Arithmetic::Subtract, [zero, end]));
        let nearest = self.better(Comparison::Greater, low, minus_high);
        let low = self.better(Comparison::Greater, nearest, zero);
        Interval { low, high: self.better(Comparison::Greater, high, minus_low), factors }
    }

    fn better(&mut self, beats: Comparison, a: Expr, b: Expr) -> Expr {
        let program = &mut self.planner.program;
        let test = program.compare(beats, a, b);
        if a == b { a } else { program.choose(test, a, b) }
    }

    fn calculate(&mut self, op: Arithmetic, operands: [Expr; 2]) -> Expr {
        self.planner.program.apply(Op::Arithmetic(op), &operands, Kind::Double)
    }
}

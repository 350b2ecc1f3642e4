//! Repeats a formula of decimals or longs in doubles, with room for their rounding.
//!
//! Vectors and [summaries](super::interval) take doubles, and so skip nearly all the rows that fail
//! the formula. The exact one is checked on the others. Each step is off by a tiny share of its
//! *size*, which is what it would come to if nothing in it were negative.

use rowmatch_ir::functions::{KM_PER_DEGREE, definitions, surroundings};
use rowmatch_ir::{Arithmetic, Comparison, Expr, Function, Kind, Node, Op, Value};

use super::Planner;
use super::implied::Limit;
use super::interval::as_double;
use super::vector::Vectorised;

/// The share of its size by which a formula of up to [`MOST_STEPS`] steps may be off.
const ERROR: f64 = 1e-13;
const MOST_STEPS: u32 = 100;
/// No size is less, so that this share of it also covers what underflows.
const LEAST_SIZE: f64 = 1e-140;

/// A number as a double, and a bound on its size over all rows, which reads only the event.
#[derive(Clone, Copy)]
struct Rough {
    value: Expr,
    size: Expr,
}

impl Planner<'_> {
    /// A formula for vectors that holds wherever `clause` does, if the clause has such calculations.
    pub(super) fn approximation(&mut self, clause: Expr) -> Option<Vectorised> {
        (self.program.size([clause]) <= 4 * MOST_STEPS as usize).then_some(())?;
        let formula = self.roughly(clause, &mut { 4 * MOST_STEPS })?;
        self.is_mixed(formula).then(|| self.vectorised(formula))?
    }

    fn roughly(&mut self, formula: Expr, fuel: &mut u32) -> Option<Expr> {
        *fuel = fuel.checked_sub(1)?;
        let node = self.program.node(formula).clone();
        let (Node::All(items) | Node::Any(items)) = &node else {
            let tests = self.limits_of(formula).into_iter().map(|limit| self.rough_limit(limit));
            let tests = tests.collect::<Option<Vec<_>>>().filter(|tests| !tests.is_empty())?;
            return Some(self.program.all(tests));
        };
        let rough = Vec::from_iter(items.iter().map(|&item| self.roughly(item, fuel)));
        rough.iter().any(Option::is_some).then_some(())?;
        let always = self.program.bool(true);
        let items = items.iter().zip(rough).map(|(&item, rough)| {
            rough.or_else(|| self.vectorised(item).map(|_| item)).unwrap_or(always)
        });
        let items: Vec<Expr> = items.collect();
        Some(self.program.junction(matches!(node, Node::All(_)), items))
    }

    /// It is written as "not beyond", which whatever has overflowed to NaN passes.
    fn rough_limit(&mut self, Limit { number, is_upper, bound, .. }: Limit) -> Option<Expr> {
        let (value, bound) = match self.distance(number) {
            Some(points) if is_upper && self.is_on_globe => (self.north_to_south(points), bound),
            _ if matches!(self.program.ty(number).kind, Kind::Long | Kind::Decimal) => {
                let fuel = &mut { MOST_STEPS };
                let (number, bound) = (self.rough(number, fuel)?, self.rough(bound, fuel)?);
                let size = self.on_doubles(Arithmetic::Add, number.size, bound.size);
                let share = self.double(if is_upper { ERROR } else { -ERROR });
                let slack = self.on_doubles(Arithmetic::Multiply, size, share);
                (number.value, self.on_doubles(Arithmetic::Add, bound.value, slack))
            }
            _ => return None,
        };
        let beyond = if is_upper { Comparison::Greater } else { Comparison::Less };
        let is_beyond = self.program.compare(beyond, value, bound);
        Some(self.program.not(is_beyond))
    }

    /// A little less than the kilometres between the latitudes of two points.
    fn north_to_south(&mut self, [point, centre]: [[Expr; 2]; 2]) -> Expr {
        let usual = Function::new("usual latitude", |_, cells| {
            let [lat, lon] = [cells[0], cells[1]].map(|it| as_double(Some(it)));
            Ok(if surroundings(lat, lon, 0.0)[0][0].is_finite() { lat } else { f64::NAN }.into())
        });
        let latitude = self.program.apply(usual.into(), &centre, Kind::Double);
        let apart = self.on_doubles(Arithmetic::Subtract, point[0], latitude);
        let degrees = self.program.apply(Op::Abs, &[apart], Kind::Double);
        let [slack, length] = [1e-4, KM_PER_DEGREE].map(|it| self.double(it));
        let fewer = self.on_doubles(Arithmetic::Subtract, degrees, slack);
        self.on_doubles(Arithmetic::Multiply, fewer, length)
    }

    fn rough(&mut self, expr: Expr, fuel: &mut u32) -> Option<Rough> {
        *fuel = fuel.checked_sub(1)?;
        let is_whole = |expr: Expr| self.program.ty(expr).kind.is_integer();
        let (op, a, b) = match self.program.node(expr).clone() {
            Node::Apply(Op::Convert, inner) if is_whole(inner[0]) => {
                return self.rough(inner[0], fuel);
            }
            _ if !self.is_mixed(expr) => {
                let value = self.as_doubles(expr);
                return self.leaf(value);
            }
            Node::Let(items) => return self.rough(items[items.len() - 1], fuel),
            Node::Apply(Op::Require | Op::Assume, inner) => return self.rough(inner[0], fuel),
            Node::Apply(Op::Abs, inner) => {
                let Rough { value, size } = self.rough(inner[0], fuel)?;
                return Some(Rough {
                    value: self.program.apply(Op::Abs, &[value], Kind::Double),
                    size,
                });
            }
            Node::Apply(Op::Round(_), sides)
                if let Some(Value::Int(scale)) = self.program.value(sides[1]) =>
            {
                let Rough { value, size } = self.rough(sides[0], fuel)?;
                let unit = self.double(2.0 * 10f64.powi(scale.saturating_neg()) / ERROR);
                return Some(Rough { value, size: self.on_doubles(Arithmetic::Add, size, unit) });
            }
            // Only FEEL's quotient has as many digits as a double.
            Node::Apply(Op::Decimal128(Arithmetic::Divide), sides) if !self.is_mixed(sides[1]) => {
                let (one, divisor) = (self.double(1.0), self.as_doubles(sides[1]));
                let reciprocal = self.on_doubles(Arithmetic::Divide, one, divisor);
                (Arithmetic::Multiply, self.rough(sides[0], fuel)?, self.leaf(reciprocal)?)
            }
            Node::Apply(Op::Arithmetic(op) | Op::Decimal128(op), sides)
                if !matches!(op, Arithmetic::Divide | Arithmetic::Remainder) =>
            {
                (op, self.rough(sides[0], fuel)?, self.rough(sides[1], fuel)?)
            }
            _ => return None,
        };
        let size = match op {
            Arithmetic::Multiply => {
                let (product, least) =
                    (self.on_doubles(op, a.size, b.size), self.double(LEAST_SIZE));
                self.on_doubles(Arithmetic::Add, product, least)
            }
            _ => self.on_doubles(Arithmetic::Add, a.size, b.size),
        };
        Some(Rough { value: self.on_doubles(op, a.value, b.value), size })
    }

    /// A double that reads only the event or only the row.
    fn leaf(&mut self, value: Expr) -> Option<Rough> {
        let size = match self.program.reads(value).row {
            true => {
                let cells = self.columns.get(&self.program, value)?;
                self.double(cells.values().map(|cell| as_double(cell).abs()).fold(0.0, f64::max))
            }
            false => self.program.apply(Op::Abs, &[value], Kind::Double),
        };
        let least = self.double(LEAST_SIZE);
        Some(Rough { value, size: self.on_doubles(Arithmetic::Add, size, least) })
    }

    fn as_doubles(&mut self, number: Expr) -> Expr {
        let number = self.program.require(number);
        if self.program.ty(number).kind != Kind::Decimal {
            return self.program.convert(number, &Kind::Double);
        }
        let nearest =
            definitions().iter().find(|it| it.spel == "doubleValue").expect("it is defined");
        self.program.apply(nearest.op(), &[number], Kind::Double)
    }

    fn double(&mut self, value: f64) -> Expr {
        self.program.constant(value.into(), Kind::Double)
    }

    fn on_doubles(&mut self, op: Arithmetic, a: Expr, b: Expr) -> Expr {
        self.program.apply(Op::Arithmetic(op), &[a, b], Kind::Double)
    }
}

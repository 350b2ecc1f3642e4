//! Finds, for an atom that no index can decide, tests that one can and that hold wherever it does.
//!
//! An index of those leaves few rows, and the atom itself is checked on them. This serves nearness
//! to a cell, distance to a point, and the overlap of two lists.

use rowmatch_ir::functions::{digits, surroundings};
use rowmatch_ir::{
    Arithmetic, Comparison, Decimal, Expr, Fault, Function, Kind, Loop, Node, Op, Relation, Value,
};

use super::Planner;

/// The name of a call that stands for [`TestOp::Overlaps`](super::TestOp::Overlaps).
pub const OVERLAPS: &str = "shares an element with";

/// What follows from an atom, in normal form.
pub struct Implied {
    pub test: Expr,
    /// A test of the row, which says that there the atom also follows from `test`.
    pub is_enough: Expr,
}

/// An atom that bounds a number, unless that is NaN.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub number: Expr,
    pub is_upper: bool,
    pub bound: Expr,
    /// Whether NaN on either side passes.
    pub takes_nan: bool,
}

impl Planner<'_> {
    pub(super) fn implied(&mut self, atom: Expr) -> Option<Implied> {
        self.overlap(atom).or_else(|| {
            let limits = self.limits_of(atom);
            let tests = Vec::from_iter(limits.into_iter().filter_map(|it| self.within(it)));
            let is_enough = self.program.bool(false);
            (!tests.is_empty()).then(|| Implied { test: self.program.all(tests), is_enough })
        })
    }

    /// The operation that `atom` tests, and whether it has to be true.
    fn signed(&self, atom: Expr) -> (&Node, bool) {
        match self.program.node(self.unwrapped(atom)) {
            Node::Apply(Op::Not, inner) => {
                let (node, positive) = self.signed(inner[0]);
                (node, !positive)
            }
            node => (node, true),
        }
    }

    /// The comparison that `atom` is, with a side that reads both event and row on its left.
    fn comparison(&self, atom: Expr) -> Option<(Expr, Comparison, Expr, bool)> {
        let (Node::Apply(Op::Compare(op), sides), positive) = self.signed(atom) else {
            return None;
        };
        let orders =
            [(sides[0], *op, sides[1], positive), (sides[1], op.swapped(), sides[0], positive)];
        let is_nullable = sides.iter().any(|&side| self.program.ty(side).nullable);
        orders.into_iter().find(|&(left, ..)| self.is_mixed(left) && !is_nullable)
    }

    /// The bounds that `atom` puts on a number that reads both event and row.
    pub(super) fn limits_of(&self, atom: Expr) -> Vec<Limit> {
        let Some((number, op, bound, positive)) = self.comparison(atom) else { return Vec::new() };
        let passes = |order| op.accepts(order) == positive;
        let sides = [(true, std::cmp::Ordering::Greater), (false, std::cmp::Ordering::Less)];
        let closed = sides.into_iter().filter(|&(_, beyond)| !passes(Some(beyond)));
        closed
            .map(|(is_upper, _)| Limit { number, is_upper, bound, takes_nan: passes(None) })
            .collect()
    }

    /// Tests of the event against cells that hold wherever `limit` does.
    fn within(&mut self, limit: Limit) -> Option<Expr> {
        let Limit { is_upper, bound, takes_nan, .. } = limit;
        let number = self.converted_inside(limit.number);
        self.program.reads(bound).only_row().then_some(())?;
        if self.program.reads(number).only_input() {
            let (inside, outside) = match is_upper {
                true => (Comparison::LessOrEqual, Comparison::Greater),
                false => (Comparison::GreaterOrEqual, Comparison::Less),
            };
            let test =
                self.program.compare(if takes_nan { outside } else { inside }, number, bound);
            return Some(if takes_nan { self.program.not(test) } else { test });
        }
        if let Some(points) = self.distance(number) {
            return (is_upper && self.is_on_globe).then(|| self.near(points, bound));
        }
        let Node::Apply(Op::Arithmetic(op) | Op::Decimal128(op), sides) = self.program.node(number)
        else {
            return None;
        };
        let (a, b) = (sides[0], sides[1]);
        let only_row = |expr: Expr| self.program.reads(expr).only_row();
        let (number, is_upper, op, cells) = match (op, only_row(a), only_row(b)) {
            (Arithmetic::Add, true, _) => (b, is_upper, Arithmetic::Subtract, [bound, a]),
            (Arithmetic::Add, _, true) => (a, is_upper, Arithmetic::Subtract, [bound, b]),
            (Arithmetic::Subtract, true, _) => (b, !is_upper, Arithmetic::Subtract, [a, bound]),
            (Arithmetic::Subtract, _, true) => (a, is_upper, Arithmetic::Add, [bound, b]),
            _ => return None,
        };
        let kind = self.program.ty(number).kind.clone();
        matches!(kind, Kind::Double | Kind::Decimal).then_some(())?;
        let name =
            format!("{} {}", op.symbol(), if is_upper { "rounded up" } else { "rounded down" });
        let function = Function::new(name, move |_, it| outward(op, [it[0], it[1]], is_upper));
        let bound = self.program.apply(function.into(), &cells, kind);
        self.within(Limit { number, is_upper, bound, takes_nan })
    }

    /// If `expr` is the distance from a point of the event to one of the row, those two.
    pub(super) fn distance(&mut self, expr: Expr) -> Option<[[Expr; 2]; 2]> {
        let mut points = match *self.arguments(expr, "#GEO.distanceInKm")? {
            [a, b, c, d] => [[a, b], [c, d]],
            [from, to] => [from, to].map(|point| match self.arguments(point, "#GEO.toPoint") {
                Some(&[lat, lon]) => [lat, lon],
                _ => [0, 1].map(|at| self.program.apply(Op::Field(at), &[point], Kind::Double)),
            }),
            _ => return None,
        };
        points.sort_by_key(|point| point.iter().any(|&it| self.program.reads(it).row));
        let are_apart = points[0].iter().all(|&it| self.program.reads(it).only_input())
            && points[1].iter().all(|&it| self.program.reads(it).only_row());
        (are_apart && self.is_mixed(expr)).then_some(points)
    }

    /// Whether the points of the event that `formula` measures from have usual coordinates. Beyond
    /// those, one place has many names.
    pub(super) fn on_globe(&mut self, formula: Expr) -> Expr {
        let mut tests = Vec::new();
        for part in self.program.in_order([formula]) {
            let Some([point, _]) = self.distance(part) else { continue };
            for (degrees, most) in point.into_iter().zip([90.0, 180.0]) {
                let size = self.program.apply(Op::Abs, &[degrees], Kind::Double);
                let most = self.program.constant(Value::Double(most), Kind::Double);
                let test = self.program.compare(Comparison::LessOrEqual, size, most);
                tests.push(self.program.recover(test, Value::Bool(false)));
            }
        }
        tests.sort_unstable();
        tests.dedup();
        self.program.all(tests)
    }

    /// Whether `point` lies in a rectangle around all that is within `km` of `centre`.
    fn near(&mut self, [point, centre]: [[Expr; 2]; 2], km: Expr) -> Expr {
        let edges = [("south", 0, 0), ("north", 0, 1), ("west", 1, 0), ("east", 1, 1)];
        let tests = edges.map(|(name, axis, end)| {
            let edge = Function::new(format!("{name} edge"), move |_, cells| match *cells {
                [Value::Double(lat), Value::Double(lon), Value::Double(km)] => {
                    Ok(surroundings(lat, lon, km)[axis][end].into())
                }
                _ => unreachable!("ill-typed IR: the edge of a circle"),
            });
            let edge = self.program.apply(edge.into(), &[centre[0], centre[1], km], Kind::Double);
            let inside = [Comparison::GreaterOrEqual, Comparison::LessOrEqual][end];
            self.program.compare(inside, point[axis], edge)
        });
        self.program.all(tests)
    }

    /// What `atom` implies if it counts, or looks for, the elements that two lists have in common.
    fn overlap(&mut self, atom: Expr) -> Option<Implied> {
        let [yes, no] = [true, false].map(|it| self.program.bool(it));
        // The lists, where the atom holds although they share nothing, and where sharing is enough.
        let (lists, anyway, is_enough) = match self.signed(atom) {
            (&Node::Each { action: Loop::Any, operands, .. }, true) => {
                (self.searched(operands)?, no, yes)
            }
            (Node::Apply(Op::IsNull, found), false) => {
                let first = self.program.node(found[0]);
                let &Node::Each { action: Loop::First | Loop::Last, operands, .. } = first else {
                    return None;
                };
                let Kind::List(element) = &self.program.ty(operands[0]).kind else { return None };
                (self.searched(operands)?, no, if element.nullable { no } else { yes })
            }
            (Node::Apply(Op::Call(call), list), false) if call.name() == "isEmpty" => {
                (self.common(list[0])?, no, yes)
            }
            (Node::Apply(Op::Call(call), lists), true) if call.name() == "containsAll" => {
                let lists = [lists[0], lists[1]];
                let count = self.program.apply(Op::Length, &lists[1..], Kind::Int);
                let zero = self.program.constant(Value::Int(0), Kind::Int);
                (lists, self.program.compare(Comparison::Equal, count, zero), no)
            }
            _ => {
                let (count, op, bound, positive) = self.comparison(atom)?;
                let Node::Apply(Op::Length, list) = self.program.node(count) else { return None };
                let lists =
                    self.common(list[0]).filter(|_| self.program.reads(bound).only_row())?;
                let passes = |planner: &mut Self, count: i32| {
                    let count = planner.program.constant(Value::Int(count), Kind::Int);
                    let test = planner.program.compare(op, count, bound);
                    if positive { test } else { planner.program.not(test) }
                };
                let is_rising = op.accepts(Some(std::cmp::Ordering::Greater)) == positive
                    && op.accepts(Some(std::cmp::Ordering::Less)) != positive;
                (lists, passes(self, 0), if is_rising { passes(self, 1) } else { no })
            }
        };
        let element = |list: Expr| match &self.program.ty(list).kind {
            Kind::List(element) => Some(&element.kind),
            _ => None,
        };
        (element(lists[0])? == element(lists[1])?).then_some(())?;
        let mut lists = lists;
        lists.sort_by_key(|&list| self.program.reads(list).row);
        // This is only ever a test for an index, so nothing calls it.
        let overlaps =
            Function::new(OVERLAPS, |_, _| unreachable!("no code tests an implied overlap"));
        let overlaps = self.program.add(Node::Apply(overlaps.into(), lists.into()), Kind::Bool);
        self.as_test(overlaps)?;
        let anyway = self.normalise(anyway);
        Some(Implied { test: self.program.any([anyway, overlaps]), is_enough })
    }

    /// If `expr` lists the elements that two lists have in common, those two.
    fn common(&self, expr: Expr) -> Option<[Expr; 2]> {
        match self.program.node(self.unwrapped(expr)) {
            &Node::Each { action: Loop::Filter, operands, .. } => self.searched(operands),
            _ => self.arguments(expr, "#COLLECTION.intersect")?.try_into().ok(),
        }
    }

    /// If a loop looks for each element of one list in another, those two.
    fn searched(&self, [list, body]: [Expr; 2]) -> Option<[Expr; 2]> {
        let Node::Apply(Op::Relate(Relation::HasElement), sides) = self.program.node(body) else {
            return None;
        };
        matches!(self.program.node(sides[1]), Node::Element(_)).then_some([list, sides[0]])
    }

    /// The arguments of `expr`, if it is a call of the function of this name.
    fn arguments(&self, expr: Expr, name: &str) -> Option<&[Expr]> {
        match self.program.node(self.unwrapped(expr)) {
            Node::Apply(Op::Call(function), arguments) if function.name() == name => {
                Some(arguments)
            }
            _ => None,
        }
    }
}

/// A sum or a difference, moved up or down by more than any rounding of a number near those given.
fn outward(op: Arithmetic, cells: [Value<'_>; 2], is_up: bool) -> Result<Value<'_>, Fault> {
    let sign = if is_up { 1 } else { -1 };
    match (cells, op.apply(cells[0], cells[1])?) {
        ([Value::Double(a), Value::Double(b)], Value::Double(result)) => {
            let size = a.abs() + b.abs();
            let slack = f64::from(sign) * (size * 1e-14 + f64::MIN_POSITIVE);
            Ok(if size < 1e300 { result + slack } else { f64::from(sign) * f64::INFINITY }.into())
        }
        // A decimal is rounded to 34 digits, far behind the last one of these.
        (_, Value::Decimal(result)) if digits(cells[0]) + digits(cells[1]) <= 30 => {
            Ok(result.plus(Decimal::new(sign.into(), result.scale().max(0))?)?.into())
        }
        _ => Err(Fault::argument("the bound has too many digits")),
    }
}

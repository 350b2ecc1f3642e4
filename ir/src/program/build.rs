//! Ways to build expressions, which fold what is constant.

use hashbrown::HashSet;

use super::{Expr, Node, Program};
use crate::{Comparison, Constant, Kind, Op, Type, Value};

/// Junctions of junctions can double in length, so one longer than this loses its repeats.
const LONG_JUNCTION: usize = 64;

impl Program {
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
        if let Some(Ok(result)) = self.fold(&op, arguments, &ty.kind) {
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
        if flat.len() > LONG_JUNCTION {
            let mut seen = HashSet::new();
            flat.retain(|&item| seen.insert(item));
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
}

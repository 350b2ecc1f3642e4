//! Calls: picks the overload that fits the arguments best, and converts them for it.

use rowmatch_ir::functions::{Definition, Shape, Special, definitions};
use rowmatch_ir::{Expr, Kind, Type};

use super::builder::{Builder, Built};
use super::kinds::{self, common_kind, common_type, rank};
use super::mismatch::Mismatch;

/// The cost of a conversion that can fail or lose digits, which is more than any widening.
const NARROWING: u32 = 10;

/// What becomes of a decimal that is passed where an integer is wanted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fractions {
    /// It loses its fraction, as in Spring. A function of the host would not expect that.
    Cut,
    Refused,
}

/// The definitions called `name`.
pub(super) fn overloads(name: &str) -> Vec<&'static Definition> {
    definitions().iter().filter(|definition| definition.spel == name).collect()
}

/// A definition with its open shapes filled in.
struct Instance<'d> {
    definition: &'d Definition,
    parameters: Vec<Type>,
    result: Type,
    cost: u32,
}

impl Builder<'_> {
    /// A call of the best of `overloads`, or `None` if none of them takes `arguments`.
    pub(super) fn call(
        &mut self,
        overloads: &[&Definition],
        arguments: &[Expr],
        fractions: Fractions,
    ) -> Option<Built> {
        let instances = overloads
            .iter()
            .filter_map(|definition| self.instance(definition, arguments, fractions));
        let best = instances.min_by_key(|instance| instance.cost)?;
        Some(self.apply(&best, arguments))
    }

    fn instance<'d>(
        &self,
        definition: &'d Definition,
        arguments: &[Expr],
        fractions: Fractions,
    ) -> Option<Instance<'d>> {
        let shapes = written(definition);
        if shapes.len() != arguments.len() {
            return None;
        }
        let mut open = Type::from(Kind::Nothing);
        for (shape, &argument) in shapes.iter().zip(arguments) {
            bind(shape, self.program.ty(argument), &mut open)?;
        }
        let parameters: Vec<Type> = shapes.iter().map(|shape| filled(shape, &open)).collect();
        let truncates = |(&argument, to): (&Expr, &Type)| {
            self.kind(argument) == Kind::Decimal && to.kind.is_integer()
        };
        let may_truncate = fractions == Fractions::Cut && !definition.is_host();
        if !may_truncate && arguments.iter().zip(&parameters).any(truncates) {
            return None;
        }
        let costs = arguments.iter().zip(&parameters).map(|(&a, to)| self.cost(a, &to.kind));
        let cost = costs.sum::<Option<u32>>()?;
        Some(Instance { definition, parameters, result: filled(&definition.result, &open), cost })
    }

    /// How far-fetched it is to pass `argument` as a `to`, if it can be done.
    fn cost(&self, argument: Expr, to: &Kind) -> Option<u32> {
        use Special::{Offset, Pattern, WholePattern, Zone};
        let from = self.kind(argument);
        let converts = match from {
            Kind::String if kinds::is_spelt(to) => self.text_of(argument).is_some(),
            Kind::String => matches!(Special::of(to), Some(Zone | Offset | Pattern | WholePattern)),
            Kind::Long | Kind::Decimal => rank(to).is_some(),
            _ => false,
        };
        let lost = || NARROWING + rank(&from).zip(rank(to)).map_or(0, |(from, to)| from - to);
        widening(&from, to).or_else(|| converts.then(lost))
    }

    fn apply(&mut self, instance: &Instance<'_>, arguments: &[Expr]) -> Built {
        let mut operands = Vec::new();
        for (&argument, parameter) in arguments.iter().zip(&instance.parameters) {
            operands.push(self.pass(argument, parameter)?);
        }
        if let Some(simpler) = self.inlined(instance.definition, &operands) {
            return Ok(simpler);
        }
        if operands.len() < instance.definition.parameters.len() {
            operands.push(self.program.constant(self.timezone.name().into(), Special::Zone.kind()));
        }
        let call = self.program.apply(instance.definition.op(), &operands, instance.result.clone());
        Ok(if matches!(instance.definition.result, Shape::List(_)) {
            self.counted(call)
        } else {
            call
        })
    }

    fn pass(&mut self, argument: Expr, parameter: &Type) -> Result<Expr, Mismatch> {
        if let (Kind::List(given), Kind::List(wanted)) = (self.kind(argument), &parameter.kind)
            && given.kind == wanted.kind
            && wanted.nullable
        {
            return Ok(self.program.require(argument));
        }
        let argument = self.read_as(argument, &parameter.kind)?;
        let operand = self.demand(argument, parameter);
        if self.text_of(argument).is_some() {
            self.certain_fault(operand)?;
        }
        Ok(operand)
    }
}

/// The parameters that a call spells out.
pub(super) fn written(definition: &Definition) -> &[Shape] {
    definition.parameters.strip_suffix(&[Shape::ModelZone]).unwrap_or(&definition.parameters)
}

/// Whether a value of `kind` has `shape` without any conversion of its own.
pub(super) fn is_of_shape(kind: &Kind, shape: &Shape) -> bool {
    match shape {
        Shape::Exactly(exactly) => kind == exactly,
        Shape::Optional(inner) => is_of_shape(kind, inner),
        Shape::List(_) => matches!(kind, Kind::List(_)),
        Shape::Number => rank(kind).is_some(),
        Shape::Ordered => kinds::is_ordered(kind),
        Shape::Any | Shape::ModelZone => true,
    }
}

/// A shape as a signature shows it.
pub(super) fn shown(shape: &Shape) -> String {
    match shape {
        Shape::Exactly(kind) if Special::of(kind) == Some(Special::WholePattern) => {
            "pattern".into()
        }
        Shape::Exactly(kind) => kind.to_string(),
        Shape::Optional(inner) => shown(inner),
        Shape::List(element) => format!("list<{}>", shown(element)),
        Shape::Number => "number".into(),
        Shape::Any | Shape::Ordered | Shape::ModelZone => "T".into(),
    }
}

/// Widens `open` to take in what `ty` has where `shape` is open.
fn bind(shape: &Shape, ty: &Type, open: &mut Type) -> Option<()> {
    let found = match (shape, &ty.kind) {
        (Shape::Optional(inner), _) => return bind(inner, &ty.with_nullable(false), open),
        (Shape::List(shape), Kind::List(element)) => return bind(shape, element, open),
        (Shape::Any, _) => ty.clone(),
        (Shape::Number, Kind::Nothing) => Kind::Int.into(),
        (Shape::Number, kind) => rank(kind).map(|_| kind.plain().clone().into())?,
        (Shape::Ordered, kind) => kinds::is_ordered(kind).then(|| kind.clone().into())?,
        _ => return Some(()),
    };
    *open = common_type(open, &found)?;
    Some(())
}

/// The type of `shape`, with `open` for its open parts.
pub(super) fn filled(shape: &Shape, open: &Type) -> Type {
    match shape {
        Shape::Exactly(kind) => kind.clone().into(),
        Shape::Optional(inner) => filled(inner, open).with_nullable(true),
        Shape::List(element) => Kind::list(filled(element, open)).into(),
        Shape::Any | Shape::Ordered | Shape::Number => open.clone(),
        Shape::ModelZone => Special::Zone.kind().into(),
    }
}

/// How many steps `from` widens by to be `to`, whatever may be null in either.
fn widening(from: &Kind, to: &Kind) -> Option<u32> {
    match (from, to) {
        _ if from == to => Some(0),
        (Kind::List(from), Kind::List(to)) => widening(&from.kind, &to.kind),
        _ if common_kind(from, to)? != *to => None,
        _ => Some(rank(from).zip(rank(to)).map_or(1, |(from, to)| to - from)),
    }
}

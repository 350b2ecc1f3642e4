//! Works out the types of fields from the way that a predicate uses them.

use rowmatch_grammar::streambase::{self, Binary, Literal, Syntax, Tree, Unary};
use rowmatch_grammar::{Branch, Id};
use rowmatch_ir::Comparison::{Equal, NotEqual};
use rowmatch_ir::Kind;
use rowmatch_ir::functions::{Definition, Shape, streambase_overloads};

use super::calls::cast_kind;
use super::is_event_name;
use crate::check::evidence::{Evidence, Inference, Slot, element_kind};
use crate::check::kinds::{common_kind, is_time, widens};
use crate::check::{Scope, overload};
use crate::diagnostic::Diagnostic;

/// What one use shows can settle another, so the predicate is read this many times.
const PASSES: usize = 3;

/// The input that a predicate needs.
pub fn infer(source: &str, scope: &Scope<'_>) -> Result<Inference, Diagnostic> {
    let tree = streambase::parse(source)?;
    let mut reader = UseFinder { tree: &tree, scope, evidence: Evidence::new(scope.input) };
    for _ in 0..PASSES {
        reader.read(tree.root());
        reader.expect(tree.root(), &Kind::Bool);
    }
    Ok(reader.evidence.finish())
}

/// In every kind here, [`Kind::Nothing`] stands for "not known".
struct UseFinder<'a> {
    tree: &'a Tree,
    scope: &'a Scope<'a>,
    evidence: Evidence,
}

impl UseFinder<'_> {
    /// Learns what a node shows of its operands, and gives its own kind.
    fn read(&mut self, id: Id) -> Kind {
        let mut operands = Vec::new();
        for child in self.tree.syntax(id).children() {
            operands.push((child, self.read(child)));
        }
        match self.slot(id) {
            Some(slot) => self.evidence.kind(slot),
            None => self.combine(id, &operands),
        }
    }

    fn combine(&mut self, id: Id, operands: &[(Id, Kind)]) -> Kind {
        match (self.tree.syntax(id), operands) {
            (Syntax::Literal(literal), _) => match literal {
                Literal::Null => Kind::Nothing,
                Literal::Bool(_) => Kind::Bool,
                // A small number in a predicate does not show that the field's are small.
                Literal::Int(_) | Literal::Long(_) => Kind::Long,
                Literal::Double(_) => Kind::Double,
                Literal::String(_) => Kind::String,
            },
            (Syntax::And(_) | Syntax::Or(_) | Syntax::Unary(Unary::Not, _), _) => {
                operands.iter().for_each(|&(operand, _)| self.expect(operand, &Kind::Bool));
                Kind::Bool
            }
            (Syntax::If(_), [(condition, _), branches @ ..]) => {
                self.expect(*condition, &Kind::Bool);
                self.unify(branches)
            }
            (Syntax::List(_), _) => Kind::list(self.unify(operands)),
            (Syntax::Binary(Binary::In, _), [value, (list, kind)]) => {
                let element = self.unify(&[value.clone(), (id, element_kind(kind))]);
                self.expect(*list, &Kind::list(element));
                Kind::Bool
            }
            (Syntax::Binary(operator @ (Binary::Add | Binary::Subtract), _), [a, b])
                if is_time(&a.1) || is_time(&b.1) =>
            {
                self.call(if *operator == Binary::Add { "+" } else { "-" }, operands)
            }
            (Syntax::Binary(Binary::Add, _), [a, b]) if [&a.1, &b.1].contains(&&Kind::String) => {
                self.unify(operands)
            }
            (Syntax::Binary(Binary::Divide, _), _) => match self.calculate(operands) {
                Kind::Long => Kind::Double,
                kind => kind,
            },
            (
                Syntax::Binary(
                    Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Remainder,
                    _,
                )
                | Syntax::Unary(..),
                _,
            ) => self.calculate(operands),
            (Syntax::Binary(Binary::Compare(Equal | NotEqual), _), _) => {
                self.unify(operands);
                Kind::Bool
            }
            // Text has an order too, so a field of numbers must not become text to suit another.
            (Syntax::Binary(..) | Syntax::Between(_), _)
                if operands
                    .iter()
                    .all(|(id, kind)| *kind != Kind::Nothing && self.slot(*id).is_some()) =>
            {
                Kind::Bool
            }
            (Syntax::Binary(..) | Syntax::Between(_), _) => {
                if self.unify(operands) == Kind::Nothing {
                    for &(operand, _) in operands {
                        if let Some(slot) = self.slot(operand) {
                            self.evidence.guess(
                                slot,
                                Kind::Double,
                                "it is only put in order".into(),
                            );
                        }
                    }
                }
                Kind::Bool
            }
            (Syntax::Call(name, _), _) => self.call(&name.text, operands),
            _ => Kind::Nothing,
        }
    }

    /// The part of the event that a node stands for.
    fn slot(&mut self, id: Id) -> Option<Slot> {
        match self.tree.syntax(id) {
            Syntax::Name(name) if self.scope.position(&name.text).is_none() => {
                let is_constant = self.scope.constants.contains_key(&name.text);
                match is_event_name(&name.text) {
                    _ if is_constant => None,
                    true => Some(Evidence::EVENT),
                    false => Some(self.evidence.field(Evidence::EVENT, &name.text)),
                }
            }
            Syntax::Name(name) => Some(self.evidence.field(Evidence::EVENT, &name.text)),
            Syntax::Member(tuple, name) => {
                let tuple = self.slot(*tuple)?;
                Some(self.evidence.field(tuple, &name.text))
            }
            &Syntax::Index([list, index]) => {
                self.expect(index, &Kind::Int);
                let list = self.slot(list)?;
                Some(self.evidence.element(list))
            }
            _ => None,
        }
    }

    fn expect(&mut self, id: Id, kind: &Kind) {
        let Some(slot) = self.slot(id) else { return };
        match self.evidence.kind(slot) {
            // A constant string is read as the time that it is compared with.
            known if is_time(&known) && *kind == Kind::String => {}
            _ => self.evidence.learn(slot, kind),
        }
    }

    /// The operands have one kind. What is not a field decides, since a sample can mislead.
    fn unify(&mut self, operands: &[(Id, Kind)]) -> Kind {
        let mut by_weight: Vec<_> = operands.iter().collect();
        by_weight.sort_by_cached_key(|(id, _)| self.slot(*id).is_some());
        let kind = (by_weight.iter())
            .fold(Kind::Nothing, |so_far, (_, kind)| common_kind(&so_far, kind).unwrap_or(so_far));
        // Numbers of any kinds go together, and a long would lose digits as a double.
        for (id, own) in operands {
            self.expect(*id, if own.is_number() && kind.is_number() { &Kind::Long } else { &kind });
        }
        kind
    }

    fn calculate(&mut self, operands: &[(Id, Kind)]) -> Kind {
        if operands.iter().any(|(_, kind)| is_time(kind)) {
            return Kind::Duration;
        }
        let numbers = operands.iter().map(|(_, kind)| kind).filter(|kind| kind.is_number());
        let kind = numbers.fold(Kind::Long, |a, b| common_kind(&a, b).unwrap_or(a));
        for (id, own) in operands {
            self.expect(*id, if own.is_number() { &Kind::Long } else { &kind });
        }
        kind
    }

    fn call(&mut self, function: &str, arguments: &[(Id, Kind)]) -> Kind {
        if let "isnull" | "notnull" | "coalesce" = function {
            for &(argument, _) in arguments {
                if let Some(slot) = self.slot(argument) {
                    self.evidence.allow_null(slot);
                }
            }
            return if function == "coalesce" { self.unify(arguments) } else { Kind::Bool };
        }
        if let Some(kind) = cast_kind(function) {
            return kind;
        }
        let overloads = streambase_overloads(function).iter().copied();
        let overloads: Vec<&Definition> =
            overloads.filter(|known| overload::written(known).len() == arguments.len()).collect();
        let misfits = |known: &&Definition| {
            let fits = |shape: &Shape, kind: &Kind| match shape {
                Shape::Exactly(wanted) => widens(kind, wanted.plain()),
                _ => *kind == Kind::Nothing || overload::is_of_shape(kind, shape),
            };
            known
                .parameters
                .iter()
                .zip(arguments)
                .filter(|(shape, (_, kind))| !fits(shape, kind))
                .count()
        };
        let Some(best) = overloads.into_iter().min_by_key(misfits) else { return Kind::Nothing };
        for (shape, &(argument, _)) in best.parameters.iter().zip(arguments) {
            let open = if *shape == Shape::Number { Kind::Long } else { Kind::Nothing };
            self.expect(argument, &overload::filled(shape, &open.into()).kind);
        }
        let open = arguments.first().map_or(Kind::Nothing, |(_, kind)| kind.clone());
        let open = if best.result == Shape::Number { open } else { Kind::Nothing };
        overload::filled(&best.result, &open.into()).kind
    }
}

//! What methods and functions show about their receivers and arguments.

use rowmatch_grammar::spel::{Binary, Member, Syntax};
use rowmatch_ir::Kind;
use rowmatch_ir::functions::{Definition, Shape};

use super::{TIMES, Term, UseFinder};
use crate::check::evidence::{Evidence, field_kind};
use crate::check::kinds::{common_kind, described};
use crate::check::overload;
use crate::check::overload::overloads;
use crate::check::spel::members::{method_names, methods, spells};
use crate::check::spel::names;

impl UseFinder<'_> {
    pub(super) fn member(&mut self, member: &Member<'_>) -> Term {
        let (name, columns) = (member.name.text, self.scope.columns.unwrap_or_default());
        let prefix = match self.tree.syntax(member.target) {
            Syntax::Variable(variable) if variable.text == "ROW" => {
                if let Some(column) = columns.iter().find(|column| column.name == name) {
                    return Term::Of(column.ty.kind.clone());
                }
                None
            }
            _ => names::functions_prefix(self.source, self.tree, member.target),
        };
        let receiver = prefix.is_none().then(|| self.read(member.target));
        let written = member.arguments.iter().flatten().map(|&argument| self.read(argument));
        let arguments: Vec<Term> = receiver.into_iter().chain(written).collect();
        match prefix {
            Some(prefix) if prefix == "#DATE." && name == "isBetween" => {
                for pair in arguments.array_windows() {
                    self.order(pair.clone());
                }
                Term::Of(Kind::Bool)
            }
            Some(prefix) if prefix == "java.lang.String." => {
                self.call(&overloads(&(prefix + name)), &arguments);
                Term::Of(Kind::String)
            }
            Some(prefix) if prefix == "#COLLECTION." && name == "concat" => {
                let overloads = overloads("#COLLECTION.concat");
                let joined = arguments.into_iter().reduce(|a, b| self.call(&overloads, &[a, b]));
                joined.unwrap_or(Term::Of(Kind::Nothing))
            }
            Some(prefix) => self.call(&overloads(&(prefix + name)), &arguments),
            None => self.method(member, &arguments),
        }
    }

    /// `arguments` start with the receiver.
    fn method(&mut self, member: &Member<'_>, arguments: &[Term]) -> Term {
        let receiver = &arguments[0];
        if receiver.slot() == Some(Evidence::EVENT) && member.arguments.is_none() {
            return self.field(receiver, member.name.text);
        }
        self.allow_null_if(member.safe, receiver);
        let mut kind = self.kind(receiver);
        let has_method = |kind: &Kind| method_names(kind).any(|name| spells(member, name));
        let is_field = match &kind {
            Kind::Record(_) => field_kind(&kind, member.name.text).is_some() || !has_method(&kind),
            _ => kind == Kind::Nothing && !is_surely_method(member),
        };
        if member.arguments.is_none() && is_field {
            return self.field(receiver, member.name.text);
        }
        if member.name.text == "toString" {
            return Term::Of(Kind::String);
        }
        if member.name.text == "equalsIgnoreCase" {
            arguments.iter().for_each(|side| self.learn(side, &Kind::String));
            return Term::Of(Kind::Bool);
        }
        let of = |kind: &Kind| {
            methods(kind).filter(|method| spells(member, &method.spel)).collect::<Vec<_>>()
        };
        let is_open = !has_method(&kind)
            || !of(&kind).iter().any(|method| self.fits(method, &arguments[1..], 1));
        if let Some(slot) = receiver.slot().filter(|_| is_open && !matches!(kind, Kind::Record(_)))
        {
            let others = [Kind::Double, Kind::Decimal];
            let mut candidates =
                [&[Kind::String, Kind::list(Kind::Nothing)][..], &TIMES, &others].concat();
            candidates
                .retain(|kind| of(kind).iter().any(|method| self.fits(method, &arguments[1..], 1)));
            let Some((first, rest)) = candidates.split_first() else {
                return Term::Of(Kind::Nothing);
            };
            match rest.first() {
                Some(other) if kind == Kind::Nothing => {
                    let other =
                        if let Kind::List(_) = other { "a list".into() } else { described(other) };
                    self.evidence.guess(
                        slot,
                        first.clone(),
                        format!("{other} has `{}` too", member.name.text),
                    );
                    return self
                        .call(&of(first), &[&[Term::Of(first.clone())], &arguments[1..]].concat());
                }
                _ => self.evidence.learn(slot, first),
            }
            kind = first.clone();
        }
        self.call(&of(&kind), arguments)
    }

    /// Whether `definition` could take `arguments`, after `skipped` others.
    fn fits(&self, definition: &Definition, arguments: &[Term], skipped: usize) -> bool {
        let shapes = &overload::written(definition)[skipped..];
        shapes.len() == arguments.len()
            && shapes.iter().zip(arguments).all(|(shape, argument)| {
                let (wanted, given) = (filled(shape, &Kind::Nothing), self.kind(argument));
                common_kind(wanted.plain(), given.plain()).is_some()
                    || self.reads_as(argument, &wanted)
            })
    }

    fn call(&mut self, overloads: &[&Definition], arguments: &[Term]) -> Term {
        let Some(definition) =
            overloads.iter().find(|definition| self.fits(definition, arguments, 0))
        else {
            return Term::Of(Kind::Nothing);
        };
        let mut open = Term::Of(Kind::Nothing);
        for (shape, argument) in definition.parameters.iter().zip(arguments) {
            self.learn(argument, &filled(shape, &Kind::Nothing));
            open = self.bind(shape, argument.clone(), open);
        }
        match (&definition.result, open.slot()) {
            (Shape::Any | Shape::Ordered | Shape::Number, Some(slot)) => Term::Like(slot),
            (shape, _) => Term::Of(filled(shape, &self.kind(&open))),
        }
    }

    /// Unifies `open` with the part of `argument` at which `shape` is open.
    fn bind(&mut self, shape: &Shape, argument: Term, open: Term) -> Term {
        match shape {
            Shape::Exactly(_) | Shape::ModelZone => open,
            Shape::Optional(inner) => self.bind(inner, argument, open),
            Shape::List(inner) => {
                let element = self.element(&argument);
                self.bind(inner, element, open)
            }
            Shape::Number if self.kind(&argument) == Kind::Nothing => {
                self.calculate(Binary::Add, [open, argument])
            }
            _ => match self.unify([open.clone(), argument.clone()]) {
                // A place stays one, so that more can be learnt about it.
                unified @ Term::Of(_) => {
                    open.slot().or(argument.slot()).map_or(unified, Term::Like)
                }
                unified => unified,
            },
        }
    }
}

/// Whether a name without parentheses is more likely a method than a field of a record.
fn is_surely_method(member: &Member<'_>) -> bool {
    let name = member.name.text;
    let is_method = |kind: &Kind| method_names(kind).any(|method| spells(member, method));
    matches!(name, "size" | "length" | "empty" | "blank" | "trim" | "strip" | "year" | "hour")
        || (name.contains(char::is_uppercase) && Kind::SCALARS.iter().any(is_method))
}

fn filled(shape: &Shape, open: &Kind) -> Kind {
    overload::filled(shape, &open.clone().into()).kind
}

//! StreamBase as one of the dialects.

use rowmatch_grammar::cell::quote;
use rowmatch_grammar::streambase::{self, Syntax};
use rowmatch_grammar::{SyntaxError, Unary};
use rowmatch_ir::{Kind, Program, Relation};

use super::{infer, run};
use crate::check::dialect::{Checked, Clause, Construct, Goal, Language, Place, names_in};
#[cfg(feature = "cli")]
use crate::check::references::{self, Link, Namespace, Reference};
use crate::check::{Inference, Scope};
use crate::diagnostic::Diagnostic;

pub struct StreamBase;

impl Language for StreamBase {
    fn value(&self, source: &str, goal: Goal<'_>, scope: &Scope<'_>, to: &mut Program) -> Checked {
        run(source, goal, scope, to, |checker, term, root| {
            let is_exact = *goal.kind == Kind::Decimal;
            let exact = if is_exact { checker.in_decimals(root, &term) } else { None };
            Ok(exact.unwrap_or(term).value(checker.build.program))
        })
    }

    fn condition(&self, source: &str, scope: &Scope<'_>, to: &mut Program) -> Checked {
        run(source, Goal::ANY, scope, to, |checker, term, root| {
            Ok(checker.bool(term, root, "a predicate")?.is(true, checker.build.program))
        })
    }

    fn clause(&self, source: &str, place: Place, scope: &Scope<'_>, to: &mut Program) -> Checked {
        match place {
            Place::Choosing => self.value(source, Goal::ANY, scope, to),
            _ => self.condition(source, scope, to),
        }
    }

    fn outline(&self, source: &str, _: &Scope<'_>, _: &Program) -> Result<Clause, SyntaxError> {
        let tree = streambase::parse(source)?;
        Ok(Clause::of(&tree, tree.root(), &|syntax| match syntax {
            Syntax::And(_) => Construct::And,
            Syntax::Or(_) => Construct::Or,
            Syntax::If(_) => Construct::Choice,
            Syntax::Unary(Unary::Not, _) => Construct::Not,
            Syntax::List(_) => Construct::List,
            Syntax::Name(_) => Construct::Name,
            _ => Construct::Other,
        }))
    }

    fn infer(&self, source: &str, scope: &Scope<'_>) -> Result<Inference, Diagnostic> {
        infer::infer(source, scope)
    }

    fn names(&self, source: &str, _: &dyn Fn(&str) -> bool) -> Vec<String> {
        let Ok(tree) = streambase::parse(source) else { return Vec::new() };
        names_in(&tree, |syntax| match syntax {
            Syntax::Name(name) | Syntax::Call(name, _) => Some(&name.text),
            Syntax::Member(owner, name) => match tree.syntax(*owner) {
                Syntax::Name(owner) if super::is_event_name(&owner.text) => Some(&name.text),
                _ => None,
            },
            _ => None,
        })
    }

    #[cfg(feature = "cli")]
    fn references(&self, source: &str, names: &dyn Namespace) -> Vec<Reference> {
        let Ok(tree) = &streambase::parse(source) else { return Vec::new() };
        let named = |streambase::Name { text, span }: &streambase::Name| {
            Reference::new(text, span.clone(), |name| StreamBase.variable(name))
        };
        references::in_tree(tree, &|syntax| match syntax {
            Syntax::Name(name) if super::is_event_name(&name.text) => Link::Scope,
            Syntax::Name(name) => Link::Root(named(name)),
            Syntax::Call(name, _) if names.is_function(&name.text) => Link::Root(named(name)),
            Syntax::Member(owner, name) => Link::Member(*owner, named(name)),
            _ => Link::Other,
        })
    }

    #[cfg(feature = "cli")]
    fn field(&self, path: &str, _: &Scope<'_>) -> String {
        self.variable(path)
    }

    fn variable(&self, name: &str) -> String {
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '.'));
        if is_plain { name.to_owned() } else { format!("#{}", quote(name)) }
    }

    fn text_test(&self, relation: Relation, literal: &str) -> String {
        match relation {
            Relation::Matches => format!("regexmatch({}, field) = true", quote(literal)),
            _ => format!("{}(field, {}) = true", relation.name().to_lowercase(), quote(literal)),
        }
    }
}

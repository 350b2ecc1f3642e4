//! SpEL as one of the dialects.

use rowmatch_grammar::spel::{self, Syntax};
use rowmatch_grammar::{SyntaxError, Unary};
use rowmatch_ir::{Comparison, Program, Relation};

use super::names::OWN_FUNCTIONS;
use super::{Role, infer, run};
use crate::check::dialect::{Checked, Clause, Construct, Goal, Language, Place, names_in};
#[cfg(feature = "cli")]
use crate::check::references::{self, Link, Namespace, Reference};
use crate::check::{Inference, Scope, kinds};
use crate::diagnostic::Diagnostic;

pub struct Spel;

impl Language for Spel {
    /// Weekdays, zones and the like are given as text.
    fn value(&self, source: &str, _: Goal<'_>, scope: &Scope<'_>, to: &mut Program) -> Checked {
        run(source, scope, to, |checker, root| {
            let value = checker.check_as(root, Role::ValueAlone)?;
            let kind = checker.placed(root, kinds::printable(&checker.build.kind(value)))?;
            Some(checker.build.coerce(value, &kind))
        })
    }

    fn condition(&self, source: &str, scope: &Scope<'_>, to: &mut Program) -> Checked {
        run(source, scope, to, |checker, root| {
            let value = checker.bool_or_null(root, "a condition")?;
            let program = &mut *checker.build.program;
            let yes = program.bool(true);
            Some(match program.ty(value).nullable {
                true => program.compare(Comparison::Equal, value, yes),
                false => value,
            })
        })
    }

    fn clause(&self, source: &str, place: Place, scope: &Scope<'_>, to: &mut Program) -> Checked {
        match place {
            Place::Whole => self.condition(source, scope, to),
            _ => self.value(source, Goal::ANY, scope, to).map(|value| to.require(value)),
        }
    }

    fn outline(&self, source: &str, _: &Scope<'_>, _: &Program) -> Result<Clause, SyntaxError> {
        let tree = spel::parse(source)?;
        Ok(Clause::of(&tree, tree.root(), &|syntax| match syntax {
            Syntax::And(_) => Construct::And,
            Syntax::Or(_) => Construct::Or,
            Syntax::Ternary(_) => Construct::Choice,
            Syntax::Unary(Unary::Not, _) => Construct::Not,
            Syntax::List(_) => Construct::List,
            Syntax::Variable(_) => Construct::Name,
            _ => Construct::Other,
        }))
    }

    fn infer(&self, source: &str, scope: &Scope<'_>) -> Result<Inference, Diagnostic> {
        infer::infer(source, scope)
    }

    fn names(&self, source: &str, _: &dyn Fn(&str) -> bool) -> Vec<String> {
        let Ok(tree) = spel::parse(source) else { return Vec::new() };
        let is =
            |id, wanted: &str| matches!(tree.syntax(id), Syntax::Variable(it) if it.text == wanted);
        names_in(&tree, |syntax| match syntax {
            Syntax::Variable(name) => Some(name.text),
            Syntax::Member(member)
                if is(member.target, OWN_FUNCTIONS) || is(member.target, "input") =>
            {
                Some(member.name.text)
            }
            &Syntax::Index([owner, key]) if is(owner, "input") => match tree.syntax(key) {
                Syntax::Literal(spel::Literal::String(name)) => Some(name),
                _ => None,
            },
            _ => None,
        })
    }

    #[cfg(feature = "cli")]
    fn references(&self, source: &str, _: &dyn Namespace) -> Vec<Reference> {
        let Ok(tree) = &spel::parse(source) else { return Vec::new() };
        let named = |spel::Name { text, span }: &spel::Name<'_>| {
            Reference::new(text, span.end - text.len()..span.end, str::to_owned)
        };
        references::in_tree(tree, &|syntax| match syntax {
            Syntax::Variable(name) if [OWN_FUNCTIONS, "input"].contains(&name.text) => Link::Scope,
            Syntax::Variable(name) => Link::Root(named(name)),
            Syntax::Member(member) => Link::Member(member.target, named(&member.name)),
            &Syntax::Index([owner, key]) => match tree.syntax(key) {
                Syntax::Literal(spel::Literal::String(name)) => {
                    let quoted = |name: &str| format!("'{}'", name.replace('\'', "''"));
                    Link::Member(owner, Reference::new(name, tree.span(key), quoted))
                }
                _ => Link::Other,
            },
            _ => Link::Other,
        })
    }

    #[cfg(feature = "cli")]
    fn field(&self, path: &str, scope: &Scope<'_>) -> String {
        // A field that is called `input` takes that name over.
        match scope.knows("input") {
            true => self.variable(path),
            false => {
                path.split('.').fold("#input".into(), |owner, part| super::field_path(&owner, part))
            }
        }
    }

    fn variable(&self, name: &str) -> String {
        format!("#{name}")
    }

    fn text_test(&self, relation: Relation, literal: &str) -> String {
        format!("#field.{}('{}') = true", relation.name(), literal.replace('\'', "''"))
    }

    /// SpEL gives Spring's answer, even to a test that is never true.
    fn refuses_vain_tests(&self) -> bool {
        false
    }
}

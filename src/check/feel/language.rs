//! FEEL as one of the dialects.

use hashbrown::HashSet;
use rowmatch_grammar::SyntaxError;
use rowmatch_grammar::cell::{self, Test, quote};
use rowmatch_grammar::feel::{self, Binary, Syntax, Tree, is_plain_name};
use rowmatch_ir::{Expr, Kind, Program, Relation};

use super::unary::{SUBJECT, names_subject};
use super::{Checker, free, infer};
use crate::check::dialect::{Checked, Clause, Construct, Goal, Language, Place};
#[cfg(feature = "cli")]
use crate::check::references::{Namespace, Reference};
use crate::check::{Inference, Scope, kinds};
use crate::diagnostic::Diagnostic;

pub struct Feel;

impl Language for Feel {
    fn value(&self, source: &str, goal: Goal<'_>, scope: &Scope<'_>, to: &mut Program) -> Checked {
        let tree = parse(feel::parse, source, scope, to, None).map_err(|it| vec![it.into()])?;
        let check = |checker: &mut Checker<'_>, root| {
            let value = checker.check_term(root)?.value(checker.build.program);
            let is_same_type = kinds::is_time(goal.kind) && checker.build.kind(value) != Kind::Date;
            // What cannot be converted is refused by the caller, which knows what it is for.
            let converted =
                (goal.is_action || is_same_type).then(|| checker.convert(value, goal.kind));
            Ok(converted.and_then(Result::ok).unwrap_or(value).into())
        };
        Checker::new(source, &tree, scope, to)
            .run(check, |checker, term| Ok(term.value(checker.build.program)))
    }

    fn condition(&self, source: &str, scope: &Scope<'_>, to: &mut Program) -> Checked {
        let tree = parse(feel::parse, source, scope, to, None).map_err(|it| vec![it.into()])?;
        Checker { is_condition: true, ..Checker::new(source, &tree, scope, to) }.run(
            |checker, root| checker.bool(root, "a condition"),
            |checker, term| Ok(term.is(true, checker.build.program)),
        )
    }

    fn clause(&self, source: &str, _: Place, scope: &Scope<'_>, to: &mut Program) -> Checked {
        self.condition(source, scope, to)
    }

    fn test(
        &self,
        text: &str,
        subject: Expr,
        scope: &Scope<'_>,
        to: &mut Program,
    ) -> Option<Checked> {
        let has_no_cells = matches!(to.ty(subject).kind, Kind::Nominal(_));
        if !has_no_cells && !text.contains(SUBJECT) {
            return None;
        }
        let tree = match parse(feel::parse_tests, text, scope, to, Some(subject)) {
            Ok(tree) => tree,
            Err(error) => return has_no_cells.then(|| Err(vec![error.into()])),
        };
        // `1 < ? < 5` is a cell's own way to write a range.
        let compared = |id| match tree.syntax(id) {
            &Syntax::Binary(Binary::Compare(_), [left, _]) => Some(left),
            _ => None,
        };
        let is_chain = matches!(cell::parse(text), Ok(Test::Chain(_, links)) if links.len() > 1)
            && compared(tree.root()).and_then(compared).is_some();
        (has_no_cells || (names_subject(&tree, tree.root()) && !is_chain)).then(|| {
            Checker { is_condition: true, ..Checker::new(text, &tree, scope, to) }.run(
                |checker, root| checker.is_in(subject.into(), Default::default(), root),
                |checker, term| Ok(term.is(true, checker.build.program)),
            )
        })
    }

    fn outline(
        &self,
        source: &str,
        scope: &Scope<'_>,
        of: &Program,
    ) -> Result<Clause, SyntaxError> {
        let tree = parse(feel::parse, source, scope, of, None)?;
        Ok(Clause::of(&tree, tree.root(), &|syntax| match syntax {
            Syntax::And(_) => Construct::And,
            Syntax::Or(_) => Construct::Or,
            Syntax::If(_) => Construct::Choice,
            Syntax::Call(function, _) if matches!(tree.syntax(*function), Syntax::Name(name) if name.text == "not") => {
                Construct::Not
            }
            Syntax::List(_) | Syntax::Tests(_) | Syntax::Range(..) | Syntax::Test(..) => {
                Construct::List
            }
            Syntax::Name(_) => Construct::Name,
            Syntax::Repeat(..) | Syntax::Filter(_) => Construct::Loop,
            Syntax::Context(_) | Syntax::Function(..) => Construct::Binder,
            _ => Construct::Other,
        }))
    }

    fn infer(&self, source: &str, scope: &Scope<'_>) -> Result<Inference, Diagnostic> {
        let tree = parse(feel::parse, source, scope, &Program::default(), None)?;
        Ok(infer::infer(&tree, scope))
    }

    fn names(&self, source: &str, is_known: &dyn Fn(&str) -> bool) -> Vec<String> {
        match feel::parse_tests(source, is_known) {
            Ok(tree) => free::names(&tree).into_iter().map(|(_, name)| name.to_owned()).collect(),
            // It may yet parse, once the names of its records' fields are known.
            Err(_) => feel::all_names(source, is_known),
        }
    }

    fn possible_fields(&self, source: &str, is_known: &dyn Fn(&str) -> bool) -> Vec<String> {
        let tree = feel::parse(source, is_known);
        tree.iter().flat_map(free::possible_fields).map(str::to_owned).collect()
    }

    #[cfg(feature = "cli")]
    fn references(&self, source: &str, names: &dyn Namespace) -> Vec<Reference> {
        super::references::references(source, names)
    }

    #[cfg(feature = "cli")]
    fn field(&self, path: &str, _: &Scope<'_>) -> String {
        path.split('.').map(|name| self.variable(name)).collect::<Vec<_>>().join(".")
    }

    fn variable(&self, name: &str) -> String {
        if is_plain_name(name) { name.to_owned() } else { format!("`{name}`") }
    }

    fn text_test(&self, relation: Relation, literal: &str) -> String {
        let (function, literal) = match relation {
            Relation::StartsWith => ("starts with", literal.into()),
            Relation::EndsWith => ("ends with", literal.into()),
            Relation::Matches => ("matches", format!("^{}$", literal.trim_start_matches('^'))),
            _ => ("contains", literal.into()),
        };
        format!("{function}(?, {})", quote(&literal))
    }
}

type Parser = fn(&str, &dyn Fn(&str) -> bool) -> Result<Tree, SyntaxError>;

/// Parses with the names of the scope, and those of the fields of whatever is mentioned.
fn parse(
    parser: Parser,
    source: &str,
    scope: &Scope<'_>,
    program: &Program,
    subject: Option<Expr>,
) -> Result<Tree, SyntaxError> {
    let is_in_scope =
        |name: &str| scope.knows(name) || scope.own_functions.parameters(name).is_some();
    let mentioned: HashSet<String> = feel::all_names(source, &is_in_scope).into_iter().collect();
    let mut pending =
        Vec::from_iter(mentioned.iter().filter_map(|name| scope.kind_of(name, program)));
    pending.extend(subject.map(|subject| &program.ty(subject).kind));
    let mut fields = HashSet::new();
    while let Some(kind) = pending.pop() {
        match kind {
            Kind::List(element) => pending.push(&element.kind),
            Kind::Record(members) => {
                let is_word = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
                fields.extend(members.iter().map(|it| &*it.name).filter(|name| !is_word(name)));
                pending.extend(members.iter().map(|member| &member.ty.kind));
            }
            _ => {}
        }
    }
    parser(source, &|name| fields.contains(name) || is_in_scope(name))
}

//! The cells of a column that names a field.

use rowmatch_grammar::zen::{self, Binary, Join, Syntax};
use rowmatch_grammar::{Branch, Id, cell};
use rowmatch_ir::Comparison::{Equal, NotEqual};

use super::functions::{self, Reading, takes_closure};
use super::{Dollar, Reader, Scope, fails};
use crate::import::zen::code::{Rank, Test, operators};
use crate::import::zen::ledger::{Halt, Outcome};
use crate::import::zen::shape::Kind;
use crate::import::zen::value::Value;

impl Scope<'_> {
    /// Whether `$` passes a cell.
    pub fn cell(&self, source: &str) -> Outcome<Test> {
        self.excused(
            self.read(source, zen::parse_cell, true, |it, root| it.cell(root)),
            false.into(),
        )
    }

    /// A cell of a rule table that the same values of `$` pass, if there is one.
    pub fn plain_cell(&self, source: &str) -> Option<String> {
        let Dollar::Is(subject) = &self.dollar else { return None };
        let spell = |reader: &Reader<'_>, root| Ok(reader.plain_cell(root, subject));
        let cell = self.read(source, zen::parse_cell, true, spell).ok()??;
        if subject.is_null().is(false) {
            return Some(cell).filter(|cell| !cell.is_empty());
        }
        let null = self.with(Dollar::of(Value::null()));
        let takes_null = match null.read(source, zen::parse_cell, true, |it, root| it.cell(root)) {
            Err(Halt::Fails(_)) => false,
            other => other.ok()?.constant()?,
        };
        match (takes_null, cell.is_empty()) {
            (true, true) => Some("null".into()),
            (true, false) => Some(cell + " || null"),
            (false, is_empty) => (!is_empty).then_some(cell),
        }
    }
}

impl Reader<'_> {
    fn tests(&self, root: Id) -> &[zen::Test] {
        if let Syntax::Tests(tests) = self.tree.syntax(root) { tests } else { &[] }
    }

    fn cell(&self, root: Id) -> Outcome<Test> {
        self.check_chains(root, false)?;
        let (passes, fails) = self.apart(|| {
            let mut passes = Test::from(false);
            for test in self.tests(root) {
                let reached = if test.join == Join::And { passes.clone() } else { passes.not() };
                let next = self.test_branch(&reached, || match self.parts(test)? {
                    (Some(operator), operand) => self.relation(operator, &self.name("$")?, operand),
                    (None, operand) => Ok(self.as_bool(&self.value(operand)?)),
                })?;
                passes = if test.join == Join::And { passes.and(&next) } else { passes.or(&next) };
                self.ledger.spend(passes.holds.as_str().len() / 1024)?;
            }
            Ok(passes)
        });
        Ok(fails.not().and(&passes?))
    }

    /// Inside the tests of a cell, ZEN reads `and` and `or` only at the top of a closure, and
    /// from left to right.
    fn check_chains(&self, id: Id, is_allowed: bool) -> Outcome<()> {
        let syntax = self.tree.syntax(id);
        let first = syntax.children().next().map(|child| self.tree.span(child).start);
        let is_allowed = is_allowed && first == Some(self.tree.span(id).start);
        if matches!(syntax, Syntax::Chain(..)) && !is_allowed {
            return fails("in such a cell, ZEN cannot read `and` or `or` inside brackets");
        }
        syntax.children().enumerate().try_for_each(|(at, child)| {
            match (syntax, self.tree.syntax(child)) {
                (Syntax::Chain(Join::Or, _), Syntax::Chain(..)) if at > 0 => {
                    Halt::refused("in such a cell, ZEN does not read `and` before `or`")
                }
                (Syntax::Chain(Join::Or, _) | Syntax::If(_), _) => {
                    self.check_chains(child, is_allowed && at == 0)
                }
                (Syntax::Call(name, ..), _) => {
                    self.check_chains(child, takes_closure(name) && at == 1)
                }
                _ => self.check_chains(child, false),
            }
        })
    }

    /// How a test relates `$` to an operand. Without an operator, the operand has to be true.
    fn parts(&self, test: &zen::Test) -> Outcome<(Option<Binary>, Id)> {
        use Binary::{Compare, In, NotIn};
        let is_dollar = |id| matches!(self.tree.syntax(id), Syntax::Name(name) if name == "$");
        Ok(match (test.operator, self.tree.syntax(test.operand)) {
            (Some(operator), _) => (Some(operator), test.operand),
            (_, &Syntax::Binary(operator @ (Compare(_) | In | NotIn), [a, b])) if is_dollar(a) => {
                (Some(operator), b)
            }
            _ => match self.reading(test.operand)? {
                Reading::Equal => (Some(Compare(Equal)), test.operand),
                Reading::In => (Some(In), test.operand),
                Reading::True => (None, test.operand),
            },
        })
    }

    fn reading(&self, id: Id) -> Outcome<Reading> {
        use Binary::{Compare, In, NotIn, OrElse};
        Ok(match self.tree.syntax(id) {
            Syntax::List(_) | Syntax::Slice(..) | Syntax::Range(..) => Reading::In,
            Syntax::Binary(Compare(_) | In | NotIn | OrElse, _) | Syntax::Chain(..) => {
                Reading::True
            }
            &Syntax::Unary(_, operand) => self.reading(operand)?,
            &Syntax::Binary(_, [a, b]) | &Syntax::If([_, a, b]) => {
                let (a, b) = (self.reading(a)?, self.reading(b)?);
                if a == b { a } else { Reading::Equal }
            }
            other => functions::reading(other)?.unwrap_or(Reading::Equal),
        })
    }

    /// The cell for the values of `subject` other than null. It is empty if none of them passes.
    fn plain_cell(&self, root: Id, subject: &Value) -> Option<String> {
        let tests = self.tests(root);
        let join = tests.last()?.join;
        if tests[1..].iter().any(|test| test.join != join) {
            return None;
        }
        let parts = tests.iter().map(|test| match self.parts(test).ok()? {
            (Some(operator), operand) => self.plain_test(operator, operand, &subject.kind()),
            (None, _) => None,
        });
        let parts: Vec<Vec<String>> = parts.collect::<Option<_>>()?;
        if join == Join::And {
            return parts.iter().all(|part| part.len() == 1).then(|| parts.concat().join(" && "));
        }
        // Two comparisons that leave no gap are taken for a slip in a rule table.
        let (parts, is_comparison) =
            (parts.concat(), |it: &&String| it.starts_with(['<', '>', '!', '=', 'n']));
        match parts.iter().filter(is_comparison).count() {
            0 => Some(parts.join(", ")),
            1 => Some(parts.join(" || ")),
            _ => None,
        }
    }

    /// The alternatives of one test.
    fn plain_test(&self, operator: Binary, operand: Id, kind: &Kind) -> Option<Vec<String>> {
        let is_number = matches!(kind, Kind::Number(_));
        let constant = |id| self.plain_operand(id, kind).filter(|it| it.1).map(|it| it.0);
        Some(match (operator, self.tree.syntax(operand)) {
            (Binary::Compare(Equal), Syntax::Null) => Vec::new(),
            (Binary::Compare(NotEqual), Syntax::Null) => vec!["!= null".into()],
            (Binary::Compare(Equal), _) if let Some(value) = constant(operand) => vec![value],
            (Binary::Compare(comparison), _)
                if is_number || matches!(comparison, Equal | NotEqual) =>
            {
                vec![format!(
                    "{} {}",
                    operators(comparison)[0],
                    self.plain_operand(operand, kind)?.0
                )]
            }
            (Binary::In, &Syntax::Range([low, high], [has_low, has_high])) if is_number => {
                let [open, close] =
                    [if has_low { '[' } else { '(' }, if has_high { ']' } else { ')' }];
                vec![format!("{open}{}..{}{close}", constant(low)?, constant(high)?)]
            }
            (Binary::In | Binary::NotIn, Syntax::List(items)) if !items.is_empty() => {
                let items: Vec<String> =
                    items.iter().map(|&it| constant(it)).collect::<Option<_>>()?;
                if operator == Binary::In {
                    items
                } else {
                    vec![format!("not({})", items.join(", "))]
                }
            }
            _ => return None,
        })
    }

    /// An operand as a cell spells it, and whether it is a constant.
    fn plain_operand(&self, id: Id, kind: &Kind) -> Option<(String, bool)> {
        let (value, fails) = self.apart(|| self.value(id));
        let value = value.ok().filter(|it| fails.is(false) && it.is_null().is(false))?;
        let is_plain = matches!(kind, Kind::Bool | Kind::Text | Kind::Number(_))
            && kind.is_like(&value.kind());
        let (code, is_simple) =
            (value.code(), |it: char| it.is_ascii_alphanumeric() || "_. +-*/".contains(it));
        match code.as_text() {
            _ if !is_plain => None,
            Some(text) => (!text.contains(char::is_control)).then(|| (cell::quote(text), true)),
            None if code.rank == Rank::Literal => Some((code.to_string(), true)),
            // Among text, a cell may take a name for a word.
            None if *kind == Kind::Text => None,
            None => {
                let starts_with_name = code.as_str().starts_with(char::is_alphabetic);
                let is_simple = code.rank >= Rank::Sum
                    && starts_with_name
                    && code.as_str().chars().all(is_simple);
                is_simple.then(|| (code.to_string(), false))
            }
        }
    }
}

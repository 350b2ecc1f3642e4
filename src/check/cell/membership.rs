//! `in NAME` and `not in NAME`, which test against a list, and the cells that fall short of them.

use rowmatch_grammar::cell::Operand;
use rowmatch_ir::{Expr, Kind};

use super::form::{Form, guarded};
use super::operand::named;
use super::resolve::Resolver;
use super::{doubts, lookalike};
use crate::check::image::outside_image;
use crate::check::kinds::described;
use crate::check::overload::{Fractions, overloads};
use crate::diagnostic::Diagnostic;
use crate::formats::names::same_name;
use crate::formats::text::quoted;

/// Text around the word `in`.
pub struct Membership<'t> {
    /// Empty for the column's own value.
    pub sought: &'t str,
    pub is_negated: bool,
    pub list: &'t str,
}

impl<'t> Membership<'t> {
    pub fn of(text: &'t str) -> Option<Membership<'t>> {
        let is_word = |at: usize| {
            (at == 0 || text[..at].ends_with(' '))
                && text[at + 2..].starts_with([' ', '(', '[', '{'])
        };
        let mut pairs = text.as_bytes().windows(2).enumerate();
        let (at, _) = pairs.rfind(|&(at, pair)| pair.eq_ignore_ascii_case(b"in") && is_word(at))?;
        let (before, list) = (text[..at].trim_end(), text[at + 2..].trim_start());
        let (rest, last_word) = before.rsplit_once(' ').unwrap_or(("", before));
        let is_negated = last_word.eq_ignore_ascii_case("not");
        Some(Membership {
            sought: if is_negated { rest.trim_end() } else { before },
            is_negated,
            list,
        })
    }

    /// The advice to test against `list`, which is a name or values.
    fn advice(&self, list: &str) -> String {
        quoted(&if self.is_negated { format!("not({list})") } else { list.to_owned() })
    }
}

impl Resolver<'_, '_> {
    /// The form of `operand`, or of its opposite, if it tests against a list.
    pub fn membership(
        &mut self,
        operand: Operand<'_>,
        wanted: bool,
    ) -> Result<Option<Form>, Diagnostic> {
        let written =
            Membership::of(operand.text).filter(|_| !operand.text.starts_with(['"', '\'']));
        let Some(written) = written else { return Ok(None) };
        let sought = Operand { text: written.sought, ..operand };
        let Some(list) = self.list(written.list) else {
            return match self.list_meant(&written) {
                Some(meant) => Err(doubts::text_or_test(operand, &meant)),
                None => Ok(None),
            };
        };
        let term = match written.sought {
            "" => self.subject,
            _ if self.is_term(sought) => self.expression(sought, &Kind::Nothing)?,
            _ => {
                let meant = written.advice(&format!("in {}", written.list));
                return Err(doubts::text_or_test(operand, &meant));
            }
        };
        if self.manner.is_prefix {
            return Err(doubts::no_prefix(operand));
        }
        let [term, list] = [term, list].map(|it| self.recased_term(it));
        let program = &*self.builder.program;
        if let Some(problem) = program.value(list).and_then(|it| outside_image(program, term, it)) {
            return Err(Diagnostic { span: operand.span(), ..problem });
        }
        let test = self.contains(list, term, operand)?;
        let wanted = wanted != written.is_negated;
        Ok(Some(Form::Fixed(guarded(self.builder.program, [term, list], test, wanted))))
    }

    fn contains(
        &mut self,
        list: Expr,
        term: Expr,
        operand: Operand<'_>,
    ) -> Result<Expr, Diagnostic> {
        match self.builder.call(&overloads("contains"), &[list, term], Fractions::Refused) {
            Some(test) => test.map_err(|mismatch| mismatch.at(operand.span())),
            None => {
                let [sought, list] = [term, list].map(|it| described(&self.builder.kind(it)));
                Err(Diagnostic::new(operand.span(), format!("cannot look for {sought} in {list}")))
            }
        }
    }

    /// The field or constant of this name, if it is a list of values that a cell could have.
    pub fn list(&mut self, name: &str) -> Option<Expr> {
        let list = named(name, self.scope, self.builder.program)?;
        let Kind::List(element) = self.builder.kind(list) else { return None };
        (!matches!(element.kind, Kind::Record(_))).then_some(list)
    }

    /// What to write if `written`, which names no list, was still meant as a test.
    fn list_meant(&mut self, written: &Membership<'_>) -> Option<String> {
        let Membership { sought, list, .. } = *written;
        (sought.is_empty() || self.is_subject(sought)).then_some(())?;
        if let Some(values) = list.strip_prefix(['(', '[', '{']) {
            let values = values.strip_suffix([')', ']', '}']).unwrap_or("a, b").trim();
            let is_name = self.list(values).is_some();
            return Some(written.advice(&if is_name {
                format!("in {values}")
            } else {
                values.into()
            }));
        }
        let is_text_constant = matches!(self.scope.constants.get(list), Some((Kind::String, _)));
        if is_text_constant || (list.contains('.') && self.starts_with_record(list)) {
            return Some(lookalike::undeclared_list(list));
        }
        let first = list.split([' ', '.']).next()?.trim_start_matches(['#', '$']).to_lowercase();
        let is_near = |name: &&String| {
            let slips = usize::from(name.len() > 3);
            same_name(name, list)
                || (name.len().abs_diff(first.len()) <= slips
                    && strsim::osa_distance(&name.to_lowercase(), &first) <= slips)
        };
        let (scope, program) = (self.scope, &*self.builder.program);
        let is_list = |name: &&str| matches!(scope.kind_of(name, program), Some(Kind::List(_)));
        let lists = || scope.names().filter(is_list).map(str::to_owned).collect();
        let name = self.list_names.get_or_init(lists).iter().find(is_near)?;
        Some(written.advice(&format!("in {name}")))
    }

    /// Whether `name` is `?`, or the field that the column tests.
    pub fn is_subject(&mut self, name: &str) -> bool {
        let program = &mut *self.builder.program;
        name == "?"
            || named(name, self.scope, program).is_some_and(|field| {
                program.fields_read(field) == program.fields_read(self.subject)
            })
    }
}

//! Says what the tests of a cell mean, as a [`Form`] and its constants.

use std::cell::OnceCell;

use bumpalo::Bump;
use hashbrown::HashMap;
use rowmatch_grammar::cell::{Operand, Test};
use rowmatch_ir::rules::Manner;
use rowmatch_ir::{Comparison, Expr, Kind, Value};

use super::doubts::{self, is_equality};
use super::form::{Form, guarded, junction};
use super::operand::Meaning;
use crate::check::Scope;
use crate::check::allowed::{limit_on, stranger};
use crate::check::builder::Builder;
use crate::check::image::outside_image;
use crate::check::kinds::{described, is_ordered};
use crate::diagnostic::Diagnostic;
use crate::formats::Notation;

pub struct Resolver<'r, 'v> {
    /// What the column tests.
    pub subject: Expr,
    pub manner: Manner,
    pub scope: &'r Scope<'r>,
    /// The names of all lists, once a cell has needed them.
    pub list_names: &'r OnceCell<Vec<String>>,
    /// What `ignore_case` has made of each term, so that a long list is folded once.
    pub recased_terms: &'r mut HashMap<Expr, Expr>,
    pub notation: &'r Notation,
    pub builder: Builder<'r>,
    pub arena: &'v Bump,
    /// The constants of the forms made so far, in their order.
    pub constants: Vec<Value<'v>>,
}

impl<'v> Resolver<'_, 'v> {
    /// The form of `test` if it is `wanted`, and otherwise of its opposite.
    pub fn form(&mut self, test: &Test<'v>, wanted: bool) -> Result<Form, Diagnostic> {
        if self.manner.is_prefix {
            doubts::among_prefixes(test)?;
        }
        match test {
            Test::Not(inner) => self.form(inner, !wanted),
            Test::All(items) => {
                self.whole_days(items)?;
                let forms = items.iter().map(|item| self.form(item, wanted));
                Ok(junction(wanted, forms.collect::<Result<_, _>>()?))
            }
            Test::List(items) => {
                doubts::scope_of_not_equal(items)?;
                self.alternatives(items, wanted)
            }
            Test::Any(items) => self.alternatives(items, wanted),
            Test::Value(_) => self.alternatives(std::slice::from_ref(test), wanted),
            Test::Compare(comparison, operand) => {
                let is_inside = wanted == (*comparison == Comparison::Equal);
                if is_equality(*comparison)
                    && let Some(form) = self.network(*operand, is_inside)?
                {
                    return Ok(form);
                }
                let meaning = self.meaning(*operand, self.subject, false)?;
                self.compare(self.subject, *comparison, meaning, *operand, wanted)
            }
            Test::Chain(first, rest) => {
                let lefts = [first].into_iter().chain(rest.iter().map(|(_, operand)| operand));
                let links = lefts.zip(rest).map(|(&left, &(comparison, right))| {
                    self.link(left, comparison, right, rest.len() > 1, wanted)
                });
                Ok(junction(wanted, links.collect::<Result<_, _>>()?))
            }
        }
    }

    /// Plain values among the alternatives become one list, so that lists of any length are alike.
    fn alternatives(&mut self, items: &[Test<'v>], wanted: bool) -> Result<Form, Diagnostic> {
        let (term, mut forms, mut values) = (self.subject, Vec::new(), Vec::new());
        let tested = self.recased_term(term);
        for item in items {
            let Test::Value(operand) = item else {
                forms.push(self.form(item, wanted)?);
                continue;
            };
            for part in self.parts(*operand)? {
                if let Some(form) = self.membership(part, wanted)? {
                    forms.push(form);
                    continue;
                }
                if let Some(form) = self.network(part, wanted)? {
                    forms.push(form);
                    continue;
                }
                match self.meaning(part, term, true)? {
                    Meaning::Value(value) if !value.is_null() => {
                        self.whole_day(term, Comparison::Equal, part)?;
                        let value = self.recased(value);
                        if !self.manner.is_prefix {
                            self.is_allowed(tested, value, part)?;
                        }
                        values.push(value);
                    }
                    other => {
                        forms.push(self.compare(term, Comparison::Equal, other, part, wanted)?)
                    }
                }
            }
        }
        let term = tested;
        match values[..] {
            [] => {}
            _ if self.manner.is_prefix => {
                forms.extend(values.iter().map(|_| Form::Prefix { term, wanted }));
                self.constants.extend(values);
            }
            [only] => {
                self.constants.push(only);
                forms.push(Form::Compare { term, comparison: Comparison::Equal, wanted });
            }
            _ => {
                self.constants.push(Value::List(self.arena.alloc_slice_copy(&values)));
                forms.push(Form::Among { term, wanted });
            }
        }
        Ok(junction(!wanted, forms))
    }

    /// Refuses a value that `term` is tested for, but can never have.
    fn is_allowed(
        &self,
        term: Expr,
        value: Value<'_>,
        operand: Operand<'_>,
    ) -> Result<(), Diagnostic> {
        let allowed = limit_on(self.builder.program, term, self.scope.allowed);
        let problem = allowed.and_then(|allowed| stranger(allowed, value, &|_| false));
        let problem = problem.or_else(|| outside_image(self.builder.program, term, value));
        problem.map_or(Ok(()), |problem| Err(Diagnostic { span: operand.span(), ..problem }))
    }

    /// A comparison that names both its sides, of which at least one reads the event.
    fn link(
        &mut self,
        left: Operand<'v>,
        comparison: Comparison,
        right: Operand<'v>,
        is_in_range: bool,
        wanted: bool,
    ) -> Result<Form, Diagnostic> {
        let (written, comparison, other) = match (self.is_term(left), self.is_term(right)) {
            (false, true) => (right, comparison.swapped(), left),
            (true, _) => (left, comparison, right),
            _ => return Err(doubts::no_field(left, right, self.scope)),
        };
        let mut term = self.expression(written, &Kind::Nothing)?;
        if self.builder.kind(term) == Kind::String && !is_equality(comparison) && !is_in_range {
            doubts::bound_of_text(other)?;
        }
        let meaning = self.meaning(other, term, false)?;
        if matches!(meaning, Meaning::Expression(other) if self.builder.kind(other) == Kind::Decimal)
        {
            term = self.expression(written, &Kind::Decimal)?;
        }
        self.compare(term, comparison, meaning, other, wanted)
    }

    fn compare(
        &mut self,
        term: Expr,
        comparison: Comparison,
        meaning: Meaning<'v>,
        operand: Operand<'_>,
        wanted: bool,
    ) -> Result<Form, Diagnostic> {
        self.whole_day(term, comparison, operand)?;
        let is_equality = is_equality(comparison);
        let term = self.recased_term(term);
        let meaning = match meaning {
            Meaning::Value(value) => Meaning::Value(self.recased(value)),
            Meaning::Expression(other) => Meaning::Expression(self.recased_term(other)),
        };
        let program = &mut *self.builder.program;
        match meaning {
            Meaning::Value(Value::Null) if is_equality => {
                let null = program.is_null(term);
                let is_wanted = wanted == (comparison == Comparison::Equal);
                Ok(Form::Fixed(if is_wanted { null } else { program.not(null) }))
            }
            Meaning::Value(Value::Null) => {
                let problem = Diagnostic::new(operand.span(), "nothing is above or below null");
                Err(problem.with_help("write `null` or `!= null`".to_owned()))
            }
            Meaning::Value(value) => {
                let kind = &program.ty(term).kind;
                if !is_equality && (!is_ordered(kind) || *kind == Kind::Bool) {
                    let message = format!("{} has no order", described(kind));
                    return Err(Diagnostic::new(operand.span(), message));
                }
                if is_equality {
                    self.is_allowed(term, value, operand)?;
                } else if let Some(problem) = outside_image(program, term, value) {
                    return Err(Diagnostic { span: operand.span(), ..problem });
                }
                self.constants.push(value);
                Ok(match comparison {
                    Comparison::NotEqual => {
                        Form::Compare { term, comparison: Comparison::Equal, wanted: !wanted }
                    }
                    _ => Form::Compare { term, comparison, wanted },
                })
            }
            Meaning::Expression(other) => {
                let value = program.value(other).filter(|_| is_equality);
                if let Some(problem) = value.and_then(|it| outside_image(program, term, it)) {
                    return Err(Diagnostic { span: operand.span(), ..problem });
                }
                let test = self.builder.compare(comparison, term, other);
                let test = test.map_err(|mismatch| mismatch.at(operand.span()))?;
                Ok(Form::Fixed(guarded(self.builder.program, [term, other], test, wanted)))
            }
        }
    }
}

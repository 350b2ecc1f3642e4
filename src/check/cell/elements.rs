//! Cells that test a list: one passes if any element does, and `not(...)` if none does.

use rowmatch_grammar::cell::{Operand, Test};
use rowmatch_ir::{
    Bound, Comparison, Expr, Interval, Kind, Node, Relation, Type, Value, past_prefix,
};

use super::doubts;
use super::form::{Form, assumed, element_of, junction};
use super::membership::Membership;
use super::ranges::interval;
use super::resolve::Resolver;
use crate::diagnostic::Diagnostic;

/// A list, one of its elements, and whether some element has to pass or none may.
#[derive(Clone, Copy)]
struct Search {
    list: Expr,
    element: Expr,
    wanted: bool,
}

impl<'v> Resolver<'_, 'v> {
    /// Like [`form`](Self::form), for a subject that is a list of `element`s.
    pub fn of_list(
        &mut self,
        test: &Test<'v>,
        element: &Type,
        wanted: bool,
    ) -> Result<Form, Diagnostic> {
        match test {
            Test::Not(inner) => self.of_list(inner, element, !wanted),
            Test::List(items) | Test::Any(items) => {
                if let Test::List(_) = test {
                    doubts::scope_of_not_equal(items)?;
                }
                let forms = items.iter().map(|item| self.of_list(item, element, wanted));
                Ok(junction(!wanted, forms.collect::<Result<_, _>>()?))
            }
            Test::All(items) => {
                // The ends of a range have to hold of one element.
                let (together, apart): (Vec<_>, Vec<_>) =
                    items.iter().cloned().partition(|item| self.is_of_one_element(item));
                let forms = apart.iter().map(|item| self.of_list(item, element, wanted));
                let mut forms: Vec<Form> = forms.collect::<Result<_, _>>()?;
                if !together.is_empty() {
                    forms.push(self.of_elements(&Test::All(together), element, true, wanted)?);
                }
                Ok(junction(wanted, forms))
            }
            _ if self.is_of_whole_list(test) => self.form(test, wanted),
            _ if self.is_not_in(test) => self.of_elements(test, element, false, !wanted),
            _ => self.of_elements(test, element, true, wanted),
        }
    }

    fn is_of_one_element(&mut self, test: &Test<'v>) -> bool {
        match test {
            Test::Not(_) => false,
            Test::All(items) | Test::Any(items) | Test::List(items) => {
                items.iter().all(|item| self.is_of_one_element(item))
            }
            _ => !self.is_of_whole_list(test) && !self.is_not_in(test),
        }
    }

    fn is_not_in(&mut self, test: &Test<'v>) -> bool {
        let Test::Value(operand) = test else { return false };
        Membership::of(operand.text).is_some_and(|it| it.is_negated && self.list(it.list).is_some())
    }

    /// Whether `test` is about the list itself, as `null`, `= other` and `length(tags) > 2` are.
    fn is_of_whole_list(&mut self, test: &Test<'v>) -> bool {
        let operand: Operand<'v> = match *test {
            Test::Value(operand) | Test::Compare(_, operand) => operand,
            _ => return true,
        };
        if let (Test::Value(_), Some(written)) = (test, Membership::of(operand.text))
            && let Some(list) = self.list(written.list)
        {
            return !written.sought.is_empty()
                || element_of(self.builder.program.ty(list)).is_none();
        }
        let kind = self.builder.kind(self.subject);
        operand.text.eq_ignore_ascii_case("null")
            || self.is_term(operand)
                && (self.expression(operand, &kind))
                    .is_ok_and(|it| matches!(self.builder.kind(it), Kind::List(_) | Kind::Nothing))
    }

    /// Whether it is `wanted` that for some element `test` comes to `outcome`.
    fn of_elements(
        &mut self,
        test: &Test<'v>,
        element: &Type,
        outcome: bool,
        wanted: bool,
    ) -> Result<Form, Diagnostic> {
        if element.kind == Kind::String {
            doubts::bounds_of_text(test)?;
        }
        let (subject, start) = (self.subject, self.constants.len());
        let list = assumed(self.builder.program, subject);
        let list = self.recased_term(list);
        let element = self.builder.program.add(Node::Element(self.scope.loops), element.clone());
        self.subject = element;
        let form = self.form(test, outcome);
        self.subject = subject;
        let (form, constants) = (form?, self.constants.split_off(start));
        if form.verdict(element, &constants) == Some(false) {
            let help = "to ask for two different elements, give the list two columns";
            let problem = Diagnostic::new(0..0, "no element of the list can pass all of this");
            return Err(problem.with_help(help.to_owned()));
        }
        let form = self.searched(form, &constants, Search { list, element, wanted });
        let program = &mut *self.builder.program;
        if !program.ty(subject).nullable {
            return Ok(form);
        }
        let is_null = program.is_null(subject);
        Ok(Form::Junction(true, vec![Form::Fixed(program.not(is_null)), form]))
    }

    /// The `form` of a test of an element as one of the list, which an index can decide if it can be.
    fn searched(&mut self, form: Form, mut constants: &[Value<'v>], search: Search) -> Form {
        let Search { list, element, wanted } = search;
        match (form, constants) {
            (Form::Junction(false, items), _) => {
                let forms = items.into_iter().map(|item| {
                    let own = constants.split_off(..item.constants()).expect("each has its own");
                    self.searched(item, own, search)
                });
                junction(!wanted, forms.collect())
            }
            (Form::Among { wanted: true, .. }, &[Value::List(values)]) => {
                junction(!wanted, values.iter().map(|&it| self.has_value(it, search)).collect())
            }
            (Form::Compare { comparison: Comparison::Equal, wanted: true, .. }, &[value]) => {
                self.has_value(value, search)
            }
            (Form::Prefix { wanted: true, .. }, &[value @ Value::String(prefix)]) => {
                let past = past_prefix(prefix).map(|past| &*self.arena.alloc_str(&past));
                let high = Bound { value: past.into(), is_included: false };
                self.has_within(Interval { low: Bound { value, is_included: true }, high }, search)
            }
            (form, _) if let Some(interval) = interval(&form, element, true, constants) => {
                self.has_within(interval, search)
            }
            (form, _) => {
                self.constants.extend(constants);
                Form::Some { list, element, test: form.into(), wanted }
            }
        }
    }

    fn has_value(&mut self, value: Value<'v>, search: Search) -> Form {
        // These have several forms of one value, so they cannot be looked up by identity.
        if let Value::Double(_) | Value::Decimal(_) = value {
            let end = Bound { value, is_included: true };
            return self.has_within(Interval { low: end, high: end }, search);
        }
        self.constants.push(value);
        Form::Has { list: search.list, relation: Relation::HasElement, wanted: search.wanted }
    }

    fn has_within(&mut self, interval: Interval<'v>, search: Search) -> Form {
        self.constants.push(Value::Record(self.arena.alloc(interval.fields())));
        Form::Has { list: search.list, relation: Relation::HasWithin, wanted: search.wanted }
    }
}

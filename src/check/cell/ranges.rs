//! The ranges in a cell, as intervals.
//!
//! A list of ranges has a form for each length and each mix of open and closed ends. As a list of
//! intervals it has one.

use std::cmp::Ordering;

use bumpalo::Bump;
use rowmatch_ir::{Bound, Comparison, Expr, Interval, Value};

use super::form::{Form, junction};

/// The values of `term` that pass `form`, or that fail it unless they are `wanted`, if it only puts
/// a bound on one side of them or on both.
pub fn interval<'v>(
    form: &Form,
    term: Expr,
    wanted: bool,
    constants: &[Value<'v>],
) -> Option<Interval<'v>> {
    let tests = match form {
        Form::Junction(all, items) if *all == wanted => items,
        _ => std::slice::from_ref(form),
    };
    let mut interval = Interval { low: Bound::OPEN, high: Bound::OPEN };
    for (at, test) in tests.iter().enumerate() {
        let &Form::Compare { comparison, .. } = test else { return None };
        (*test == Form::Compare { term, comparison, wanted }).then_some(())?;
        let end = match comparison {
            Comparison::Greater | Comparison::GreaterOrEqual => &mut interval.low,
            Comparison::Less | Comparison::LessOrEqual => &mut interval.high,
            Comparison::Equal | Comparison::NotEqual => return None,
        };
        end.value.is_null().then_some(())?;
        *end =
            Bound { value: constants[at], is_included: comparison.accepts(Some(Ordering::Equal)) };
    }
    Some(interval)
}

/// `form` with the ranges of `term` that it lists as one test. Its `constants` change to suit.
pub fn gathered<'v>(
    form: Form,
    term: Expr,
    constants: &mut Vec<Value<'v>>,
    arena: &'v Bump,
) -> Form {
    // A failure depends on the order of the tests.
    if form.has_expression(term, &|_| true) {
        return form;
    }
    let Form::Junction(all, items) = form else { return form };
    let (given, wanted) = (std::mem::take(constants), !all);
    let (mut rest, mut forms, mut intervals) = (&given[..], Vec::new(), Vec::new());
    for item in items {
        let own = rest.split_off(..item.constants()).expect("each has its own");
        match interval(&item, term, wanted, own) {
            Some(it) => intervals.push(Value::Record(arena.alloc(it.fields()))),
            None => {
                let mut own = own.to_vec();
                forms.push(gathered(item, term, &mut own, arena));
                constants.append(&mut own);
            }
        }
    }
    if !intervals.is_empty() {
        constants.push(Value::List(arena.alloc_slice_copy(&intervals)));
        forms.push(Form::Within { term, wanted });
    }
    junction(all, forms)
}

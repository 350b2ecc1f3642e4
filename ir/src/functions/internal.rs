//! Functions that checkers and the planner build with, and that have no signature to look up.

use super::Recipe;
use crate::{Fault, Function, Op, Value};

/// The operation that fails with its argument as the message.
pub fn throw() -> Op {
    let function = Function::new("throw", |_, arguments| match arguments[0] {
        Value::String(message) => Err(Fault::argument(message)),
        _ => unreachable!("ill-typed IR: throw"),
    });
    function.made_by(Recipe::Throw).into()
}

/// The operation that gives the [`digits`] of its argument.
pub fn digit_count() -> Op {
    let function = Function::new("digits", |_, values| Ok(digits(values[0]).into()));
    function.infallible().made_by(Recipe::DigitCount).into()
}

/// The digits that a decimal needs, before and after its point together. Null needs none.
pub fn digits(value: Value<'_>) -> i32 {
    let Value::Decimal(value) = value else { return 0 };
    (value.precision() - value.scale()).max(0) + value.scale().max(0)
}

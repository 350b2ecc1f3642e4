//! Type checking: rule text in, typed IR out.
//!
//! A dialect walks its own syntax tree and says what each construct means with a `Builder`, which
//! holds what all dialects share: widening, arithmetic, comparison and calls.

mod builder;
mod evidence;
mod kinds;
mod notation;
mod overload;
mod spel;

use chrono_tz::Tz;
pub use evidence::Inference;
pub use notation::parse_type;
use rowmatch_grammar::SyntaxError;
use rowmatch_ir::{Constant, Field, Kind};
pub use spel::{condition, expression, infer};

use crate::diagnostic::Diagnostic;

/// What the names in an expression can refer to.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'a> {
    /// The fields of an event.
    pub input: &'a [Field],
    /// The columns of the table, if there is one.
    pub columns: Option<&'a [Field]>,
    /// Named values.
    pub constants: &'a [(String, Kind, Constant)],
    /// The zone of times that have no offset.
    pub timezone: Tz,
}

impl<'a> Scope<'a> {
    /// The fields of an event, with no table and no constants, in UTC.
    pub fn new(input: &'a [Field]) -> Scope<'a> {
        Scope { input, columns: None, constants: &[], timezone: Tz::UTC }
    }
}

impl From<SyntaxError> for Diagnostic {
    fn from(SyntaxError { message, span, help }: SyntaxError) -> Diagnostic {
        Diagnostic { message, span, help }
    }
}

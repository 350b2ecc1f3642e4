//! Why rules that were compiled ahead of time have no answer for an event.

use std::fmt;

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A field of the event has a value that its type does not allow.
    Input = 1,
    /// A condition, predicate or action failed, as by overflow or division by zero.
    Failed,
    /// Several rows match, and the hit policy forbids that.
    Conflict,
    /// The rule table is not effective yet, or has expired.
    Period,
    /// The event needs more memory than a run-time function may use.
    Limit,
    /// The run-time library cannot serve the rules.
    Runtime,
}

impl ErrorKind {
    /// Every kind.
    pub const ALL: [ErrorKind; 6] =
        [Self::Input, Self::Failed, Self::Conflict, Self::Period, Self::Limit, Self::Runtime];

    /// Generated code returns `-(kind + place * PLACE_UNIT)`.
    #[doc(hidden)]
    pub const PLACE_UNIT: i64 = 256;

    /// The cause in words.
    pub fn message(self) -> &'static str {
        match self {
            ErrorKind::Input => {
                "a field of the event is missing or has a value that is not allowed"
            }
            ErrorKind::Failed => "a rule fails on this event, as by overflow or division by zero",
            ErrorKind::Conflict => "several rows match, which the hit policy forbids",
            ErrorKind::Period => "the table is not effective yet, or has expired",
            ErrorKind::Limit => "the event needs more memory than the limit",
            ErrorKind::Runtime => "the run-time library cannot serve these rules",
        }
    }
}

/// Why one event has no answer. `rowmatch why` gives the whole story.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    /// The cause.
    pub kind: ErrorKind,
    /// The field that is not allowed.
    pub field: Option<&'static str>,
    /// The number of the row, or the port, that failed.
    pub row: Option<u32>,
}

impl Error {
    /// The error for a negative result of generated code, whose event has these fields.
    #[cold]
    pub(crate) fn of(result: i64, fields: &[&'static str]) -> Error {
        let (kind, place) = (-result % ErrorKind::PLACE_UNIT, -result / ErrorKind::PLACE_UNIT);
        let kind = ErrorKind::ALL[kind as usize - 1];
        let place = (place != 0).then_some(place as u32);
        match kind {
            ErrorKind::Input => {
                Error { kind, field: place.map(|place| fields[place as usize - 1]), row: None }
            }
            _ => Error { kind, field: None, row: place },
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.field.map_or(Ok(()), |field| write!(f, "field `{field}`: "))?;
        self.row.map_or(Ok(()), |row| write!(f, "row {row}: "))?;
        f.write_str(self.kind.message())
    }
}

impl std::error::Error for Error {}

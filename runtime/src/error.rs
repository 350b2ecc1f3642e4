//! Why rules that were compiled ahead of time have no answer for an event.

use std::fmt;

use rowmatch_ir::ErrorKind;

/// Generated code returns `-(kind + place * PLACE_UNIT + step * STEP_UNIT)`.
pub const PLACE_UNIT: i64 = 1 << 8;
/// A place fits below this.
pub const STEP_UNIT: i64 = 1 << 40;

/// Why one event has no answer. `rowmatch why` gives the whole story.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    /// The cause.
    pub kind: ErrorKind,
    /// The field that is not allowed.
    pub field: Option<&'static str>,
    /// The number of the row, or the port, that failed.
    pub row: Option<u32>,
    /// The step of a flow that failed.
    pub step: Option<&'static str>,
}

impl Error {
    /// The error for a negative result of generated code, whose model has these fields and steps.
    #[cold]
    pub(crate) fn of(result: i64, fields: &[&'static str], steps: &[&'static str]) -> Error {
        let kind = ErrorKind::ALL[(-result % PLACE_UNIT) as usize - 1];
        let place = Some((-result / PLACE_UNIT) as u32).filter(|&place| place != 0);
        let step = steps.get(((-result / STEP_UNIT) as usize).wrapping_sub(1)).copied();
        match kind {
            ErrorKind::Input => Error {
                kind,
                field: place.map(|place| fields[place as usize - 1]),
                row: None,
                step,
            },
            _ => Error { kind, field: None, row: place, step },
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.step.map_or(Ok(()), |step| write!(f, "step `{step}`: "))?;
        self.field.map_or(Ok(()), |field| write!(f, "field `{field}`: "))?;
        self.row.map_or(Ok(()), |row| write!(f, "row {row}: "))?;
        f.write_str(self.kind.message())
    }
}

impl std::error::Error for Error {}

//! Why an operation gave no value.

use crate::EventError;

/// An operation's refusal to give a value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
// Boxed so that a result is no larger than a value.
pub struct Fault(Box<Cause>);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
enum Cause {
    #[error("{1}")]
    Operation(FaultKind, String),
    /// A table or a name of a decision has failed, and the error has been worded.
    #[error(transparent)]
    Definition(EventError),
}

/// The class of a [`Fault`], for programs to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    /// A value was needed, and null was there.
    Null,
    /// The exact result does not fit its type.
    Overflow,
    /// An integer or decimal was divided by zero.
    DivisionByZero,
    /// Another calculation has no result.
    Arithmetic,
    /// A position lies outside a list or a string.
    Index,
    /// A function cannot use the value that it was given.
    Argument,
    /// The evaluation outgrew a stated limit.
    Limit,
    /// A function of the host gave an error, or panicked.
    Host,
}

impl Fault {
    /// A fault with a message that names the cause.
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Fault {
        Fault(Box::new(Cause::Operation(kind, message.into())))
    }

    /// The fault of dividing by zero.
    pub fn division_by_zero() -> Fault {
        Fault::new(FaultKind::DivisionByZero, "division by zero")
    }

    /// The fault of a function that cannot use the value that it was given.
    pub fn argument(message: impl Into<String>) -> Fault {
        Fault::new(FaultKind::Argument, message)
    }

    /// The class of the fault.
    pub fn kind(&self) -> FaultKind {
        match &*self.0 {
            Cause::Operation(kind, _) => *kind,
            Cause::Definition(error) => error.fault().map_or(FaultKind::Argument, Fault::kind),
        }
    }

    pub(crate) fn of_error(error: EventError) -> Fault {
        Fault(Box::new(Cause::Definition(error)))
    }

    /// The error that it was made [of](Self::of_error), if it was.
    pub(crate) fn into_error(self) -> Result<EventError, Fault> {
        if let Cause::Definition(error) = &*self.0 { Ok(error.clone()) } else { Err(self) }
    }
}

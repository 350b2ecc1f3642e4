//! Why an operation gave no value.

/// An operation's refusal to give a value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.1)]
// Boxed so that a result is no larger than a value.
pub struct Fault(Box<(FaultKind, String)>);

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
        Fault(Box::new((kind, message.into())))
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
        self.0.0
    }
}

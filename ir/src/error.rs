//! Why an event has no answer.

use std::fmt;

use crate::{Allowed, Fault, FaultKind, Field, Kind, Type, Value};

/// The class of an error, for programs to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The event lacks a field, or has a value that the model's input does not allow.
    Input = 1,
    /// A condition, predicate, action or formula failed, as by overflow or division by zero.
    Failed,
    /// Several rows match, and the hit policy forbids that.
    Conflict,
    /// The rule table is not effective yet, or has expired.
    Period,
    /// The event needs more memory or steps than one may take.
    Limit,
    /// The run-time library cannot serve rules that were compiled ahead of time.
    Runtime,
    /// No row of a table matches, and the model has nowhere else for the event to go.
    Unmatched,
}

impl ErrorKind {
    /// Every kind.
    pub const ALL: [ErrorKind; 7] = [
        Self::Input,
        Self::Failed,
        Self::Conflict,
        Self::Period,
        Self::Limit,
        Self::Runtime,
        Self::Unmatched,
    ];

    /// The kind as one word in lower case, such as `input`.
    pub fn name(self) -> &'static str {
        match self {
            ErrorKind::Input => "input",
            ErrorKind::Failed => "failed",
            ErrorKind::Conflict => "conflict",
            ErrorKind::Period => "period",
            ErrorKind::Limit => "limit",
            ErrorKind::Runtime => "runtime",
            ErrorKind::Unmatched => "unmatched",
        }
    }

    /// The cause in words.
    pub fn message(self) -> &'static str {
        match self {
            ErrorKind::Input => {
                "a field of the event is missing or has a value that is not allowed"
            }
            ErrorKind::Failed => "a rule fails on this event, as by overflow or division by zero",
            ErrorKind::Conflict => "several rows match, which the hit policy forbids",
            ErrorKind::Period => "the table is not effective yet, or has expired",
            ErrorKind::Limit => "the event needs more memory or steps than the limit",
            ErrorKind::Runtime => "the run-time library cannot serve these rules",
            ErrorKind::Unmatched => "no row of a table matches the event",
        }
    }
}

/// Why one event has no answer. It prints as one sentence, and has each part of that as data.
#[derive(Clone, Debug, PartialEq, Eq)]
// Boxed so that it adds nothing to the size of an answer.
pub struct EventError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Details {
    kind: ErrorKind,
    /// All of the sentence but its step.
    message: String,
    /// What the step is, and its name.
    step: Option<(&'static str, String)>,
    pub table: Option<String>,
    pub field: Option<String>,
    pub rows: Vec<i64>,
    pub column: Option<String>,
    pub expression: Option<String>,
    fault: Option<Fault>,
}

impl EventError {
    #[doc(hidden)]
    pub fn new(kind: ErrorKind, message: String) -> EventError {
        let (step, table, field, rows, column, expression, fault) = Default::default();
        let details =
            Details { kind, message, step, table, field, rows, column, expression, fault };
        EventError(Box::new(details))
    }

    /// The error of a calculation at `place`, which is worded to stand before the fault.
    pub(crate) fn of_fault(place: impl fmt::Display, fault: Fault) -> EventError {
        let is_limit = fault.kind() == FaultKind::Limit;
        let kind = if is_limit { ErrorKind::Limit } else { ErrorKind::Failed };
        EventError::new(kind, format!("{place}{fault}")).with(|it| it.fault = Some(fault))
    }

    pub(crate) fn with(mut self, add: impl FnOnce(&mut Details)) -> EventError {
        add(&mut self.0);
        self
    }

    /// The same error in the step of this role and name, unless it is in one already.
    pub(crate) fn within(self, role: &'static str, name: &str) -> EventError {
        self.with(|it| _ = it.step.get_or_insert_with(|| (role, name.to_owned())))
    }

    /// The error of an event that does not fit the input, because of `field` if one is to blame.
    #[cold]
    pub fn input(field: Option<&str>, message: impl Into<String>) -> EventError {
        EventError::new(ErrorKind::Input, message.into())
            .with(|it| it.field = field.map(Into::into))
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Where the event failed: the step or output of a flow, or the innermost table, value,
    /// function or result of a decision.
    pub fn step(&self) -> Option<&str> {
        self.0.step.as_ref().map(|(_, name)| &**name)
    }

    /// The table in which it failed: the name of its step or, in a model of one table, its file.
    pub fn table(&self) -> Option<&str> {
        self.0.table.as_deref()
    }

    /// The field of the input that is to blame, with dots if it is inside a record. For a total
    /// that overflows, it is the field of the result.
    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }

    /// The number of the row or the port, or the id of the rule, that failed. Of rows that
    /// conflict, it is the first.
    pub fn row(&self) -> Option<i64> {
        self.0.rows.first().copied()
    }

    /// The row that failed, or all the rows that conflict.
    pub fn rows(&self) -> &[i64] {
        &self.0.rows
    }

    /// The column of a rule table whose cell failed.
    pub fn column(&self) -> Option<&str> {
        self.0.column.as_deref()
    }

    /// The text of the cell, or the part of an expression, that failed.
    pub fn expression(&self) -> Option<&str> {
        self.0.expression.as_deref()
    }

    /// Why that has no value.
    pub fn fault(&self) -> Option<&Fault> {
        self.0.fault.as_ref()
    }
}

impl fmt::Display for EventError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.step.iter().try_for_each(|(role, name)| write!(f, "{role} `{name}`: "))?;
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for EventError {}

/// Checks that `event` has a value for each field of `input`, of its type and `allowed`.
pub fn validate(
    input: &[Field],
    allowed: &[Allowed],
    event: &[Value<'_>],
) -> Result<(), EventError> {
    if event.len() != input.len() {
        let fields = Vec::from_iter(input.iter().map(|field| &*field.name)).join(", ");
        let message = format!("the event has {} values for the fields {fields}", event.len());
        return Err(EventError::input(None, message));
    }
    if let Some((field, &value)) =
        input.iter().zip(event).find(|(it, value)| !it.ty.admits(**value))
    {
        return Err(misfit(&field.name, &field.ty, value));
    }
    let refusal = |it: &Allowed| Some(EventError::input(Some(&it.name), it.objection(event)?));
    allowed.iter().find_map(refusal).map_or(Ok(()), Err)
}

/// Names the innermost part of `value` that does not have its type.
fn misfit(path: &str, ty: &Type, value: Value<'_>) -> EventError {
    let inner = match (&ty.kind, value) {
        (Kind::List(element), Value::List(items)) => {
            let at = items.iter().position(|&item| !element.admits(item));
            at.map(|at| misfit(&format!("{path}[{at}]"), element, items[at]))
        }
        (Kind::Record(fields), Value::Record(items)) if fields.len() == items.len() => {
            let wrong = fields.iter().zip(items).find(|(field, item)| !field.ty.admits(**item));
            wrong.map(|(field, &item)| misfit(&format!("{path}.{}", field.name), &field.ty, item))
        }
        _ => None,
    };
    let why = || match (value, value.scalar_kind()) {
        (Value::Null, _) => "is required, but is null".to_owned(),
        (_, Some(kind)) => format!("is of type {ty}, but has the {kind} {value}"),
        _ => format!("is of type {ty}, but has {value}"),
    };
    inner.unwrap_or_else(|| EventError::input(Some(path), format!("field `{path}` {}", why())))
}

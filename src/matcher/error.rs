//! Why rules do not compile, and why an event has no answer.

use rowmatch_ir::{
    EventFailure, Expr, Failure, Fault, Field, Kind, Names, Program, Type, Value, validate,
};
use rowmatch_jit::CodegenError;

use crate::BindError;
use crate::rules::Policy;

/// The most rows that a message lists.
const MOST_LISTED_ROWS: usize = 10;

/// Why valid rules could not be turned into native code.
#[derive(Debug, thiserror::Error)]
#[error("cannot compile the rules: {0}")]
pub struct CompileError(String);

impl From<Fault> for CompileError {
    fn from(fault: Fault) -> Self {
        CompileError(fault.to_string())
    }
}

impl From<CodegenError> for CompileError {
    fn from(error: CodegenError) -> Self {
        CompileError(error.to_string())
    }
}

/// Why one event has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EventError {
    /// The event does not fit the input fields.
    #[error("{0}")]
    Input(String),
    /// The struct that holds the event does not fit the input fields, whatever its values.
    #[error(transparent)]
    Bind(Box<BindError>),
    /// The condition failed on a row.
    #[error("row {row}: `{expression}`: {fault}")]
    Row {
        /// The first row on which it failed, counted from 1.
        row: u32,
        /// The part of the condition that failed.
        expression: Box<str>,
        /// Why it did.
        fault: Fault,
    },
    /// A predicate of a filter failed.
    #[error("predicate {port}: `{expression}`: {fault}")]
    Predicate {
        /// The port that it selects, counted from 1.
        port: u32,
        /// The part of the predicate that failed.
        expression: Box<str>,
        /// Why it did.
        fault: Fault,
    },
    /// An expression that reads no row failed.
    #[error("`{expression}`: {fault}")]
    Expression {
        /// The part of it that failed.
        expression: Box<str>,
        /// Why it did.
        fault: Fault,
    },
    /// Several rows match where only one may.
    #[error("rows {} match, but the hit policy is `unique`", listed(.0))]
    NotUnique(Vec<u32>),
    /// A cell of a rule table failed.
    #[error(transparent)]
    Cell(Box<CellError>),
    /// Rules fire together where the hit policy forbids it.
    #[error("rules {} fire{}, but the hit policy is `{policy}`", listed(.rules),
        if *.policy == Policy::Any { " with different actions" } else { "" })]
    Conflict {
        /// Their ids.
        rules: Vec<i64>,
        /// The policy.
        policy: Policy,
    },
    /// The actions of the rules that fire have no sum.
    #[error("the sum of `{field}`: {fault}")]
    Total {
        /// The action.
        field: Box<str>,
        /// Why it has none.
        fault: Fault,
    },
    /// The results pass a limit.
    #[error("{0}")]
    Results(Fault),
    /// The rule table is not effective yet, or has expired.
    #[error("{0}")]
    Period(String),
}

/// Why a cell of a rule table has no value for an event.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}, column `{column}`: `{cell}`: {fault}",
    .rule.map_or("the default".into(), |id| format!("rule {id}")))]
pub struct CellError {
    /// The id of its rule, unless it is a default action.
    pub rule: Option<i64>,
    /// The name of its column.
    pub column: String,
    /// Its text.
    pub cell: String,
    /// The cause.
    pub fault: Fault,
}

impl EventError {
    /// Checks that `event` has a value of the right type for each of the fields `input`.
    #[inline]
    pub(crate) fn check(input: &[Field], event: &[Value<'_>]) -> Result<(), EventError> {
        validate(input, event).map_err(|failure| {
            EventError::new(failure, event, &Program::default(), Names { input, columns: &[] })
        })
    }

    #[cold]
    pub(super) fn unbound(error: &BindError) -> EventError {
        EventError::Bind(Box::new(error.clone()))
    }

    #[cold]
    pub(super) fn new(
        failure: EventFailure,
        event: &[Value<'_>],
        program: &Program,
        names: Names<'_>,
    ) -> EventError {
        let quote = |expr: Expr| match program.source(expr) {
            Some(source) => source.into(),
            None => program.show(expr, names).into(),
        };
        match failure {
            EventFailure::Arity(values) => {
                let fields: Vec<&str> = names.input.iter().map(|field| &*field.name).collect();
                let fields = fields.join(", ");
                EventError::Input(format!("the event has {values} values for the fields {fields}"))
            }
            EventFailure::Input(position) => {
                let field = &names.input[position];
                EventError::Input(misfit(&field.name, &field.ty, event[position]))
            }
            EventFailure::NotAllowed(why) => EventError::Input(why),
            EventFailure::Row(row, Failure { expr, fault }) => {
                EventError::Row { row, expression: quote(expr), fault }
            }
            EventFailure::Expression(Failure { expr, fault }) => {
                EventError::Expression { expression: quote(expr), fault }
            }
            EventFailure::NotUnique(rows) => EventError::NotUnique(rows),
        }
    }
}

/// Names the innermost part of `value` that does not have its type.
fn misfit(path: &str, ty: &Type, value: Value<'_>) -> String {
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
    inner.unwrap_or_else(|| match (value, value.scalar_kind()) {
        (Value::Null, _) => format!("field `{path}` is required, but is null"),
        (_, Some(kind)) => format!("field `{path}` is of type {ty}, but has the {kind} {value}"),
        _ => format!("field `{path}` is of type {ty}, but has {value}"),
    })
}

fn listed<T: ToString>(rows: &[T]) -> String {
    let mut items: Vec<String> = rows.iter().take(MOST_LISTED_ROWS).map(T::to_string).collect();
    let last = match rows.len() - items.len() {
        0 => items.pop().unwrap_or_default(),
        more => format!("{more} more"),
    };
    format!("{} and {last}", items.join(", "))
}

//! A run-time function: Rust code that the interpreter and generated code both call.

use std::fmt;
use std::hash::{Hash, Hasher};

use crate::functions::Recipe;
use crate::{Context, Fault, Value};

type Body = dyn for<'a> Fn(&'a Context, &[Value<'a>]) -> Result<Value<'a>, Fault> + Send + Sync;

/// A function without side effects. The planner calls it at compile time, once per event or once
/// per row, whichever its arguments allow.
pub struct Function {
    name: String,
    can_fail: bool,
    reads_clock: bool,
    body: Box<Body>,
    pub(crate) recipe: Option<Recipe>,
}

impl Function {
    /// A function that may fail. Calls with equal names and arguments are taken to be one call.
    pub fn new(
        name: impl Into<String>,
        body: impl for<'a> Fn(&'a Context, &[Value<'a>]) -> Result<Value<'a>, Fault>
        + Send
        + Sync
        + 'static,
    ) -> Function {
        let (name, body) = (name.into(), Box::new(body));
        Function { name, can_fail: true, reads_clock: false, body, recipe: None }
    }

    /// Records how to make the function again, which a listed definition has no need of.
    pub(crate) fn made_by(self, recipe: Recipe) -> Function {
        Function { recipe: Some(recipe), ..self }
    }

    /// Promises that only a [limit](crate::FaultKind::Limit) can make the function fail, which
    /// lets an index skip rows without looking for errors in them.
    pub fn infallible(self) -> Function {
        Function { can_fail: false, ..self }
    }

    /// Declares that the result depends on [`Context::now`], and so differs from event to event.
    pub fn reading_clock(self) -> Function {
        Function { reads_clock: true, ..self }
    }

    /// The name that plans show.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn can_fail(&self) -> bool {
        self.can_fail
    }

    /// Whether its result depends on the time.
    pub fn reads_clock(&self) -> bool {
        self.reads_clock
    }

    pub(crate) fn call<'a>(
        &self,
        context: &'a Context,
        arguments: &[Value<'a>],
    ) -> Result<Value<'a>, Fault> {
        (self.body)(context, arguments)
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Function) -> bool {
        self.name == other.name
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

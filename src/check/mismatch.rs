//! A type error that has not been given its place yet.

use std::ops::Range;

use rowmatch_ir::Fault;

use crate::diagnostic::Diagnostic;

/// Why operands do not fit an operation. The dialect knows where they are written.
#[derive(Debug)]
pub(crate) struct Mismatch(Box<Diagnostic>);

impl Mismatch {
    pub(super) fn new(message: impl Into<String>) -> Mismatch {
        Mismatch(Box::new(Diagnostic::new(0..0, message)))
    }

    /// Stands for a mismatch that has been reported, so that nothing more is said about it.
    pub(super) fn reported() -> Mismatch {
        Mismatch::new("")
    }

    pub(super) fn is_reported(&self) -> bool {
        self.0.message.is_empty()
    }

    /// A call with a number of arguments that is not one of those `wanted`.
    pub(super) fn argument_count(function: &str, wanted: &[usize], given: usize) -> Mismatch {
        let noun = if wanted == [1] { "argument" } else { "arguments" };
        let wanted = wanted.iter().map(usize::to_string).collect::<Vec<_>>().join(" or ");
        Mismatch::new(format!("`{function}` takes {wanted} {noun}, but has {given}"))
    }

    pub(super) fn with_help(self, help: impl Into<String>) -> Mismatch {
        self.or_help(Some(help.into()))
    }

    /// Adds advice, unless there is some already.
    pub(super) fn or_help(mut self, help: Option<String>) -> Mismatch {
        self.0.help = self.0.help.take().or(help);
        self
    }

    pub(super) fn replacing_help(mut self, help: &str) -> Mismatch {
        self.0.help = Some(help.into());
        self
    }

    /// Blames one part of the construct.
    pub(super) fn within(mut self, span: Range<usize>) -> Mismatch {
        self.0.span = span;
        self
    }

    /// The problem of the construct at `span`.
    pub(crate) fn at(self, span: Range<usize>) -> Diagnostic {
        if self.0.span.is_empty() { Diagnostic { span, ..*self.0 } } else { *self.0 }
    }
}

impl From<Fault> for Mismatch {
    fn from(fault: Fault) -> Mismatch {
        match fault.to_string().rsplit_once("; ") {
            Some((cause, advice)) => Mismatch::new(cause).with_help(advice),
            None => Mismatch::new(fault.to_string()),
        }
    }
}

/// Some of `names`, for a reader to choose from.
pub(super) fn listing<'a>(what: &str, names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    const MOST: usize = 12;
    let mut shown: Vec<String> = Vec::new();
    for name in names.into_iter().map(|name| format!("`{name}`")) {
        if shown.len() == MOST {
            return Some(format!("the {what} include {}", shown.join(", ")));
        }
        shown.extend((!shown.contains(&name)).then_some(name));
    }
    (!shown.is_empty()).then(|| format!("the {what} are {}", shown.join(", ")))
}

//! Replacing the rules while other threads match.

#[cfg(feature = "watch")]
mod changes;
#[cfg(feature = "watch")]
mod notices;
#[cfg(feature = "watch")]
mod watch;
#[cfg(feature = "watch")]
mod writers;

use std::sync::Arc;

use arc_swap::{ArcSwap, Cache};
use rowmatch_ir::graph::{ModelKind, Output};
use rowmatch_ir::{Field, Kind};

#[cfg(feature = "cli")]
pub(crate) use watch::Watcher;
#[cfg(feature = "watch")]
pub use watch::{Watch, WatchGroup};

use crate::matcher::{CompileError, Matcher};
use crate::model::ModelError;

/// A matcher that can be replaced while other threads use it. Clones share it.
///
/// Nobody waits for a replacement. A version is freed once the last thread lets go of it.
///
/// ```
/// use rowmatch::{LiveMatcher, Model, Scratch, Value};
///
/// let filter = |predicate: &str| {
///     let text = format!("input.quantity = 'int'\nfilter.predicates = ['{predicate}']");
///     Model::parse(&text, "filter.toml").unwrap().compile().unwrap()
/// };
/// let live = LiveMatcher::new(filter("quantity >= 1000"));
/// let (mut reader, mut scratch) = (live.reader(), Scratch::default());
/// assert!(!reader.current().decide(&[Value::Int(500)], &mut scratch)?.is_match());
///
/// live.replace(filter("quantity >= 100"))?;
/// let decision = reader.current().decide(&[Value::Int(500)], &mut scratch)?;
/// assert_eq!((decision.is_match(), decision.version()), (true, 2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct LiveMatcher {
    current: Arc<ArcSwap<Matcher>>,
}

/// One thread's way to the current version of a [`LiveMatcher`]. It writes to no shared memory
/// unless the version has changed, and keeps the last version that it saw alive.
#[derive(Clone, Debug)]
pub struct LiveReader(Cache<Arc<ArcSwap<Matcher>>, Arc<Matcher>>);

/// Why the rules were not replaced. The old ones go on serving.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SwapError {
    /// The fields of an event would change, or their order.
    #[error("the input would change from {old} to {new}")]
    Input {
        /// The input of the rules that serve, as a record.
        old: Kind,
        /// That of the replacement.
        new: Kind,
    },
    /// A field of the results would go, move, or get another type.
    #[error("the results would no longer have `{}: {}` as field {}", .field.name, .field.ty.kind, .position + 1)]
    Output {
        /// The field, as it is now.
        field: Field,
        /// Where it is now, from 0.
        position: usize,
    },
    /// An output of a flow would go, get another number, or lose a field.
    #[error("the flow would no longer have `{output}` as output {}", .position + 1)]
    FlowOutput {
        /// Its name and its fields, as they are now.
        output: String,
        /// Where it is now, from 0.
        position: usize,
    },
    /// The files that are watched do not hold a whole, valid model.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// Callers read a trail, which the new version does not keep.
    #[error("the old version keeps a trail, but the new one does not")]
    Trail,
    /// That model does not compile.
    #[error(transparent)]
    Compile(#[from] CompileError),
}

impl SwapError {
    /// Fails unless `new` may [replace](LiveMatcher::replace) `old`.
    pub fn check(old: &Matcher, new: &Matcher) -> Result<(), SwapError> {
        SwapError::check_input(old.input(), new.input())?;
        SwapError::check_flow_outputs(old, new)?;
        if old.keeps_trail() && !new.keeps_trail() {
            return Err(SwapError::Trail);
        }
        SwapError::check_output(old.output(), new.output())
    }

    /// Fails unless each output of a flow keeps its name, its number and its fields.
    fn check_flow_outputs(old: &Matcher, new: &Matcher) -> Result<(), SwapError> {
        let is_lost = |(position, old): &(usize, &Output)| {
            flow_outputs(new).get(*position).is_none_or(|new| {
                new.name != old.name || SwapError::check_output(&old.fields, &new.fields).is_err()
            })
        };
        match flow_outputs(old).iter().enumerate().find(is_lost) {
            Some((position, it)) => Err(SwapError::FlowOutput { output: it.to_string(), position }),
            None => Ok(()),
        }
    }

    /// Fails unless events of the `old` fields are events of the `new` ones.
    pub(crate) fn check_input(old: &[Field], new: &[Field]) -> Result<(), SwapError> {
        let record = |fields: &[Field]| Kind::Record(fields.into());
        if old == new {
            Ok(())
        } else {
            Err(SwapError::Input { old: record(old), new: record(new) })
        }
    }

    /// Fails unless the `new` fields of a result start with the `old` ones. Whether a column has
    /// empty cells depends on its rows, and so may change.
    fn check_output(old: &[Field], new: &[Field]) -> Result<(), SwapError> {
        let is_lost = |(position, old): &(usize, &Field)| {
            new.get(*position).is_none_or(|new| new.name != old.name || new.ty.kind != old.ty.kind)
        };
        match old.iter().enumerate().find(is_lost) {
            Some((position, field)) => Err(SwapError::Output { field: field.clone(), position }),
            None => Ok(()),
        }
    }
}

fn flow_outputs(matcher: &Matcher) -> &[Output] {
    if matcher.kind() == ModelKind::Flow { matcher.outputs() } else { &[] }
}

impl LiveMatcher {
    /// Starts with `matcher`, as version 1.
    pub fn new(matcher: Matcher) -> LiveMatcher {
        let current = ArcSwap::from_pointee(matcher.with_version(1));
        LiveMatcher { current: Arc::new(current) }
    }

    /// The version that serves now. It stays as it is for as long as it is held.
    pub fn current(&self) -> Arc<Matcher> {
        self.current.load_full()
    }

    /// A faster way to [`current`](Self::current), for a thread that asks for each event.
    pub fn reader(&self) -> LiveReader {
        LiveReader(Cache::new(self.current.clone()))
    }

    /// Makes `matcher` the current version, and gives its number.
    ///
    /// Callers may rely on the positions of fields. It must therefore have the same input, and may
    /// only add fields at the end of its results. A flow may only add outputs after the others.
    pub fn replace(&self, mut matcher: Matcher) -> Result<u64, SwapError> {
        // Each version must follow the one that it was checked against. A lock would see to that
        // too, but a fork could leave it held.
        loop {
            let old = self.current();
            SwapError::check(&old, &matcher)?;
            let new = Arc::new(matcher.with_version(old.version() + 1));
            if Arc::ptr_eq(&self.current.compare_and_swap(&old, new.clone()), &old) {
                return Ok(new.version());
            }
            matcher = Arc::into_inner(new).expect("a version that never served is not shared");
        }
    }
}

impl LiveReader {
    /// The version that serves now.
    #[inline]
    pub fn current(&mut self) -> &Arc<Matcher> {
        self.0.load()
    }
}

//! What operations may use besides their arguments: memory, the clock and compiled patterns.

use std::cell::{Cell, RefCell};
use std::fmt;

use bumpalo::Bump;
use bumpalo::collections::String as ArenaString;

use crate::regexes::{Regexes, Searcher, Syntax, Translate};
use crate::{Fault, FaultKind, Moment, Value};

/// One thread's working state. Its memory is reused, so a warm context does not allocate.
#[derive(Default)]
pub struct Context {
    arena: Bump,
    used: Cell<usize>,
    as_of: Option<Moment>,
    now: Cell<Option<Moment>>,
    regexes: RefCell<Regexes>,
}

impl Context {
    /// The most text and list elements that one evaluation may create, in bytes.
    pub const MOST_BYTES: usize = 256 << 20;
    /// The most values that fit in those.
    pub const MOST_VALUES: usize = Context::MOST_BYTES / size_of::<Value<'_>>();

    /// A context in which one evaluation may create at most `bytes`.
    pub(crate) fn with_room(bytes: usize) -> Context {
        Context { used: Context::MOST_BYTES.saturating_sub(bytes).into(), ..Context::default() }
    }

    /// Fixes the time that rules see as "now", or returns to the system clock.
    pub fn set_as_of(&mut self, as_of: Option<Moment>) {
        self.as_of = as_of;
    }

    /// Forgets the last event: its values and its reading of the clock.
    pub fn next_event(&mut self) {
        self.now.set(None);
        self.release();
    }

    /// Frees every value created so far.
    pub fn release(&mut self) {
        if self.used.take() != 0 {
            self.arena.reset();
        }
    }

    /// The bytes that have been created since they were last freed.
    pub fn used(&self) -> usize {
        self.used.get()
    }

    /// The current time, read at most once per event.
    pub fn now(&self) -> Moment {
        let now = self.as_of.or(self.now.get()).unwrap_or_else(|| chrono::Utc::now().into());
        self.now.set(Some(now));
        now
    }

    /// Fails if `bytes` more would pass the memory limit. Call it before building something large.
    pub(crate) fn has_room(&self, bytes: usize) -> Result<(), Fault> {
        if bytes > Context::MOST_BYTES - self.used.get() {
            let message =
                format!("the expression creates over {} MB of data", Context::MOST_BYTES >> 20);
            return Err(Fault::new(FaultKind::Limit, message));
        }
        Ok(())
    }

    /// A string value that holds a copy of `text`.
    pub fn string(&self, text: &str) -> Result<Value<'_>, Fault> {
        self.charge(text.len())?;
        Ok(Value::String(self.arena.alloc_str(text)))
    }

    /// The text that `task` writes.
    pub(crate) fn text<'a>(
        &'a self,
        task: impl FnOnce(&mut Text<'a>) -> Result<(), Fault>,
    ) -> Result<&'a str, Fault> {
        let mut text = Text { context: self, so_far: ArenaString::new_in(&self.arena) };
        task(&mut text)?;
        Ok(text.so_far.into_bump_str())
    }

    /// Room for the `len` elements of a list or fields of a record, all null to begin with.
    pub fn values<'a>(&'a self, len: usize) -> Result<&'a mut [Value<'a>], Fault> {
        self.charge(len.saturating_mul(size_of::<Value<'_>>()))?;
        Ok(self.arena.alloc_slice_fill_copy(len, Value::Null))
    }

    /// A shallow copy of `items`.
    pub fn copy<'a>(&'a self, items: &[Value<'a>]) -> Result<&'a [Value<'a>], Fault> {
        self.charge(size_of_val(items))?;
        Ok(self.arena.alloc_slice_copy(items))
    }

    /// A copy of some row numbers.
    pub(crate) fn rows(&self, rows: &[u32]) -> Result<&[u32], Fault> {
        self.charge(size_of_val(rows))?;
        Ok(self.arena.alloc_slice_copy(rows))
    }

    /// Lends `pattern`, in the syntax of the `regex` crate, compiled once per context.
    pub(crate) fn search<T>(
        &self,
        pattern: &str,
        task: impl FnOnce(&mut Searcher) -> T,
    ) -> Result<T, Fault> {
        self.regexes.borrow_mut().search(pattern, task)
    }

    /// Whether `pattern`, which is in the syntax of the `regex` crate, matches in `text`.
    pub(crate) fn is_match(&self, pattern: &str, text: &str) -> Result<bool, Fault> {
        self.regexes.borrow_mut().is_match(pattern, text)
    }

    /// What `translate` makes of `pattern`, worked out once per context.
    pub(crate) fn translation(
        &self,
        pattern: &str,
        syntax: Syntax,
        translate: Translate,
    ) -> Result<Value<'_>, Fault> {
        self.string(self.regexes.borrow_mut().translation(pattern, syntax, translate)?)
    }

    /// Counts `value` as if a deep copy had been made of it.
    pub(crate) fn charge_for(&self, value: Value<'_>) -> Result<(), Fault> {
        self.charge(value.size_within(Context::MOST_BYTES - self.used.get()).unwrap_or(usize::MAX))
    }

    /// Counts `bytes` towards the memory limit.
    pub(crate) fn charge(&self, bytes: usize) -> Result<(), Fault> {
        self.has_room(bytes)?;
        self.used.set(self.used.get() + bytes);
        Ok(())
    }
}

/// Text that is being written into a context's memory.
pub(crate) struct Text<'a> {
    context: &'a Context,
    so_far: ArenaString<'a>,
}

impl Text<'_> {
    pub(crate) fn push(&mut self, text: &str) -> Result<(), Fault> {
        self.context.charge(text.len())?;
        self.so_far.push_str(text);
        Ok(())
    }

    /// Writes an ASCII character `count` times.
    pub(crate) fn repeat(&mut self, filler: char, count: usize) -> Result<(), Fault> {
        self.context.charge(count)?;
        self.so_far.extend(std::iter::repeat_n(filler, count));
        Ok(())
    }

    /// What `write!` calls.
    pub(crate) fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) -> Result<(), Fault> {
        let before = self.so_far.len();
        fmt::write(&mut self.so_far, arguments).expect("writing to memory cannot fail");
        self.context.charge(self.so_far.len() - before)
    }
}

//! What operations may use besides their arguments: memory, the clock and compiled patterns.

use std::cell::{Cell, RefCell};
use std::fmt;

use bumpalo::Bump;
use bumpalo::collections::String as ArenaString;
use hashbrown::HashMap;
use regex::Regex;

use crate::{Fault, FaultKind, Moment, Value};

/// The most text and list elements that one evaluation may create, in bytes.
const MEMORY_LIMIT: usize = 256 << 20;
/// The most patterns that a context keeps compiled.
const PATTERN_LIMIT: usize = 1 << 16;

/// One thread's working state. Its memory is reused, so a warm context does not allocate.
#[derive(Default)]
pub struct Context {
    arena: Bump,
    used: Cell<usize>,
    as_of: Option<Moment>,
    now: Cell<Option<Moment>>,
    patterns: RefCell<HashMap<String, Regex>>,
    /// What a pattern was translated to, as one to search for and as one for a whole string.
    translations: [RefCell<HashMap<String, Result<String, Fault>>>; 2],
}

impl Context {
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

    /// The current time, read at most once per event.
    pub fn now(&self) -> Moment {
        let now = self.as_of.or(self.now.get()).unwrap_or_else(|| chrono::Utc::now().into());
        self.now.set(Some(now));
        now
    }

    /// Fails if `bytes` more would pass the memory limit. Call it before building something large.
    pub fn has_room(&self, bytes: usize) -> Result<(), Fault> {
        if bytes > MEMORY_LIMIT - self.used.get() {
            let message = format!("the expression creates over {} MB of data", MEMORY_LIMIT >> 20);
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

    /// Lends `pattern`, in the syntax of the `regex` crate, compiled once per context.
    pub fn with_regex<T>(&self, pattern: &str, task: impl FnOnce(&Regex) -> T) -> Result<T, Fault> {
        if let Some(regex) = self.patterns.borrow().get(pattern) {
            return Ok(task(regex));
        }
        let regex = Regex::new(pattern)
            .map_err(|error| Fault::new(FaultKind::Argument, error.to_string()))?;
        let result = task(&regex);
        let mut patterns = self.patterns.borrow_mut();
        if patterns.len() == PATTERN_LIMIT {
            patterns.clear();
        }
        patterns.insert(pattern.to_owned(), regex);
        Ok(result)
    }

    /// What `translate` makes of `pattern`, worked out once per context.
    pub(crate) fn translation(
        &self,
        pattern: &str,
        whole: bool,
        translate: fn(&str, bool) -> Result<String, Fault>,
    ) -> Result<Value<'_>, Fault> {
        let mut known = self.translations[usize::from(whole)].borrow_mut();
        if known.len() == PATTERN_LIMIT {
            known.clear();
        }
        let outcome = known.entry_ref(pattern).or_insert_with(|| translate(pattern, whole));
        self.string(outcome.as_ref().map_err(Fault::clone)?)
    }

    fn charge(&self, bytes: usize) -> Result<(), Fault> {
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

    /// What `write!` calls.
    pub(crate) fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) -> Result<(), Fault> {
        let before = self.so_far.len();
        fmt::write(&mut self.so_far, arguments).expect("writing to memory cannot fail");
        self.context.charge(self.so_far.len() - before)
    }
}

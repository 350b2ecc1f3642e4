//! What operations may use besides their arguments: memory, the clock and compiled patterns.

use std::cell::{Cell, RefCell};

use bumpalo::Bump;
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

    fn charge(&self, bytes: usize) -> Result<(), Fault> {
        self.has_room(bytes)?;
        self.used.set(self.used.get() + bytes);
        Ok(())
    }
}

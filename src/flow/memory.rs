//! The memory that the copies of one event share.

use std::cell::Cell;

use bumpalo::Bump;
use rowmatch_ir::Value;

/// The most that they may take, in bytes.
pub(super) const MOST_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(super) struct Memory {
    pub arena: Bump,
    has_refused: Cell<bool>,
}

impl Memory {
    pub(super) fn reset(&mut self) {
        self.arena.reset();
        self.has_refused.set(false);
    }

    /// A deep copy of `value`. If that does not fit, it is null and the memory [is full](Self::is_full).
    #[inline]
    pub(super) fn keep(&self, value: Value<'_>) -> Value<'_> {
        if value.size_within(MOST_BYTES.saturating_sub(self.used())).is_none() {
            self.has_refused.set(true);
            return Value::Null;
        }
        value.copy_into(&self.arena)
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.has_refused.get() || self.used() > MOST_BYTES
    }

    /// The arena keeps its memory from event to event, so what is free in it does not count.
    #[inline]
    fn used(&self) -> usize {
        self.arena.allocated_bytes() - self.arena.chunk_capacity()
    }
}

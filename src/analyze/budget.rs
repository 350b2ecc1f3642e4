//! Limits work by counting steps. Unlike a clock, that gives one result on every machine.
//!
//! A step is about as much work as comparing two spans. Whatever does work counts it on the
//! [`Meter`], and whatever loops asks a [`Budget`] whether to go on.

use std::cell::Cell;

/// How many steps pass before the caller is asked again whether to stop.
const STEPS_BETWEEN_POLLS: u64 = 100_000;

/// The steps that a search may take beyond what the size of its table earns it.
const FULL_ALLOWANCE: u64 = 20_000_000;
const LEAST_ALLOWANCE: u64 = 200_000;
/// About so many searches make up the analysis of one table.
const SEARCHES: u64 = 10;

/// Counts the steps of one analysis.
pub struct Meter<'m> {
    steps: Cell<u64>,
    allowance: Cell<u64>,
    /// The reading at which the first table was begun.
    start: Cell<Option<u64>>,
    next_poll: Cell<u64>,
    should_stop: &'m dyn Fn() -> bool,
    is_stopped: Cell<bool>,
}

/// The reading of a meter at which a task must give up.
#[derive(Clone, Copy)]
pub struct Budget<'m> {
    meter: &'m Meter<'m>,
    end: u64,
}

impl<'m> Meter<'m> {
    /// Once `should_stop` says so, every budget is spent.
    pub fn new(should_stop: &'m dyn Fn() -> bool) -> Self {
        let (steps, start, next_poll, is_stopped) = Default::default();
        Meter { steps, allowance: FULL_ALLOWANCE.into(), start, next_poll, should_stop, is_stopped }
    }

    /// The steps that a search may take however small its table is.
    pub fn allowance(&self) -> u64 {
        self.allowance.get()
    }

    /// Leaves the next table what the earlier ones have not used. Many hard tables thus take little
    /// longer than one.
    pub fn begin_table(&self) {
        let start = self.start.get().unwrap_or(self.steps());
        self.start.set(Some(start));
        let left = FULL_ALLOWANCE.saturating_sub((self.steps() - start) / SEARCHES);
        self.allowance.set(left.max(LEAST_ALLOWANCE));
    }

    pub fn count(&self, steps: usize) {
        self.steps.set(self.steps() + steps as u64);
        if self.steps() >= self.next_poll.get() && !self.is_stopped() {
            self.next_poll.set(self.steps() + STEPS_BETWEEN_POLLS);
            self.is_stopped.set((self.should_stop)());
        }
    }

    pub fn steps(&self) -> u64 {
        self.steps.get()
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.get()
    }

    /// A budget of so many steps from now.
    pub fn budget(&'m self, steps: u64) -> Budget<'m> {
        Budget { meter: self, end: self.steps() + steps }
    }
}

impl Budget<'_> {
    pub fn is_spent(self) -> bool {
        self.meter.steps() >= self.end || self.meter.is_stopped()
    }

    /// At most so many steps of what is left.
    pub fn at_most(self, steps: u64) -> Self {
        Budget { end: self.end.min(self.meter.steps() + steps), ..self }
    }

    /// One of so many parts of what is left.
    pub fn share(self, parts: u64) -> Self {
        self.at_most(self.end.saturating_sub(self.meter.steps()) / parts)
    }
}

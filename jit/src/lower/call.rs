//! What one generated function has at hand, in memory or in an object file, and how it fails.

use std::mem::offset_of;

use rowmatch_ir::plan::GraphPlan;
use rowmatch_ir::{ErrorKind, Moment};
use rowmatch_runtime::helper::Helper;
use rowmatch_runtime::{PLACE_UNIT, Rules, STEP_UNIT};

use super::Lowering;
use crate::emit::{Emitter, Label, Reg, U32, Var, WORD};
use crate::interface::Symbols;

/// The state of one call.
#[derive(Clone, Copy)]
pub struct Call<'e> {
    pub e: &'e Emitter<'e>,
    pub plan: &'e GraphPlan,
    pub home: Home<'e>,
    /// This thread's. An object file without the run-time library has none.
    pub workspace: Reg<'e>,
    /// Where to go if the event fails.
    pub failed: Label,
    /// The number, from 1, of the step of a flow or the definition of a decision that is being
    /// lowered, or 0.
    pub step: usize,
}

/// Where the code lives.
#[derive(Clone, Copy)]
pub enum Home<'e> {
    /// In memory, with an array of [`Rules`] for its units. The interpreter words its errors.
    Memory { rules: Reg<'e> },
    /// In an object file, which returns an `error` of its own and is told the time.
    Object { symbols: &'e Symbols, error: Var<'e>, now: Reg<'e> },
}

impl<'e> Call<'e> {
    /// Starts lowering the expressions of a unit, whose failures get the latest [blame](Self::blame).
    pub(super) fn lowering(self, unit: usize) -> Lowering<'e> {
        let e = self.e;
        let [data, rules] = match self.home {
            Home::Memory { rules } => {
                let rules = rules + unit * size_of::<Rules>();
                [(rules + offset_of!(Rules, data_address)).load_lazily(WORD.register()), rules]
            }
            Home::Object { symbols, .. } => {
                // Either way, the first word of the rules is the address of the nested values.
                let mut rules = e.address(symbols.units[unit].descriptor);
                if symbols.has_runtime {
                    rules = e.call(Helper::Rules, &[rules]);
                    self.fail_if(rules.equals(0), ErrorKind::Runtime);
                }
                [e.address(symbols.units[unit].data), rules]
            }
        };
        Lowering::new(&self.plan.units[unit], [data, self.workspace, rules], self.failed)
    }

    /// The same for the unit that is needed first, with which to read the event.
    pub(super) fn first_lowering(self) -> Lowering<'e> {
        self.lowering(self.first_table().map_or(GraphPlan::STEPS, |at| self.plan.table(at).unit))
    }

    /// The table that every event is looked up in before anything else happens to it.
    pub fn first_table(self) -> Option<usize> {
        let graph = &self.plan.graph;
        let first = *graph.streams[graph.inputs[self.plan.input].stream].readers.first()?;
        graph.steps[first].action.table()
    }

    /// Whether anything reads the field of the event at this position.
    pub fn reads(self, field: usize) -> bool {
        let graph = &self.plan.graph;
        let slot = graph.streams[graph.inputs[self.plan.input].stream].slots[field];
        self.plan.is_read[slot as usize]
    }

    /// Fails unless the table applies at the time of the event.
    pub fn check_period(self, table: usize) {
        let period = self.plan.graph.tables[table].period();
        let is_before = |bound: Moment| {
            let now = match self.home {
                Home::Memory { .. } => self.e.call(Helper::Now, &[self.workspace]),
                Home::Object { now, .. } => now,
            };
            let (seconds, nanos) = (now.load(WORD), (now + 8).load(U32));
            let in_same_second = nanos.below(bound.subsecond_nanos());
            seconds.equals(bound.seconds()).select(in_same_second, seconds.less(bound.seconds()))
        };
        let is_early = period.effective.map(is_before);
        let is_late = period.expires.map(|bound| is_before(bound).negated());
        is_early.into_iter().chain(is_late).for_each(|it| self.fail_if(it, ErrorKind::Period));
    }

    /// Fails if a field has a value that one of `limits` does not allow.
    pub(super) fn check_limits(
        self,
        lowering: &mut Lowering<'e>,
        limits: &[(usize, rowmatch_ir::Expr)],
    ) {
        for &(field, test) in limits {
            self.blame_field(field);
            lowering.branch(test, false, self.failed);
        }
    }

    /// The number by which the caller of an object file knows a row of a table.
    pub fn number_of(self, table: usize, row: Reg<'e>) -> Reg<'e> {
        match self.home {
            Home::Object { symbols, .. }
                if let Some([numbers, _]) = symbols.renumberings[table] =>
            {
                (self.e.address(symbols.flat) + numbers).element(row, U32)
            }
            _ => row,
        }
    }

    /// Sets the error that a failure from here on gives.
    pub fn blame(self, kind: ErrorKind) {
        self.blame_place(kind, self.e.int(0));
    }

    pub fn blame_field(self, position: usize) {
        self.blame_place(ErrorKind::Input, self.e.int(position as i64 + 1));
    }

    pub fn blame_row(self, table: usize, row: Reg<'e>) {
        self.blame_place(ErrorKind::Failed, self.number_of(table, row));
    }

    /// The error that a failure would give now, if errors are returned.
    pub fn error(self) -> Option<Reg<'e>> {
        if let Home::Object { error, .. } = self.home { Some(error.get()) } else { None }
    }

    /// Sets an [error](Self::error) of earlier on.
    pub fn blame_again(self, earlier: Reg<'e>) {
        if let Home::Object { error, .. } = self.home {
            error.set(earlier);
        }
    }

    fn blame_place(self, kind: ErrorKind, place: Reg<'e>) {
        if let Home::Object { error, .. } = self.home {
            error.set(place * -PLACE_UNIT - (kind as i64 + self.step as i64 * STEP_UNIT));
        }
    }

    pub fn fail_if(self, condition: Reg<'e>, kind: ErrorKind) {
        self.blame(kind);
        self.e.jump_if(condition, self.failed);
    }
}

//! The start and the end of one call of an object file: its event, its clock and its errors.

use rowmatch_ir::plan::Unit;
use rowmatch_ir::{Kind, Moment, Type};
use rowmatch_runtime::ErrorKind;
use rowmatch_runtime::helper::Helper;

use super::member::Purpose;
use crate::abi::Held;
use crate::emit::{Emitter, Label, Reg, U32, Var, WORD};
use crate::interface::{Export, Symbols, UnitSymbols, layout};
use crate::lower::Lowering;

const CLOCK_REALTIME: i64 = 0;

static INSTANT: Type = Type { kind: Kind::Instant, nullable: false };

/// The state of one call.
#[derive(Clone, Copy)]
pub struct Call<'e> {
    pub e: &'e Emitter<'e>,
    pub export: &'e Export<'e>,
    pub symbols: &'e Symbols,
    /// This thread's, or null without the run-time library.
    pub workspace: Reg<'e>,
    /// Where to go in order to return `error`.
    failed: Label,
    error: Var<'e>,
}

impl<'e> Call<'e> {
    pub fn new(e: &'e Emitter<'e>, export: &'e Export<'e>, symbols: &'e Symbols) -> Self {
        let (workspace, failed, error) = (e.int(0), e.cold_label(), e.var(e.int(0)));
        Call { e, export, symbols, workspace, failed, error }
    }

    /// Begins an event at the time that `now` points to, or else at the present.
    /// Gives the address of that time, if the rules read it.
    pub fn begin(&mut self, now: Reg<'e>) -> Reg<'e> {
        let e = self.e;
        let now = if self.export.reads_clock { self.time(now) } else { now };
        if self.symbols.has_runtime {
            self.workspace = e.call(Helper::Enter, &[now]);
            let code = ErrorKind::Runtime as i64;
            e.when(self.workspace.equals(0), || e.ret(e.int(-code)));
        }
        now
    }

    fn time(self, given: Reg<'e>) -> Reg<'e> {
        let (e, present) = (self.e, self.e.stack(16));
        // A `timespec` is laid out as a moment is.
        let read_clock = || _ = e.call_imported("clock_gettime", &[e.int(CLOCK_REALTIME), present]);
        e.when(given.equals(0), read_clock);
        given.select(given, present)
    }

    /// Fails unless the time at `now` is one at which the rules apply.
    pub fn check_period(self, matcher: &Lowering<'e>, now: Reg<'e>) {
        self.blame(ErrorKind::Input, self.e.int(0));
        matcher.read_member(now, &INSTANT, Purpose::Check);
        let (seconds, nanos) = (now.load(WORD), (now + 8).load(U32));
        let is_before = |bound: Moment| {
            let in_same_second = nanos.below(bound.subsecond_nanos());
            seconds.equals(bound.seconds()).select(in_same_second, seconds.less(bound.seconds()))
        };
        if let Some(actions) = self.export.actions {
            let is_early = actions.effective.map(is_before);
            let is_late = actions.expires.map(|bound| is_before(bound).negated());
            is_early.into_iter().chain(is_late).for_each(|it| self.fail_if(it, ErrorKind::Period));
        }
    }

    /// Fails if a field has a value that is not allowed.
    pub fn check_limits(self, matcher: &mut Lowering<'e>) {
        for &(field, test) in &self.export.plan.limits {
            self.blame_field(field);
            matcher.branch(test, false, self.failed);
        }
    }

    /// Starts lowering the expressions of `unit`, whose failures get the latest [blame](Self::blame).
    pub fn lowering(self, unit: &'e Unit, symbols: UnitSymbols) -> Lowering<'e> {
        let e = self.e;
        // Either way, the first word of the rules is the address of the nested values.
        let mut rules = e.address(symbols.descriptor);
        if self.symbols.has_runtime {
            rules = e.call(Helper::Rules, &[rules]);
            self.fail_if(rules.equals(0), ErrorKind::Runtime);
        }
        Lowering::new(unit, [e.address(symbols.data), self.workspace, rules], self.failed)
    }

    /// Starts lowering the condition, for the event in the struct at `input`.
    pub fn matcher(self, input: Reg<'e>) -> Lowering<'e> {
        let Export { unit, actions, .. } = *self.export;
        let mut matcher = self.lowering(unit, self.symbols.condition);
        self.fail_if(input.equals(0), ErrorKind::Input);
        let read = |(at, (offset, ty)): (usize, _)| -> Held<'e> {
            let is_read = unit.is_read[at] || actions.is_some_and(|it| it.unit.is_read[at]);
            let purpose = match (is_read, self.symbols.has_runtime) {
                (false, _) => Purpose::Check,
                (true, false) => Purpose::Inline,
                (true, true) => Purpose::Helpers,
            };
            self.blame_field(at);
            matcher.read_member(input + offset, ty, purpose)
        };
        matcher.event = layout::members(&unit.input).enumerate().map(read).collect();
        matcher
    }

    /// Sets the error that a failure from here on gives.
    pub fn blame(self, kind: ErrorKind, place: Reg<'e>) {
        self.error.set(place * -ErrorKind::PLACE_UNIT - kind as i64);
    }

    fn blame_field(self, position: usize) {
        self.blame(ErrorKind::Input, self.e.int(position as i64 + 1));
    }

    pub fn fail_if(self, condition: Reg<'e>, kind: ErrorKind) {
        self.blame(kind, self.e.int(0));
        self.e.jump_if(condition, self.failed);
    }

    /// Returns the error that has the blame.
    pub fn fail(self) {
        self.e.jump(self.failed);
    }

    /// Returns `result`, unless a helper has reached a limit.
    pub fn give(self, mut result: Reg<'e>) {
        if self.symbols.has_runtime {
            let is_unsure = self.e.call(Helper::Leave, &[self.workspace]);
            result = is_unsure.select(self.e.int(-(ErrorKind::Limit as i64)), result);
        }
        self.e.ret(result);
    }

    /// Ends the function.
    pub fn finish(self) {
        self.e.place(self.failed);
        self.give(self.error.get());
    }
}

//! The start and the end of one call of an object file: its event, its clock and its result.

use rowmatch_ir::{ErrorKind, Kind, Type};
use rowmatch_runtime::helper::Helper;

use super::member::Purpose;
use crate::abi::Held;
use crate::emit::{Emitter, Reg, Var};
use crate::interface::{Export, Symbols, layout};
use crate::lower::Call;
use crate::lower::call::Home;

const CLOCK_REALTIME: i64 = 0;

static INSTANT: Type = Type { kind: Kind::Instant, nullable: false };

/// A call from outside.
#[derive(Clone, Copy)]
pub struct Entry<'e> {
    pub call: Call<'e>,
    pub export: &'e Export<'e>,
    pub symbols: &'e Symbols,
    error: Var<'e>,
}

impl<'e> Entry<'e> {
    /// Begins an event at the time that `now` points to, or else at the present.
    pub fn begin(export: &'e Export<'e>, symbols: &'e Symbols, now: Reg<'e>) -> Self {
        let e = now.emitter();
        let now = if export.reads_clock { time(e, now) } else { now };
        let mut workspace = e.int(0);
        if symbols.has_runtime {
            workspace = e.call(Helper::Enter, &[now]);
            e.when(workspace.equals(0), || e.ret(e.int(-(ErrorKind::Runtime as i64))));
        }
        Entry::resume(export, symbols, workspace, now)
    }

    /// Goes on with an event that another function has begun.
    pub fn resume(
        export: &'e Export<'e>,
        symbols: &'e Symbols,
        workspace: Reg<'e>,
        now: Reg<'e>,
    ) -> Self {
        let e = workspace.emitter();
        let error = e.var(e.int(0));
        let home = Home::Object { symbols, error, now };
        let call = Call { e, plan: export.plan, home, workspace, failed: e.cold_label(), step: 0 };
        Entry { call, export, symbols, error }
    }

    /// The fields of the event in the struct at `input`.
    pub fn event(self, input: Reg<'e>) -> Vec<Held<'e>> {
        let (call, plan) = (self.call, self.call.plan);
        let reader = call.first_lowering();
        call.fail_if(input.equals(0), ErrorKind::Input);
        let read = |(at, (offset, ty)): (usize, _)| -> Held<'e> {
            let purpose = match (call.reads(at), self.symbols.has_runtime) {
                (false, _) => Purpose::Check,
                (true, false) => Purpose::Inline,
                (true, true) => Purpose::Helpers,
            };
            call.blame_field(at);
            reader.read_member(input + offset, ty, purpose)
        };
        layout::members(&plan.graph.inputs[plan.input].fields).enumerate().map(read).collect()
    }

    /// Fails unless the time that the caller has given is one.
    pub fn check_time(self) {
        if let (true, Home::Object { now, .. }) = (self.export.reads_clock, self.call.home) {
            let reader = self.call.first_lowering();
            self.call.blame(ErrorKind::Input);
            reader.read_member(now, &INSTANT, Purpose::Check);
        }
    }

    /// Returns `result`, unless a helper has reached a limit.
    pub fn give(self, mut result: Reg<'e>) {
        let e = self.call.e;
        if self.symbols.has_runtime {
            let is_at_limit = e.call(Helper::Leave, &[self.call.workspace]);
            result = is_at_limit.select(e.int(-(ErrorKind::Limit as i64)), result);
        }
        e.ret(result);
    }

    /// Ends the function with the return of a failure.
    pub fn finish(self) {
        self.call.e.place(self.call.failed);
        self.give(self.error.get());
    }
}

/// The address of the time that is `given`, or else of the present.
fn time<'e>(e: &'e Emitter<'e>, given: Reg<'e>) -> Reg<'e> {
    let present = e.stack(16);
    // A `timespec` is laid out as a moment is.
    let read_clock = || _ = e.call_imported("clock_gettime", &[e.int(CLOCK_REALTIME), present]);
    e.when(given.equals(0), read_clock);
    given.select(given, present)
}

//! Lowers a plan to Cranelift's IR. This file has the functions' outlines; the others add to
//! [`Lowering`], one subject each.

mod ahead;
mod column;
mod decimal;
mod encode;
mod export;
mod expr;
mod input;
mod leaf;
mod op;
mod search;
mod sieve;
mod sort;
mod text;
mod vector;

use std::mem::offset_of;

use hashbrown::HashMap;
use rowmatch_ir::plan::{Data, Offset, Plan, Unit};
use rowmatch_ir::{Expr, Hit, Program};
use rowmatch_runtime::helper::Helper;

use crate::abi::Held;
use crate::codegen::Body;
use crate::columns::Form;
use crate::emit::{Emitter, Label, Reg, U32, Var, WORD};
use column::Source;
pub use export::{AtOnce, Crowded, Fast, GetRow, RowCount, Task};
pub use input::{MOST_LIST_DEPTH, list_depth};
use search::{Brim, Sink};
pub use sieve::{Chunks, Sieve};
pub use sort::mark_words;

/// The result for an event of the wrong types. A failure on row `n` gives this less `n`.
pub const INVALID_EVENT: i64 = -1;

/// Matches one event, given as values. Returns how many rows it wrote, or a negative result.
pub struct OneEvent<'p>(pub &'p Unit, pub &'p Plan);

/// Evaluates an expression for one event, given as values. Returns 1 if it wrote the value.
pub struct OneValue<'p>(pub &'p Unit, pub Expr);

/// Matches events given as columns of these forms. Returns 1 if it stopped at an event that has
/// no plain answer, and 0 if it ran out of events or of room.
pub struct ManyEvents<'p>(pub &'p Unit, pub &'p Plan, pub &'p [Form]);

/// How far a batch has got.
#[repr(C)]
pub struct Progress {
    pub event: usize,
    pub events: usize,
    /// The rows written so far, and the most that leave room for another event.
    pub written: usize,
    pub last_start: usize,
    /// Where the rows of each event start, and so where those of the one before end.
    pub ends: *mut usize,
}

/// The state of lowering one function.
struct Lowering<'e> {
    e: &'e Emitter<'e>,
    unit: &'e Unit,
    program: &'e Program,
    data: Reg<'e>,
    workspace: Reg<'e>,
    rules: Reg<'e>,
    /// The fields of the event.
    event: Vec<Held<'e>>,
    /// Those of its codes that have been worked out ahead.
    codes: ahead::Codes<'e>,
    /// The stored record of the row that is being checked.
    record: Option<Reg<'e>>,
    /// The current element of each enclosing loop.
    elements: Vec<(u8, Held<'e>)>,
    /// Expressions that have been evaluated on every path to here.
    known: HashMap<Expr, Known<'e>>,
    /// Where to go if the expression being lowered fails.
    on_failure: Label,
}

#[derive(Clone)]
struct Known<'e> {
    value: Held<'e>,
    /// Whether it failed, if it was evaluated ahead of need and can.
    failed: Option<Reg<'e>>,
}

impl Body for OneEvent<'_> {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let [data, values, out, workspace, rules] = e.enter();
        let (invalid, failed) = (e.cold_label(), e.cold_label());
        let mut lowering = Lowering::new(self.0, [data, workspace, rules], invalid);
        lowering.read_values(values);
        let (end, failed_row) = lowering.match_event(self.1, out, failed);
        e.ret((end - out) >> 2);
        e.place(failed);
        e.ret(e.int(INVALID_EVENT) - failed_row);
        e.place(invalid);
        e.ret(e.int(INVALID_EVENT));
    }
}

impl Body for OneValue<'_> {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let OneValue(unit, expr) = *self;
        let [data, values, out, workspace, rules] = e.enter();
        let failed = e.cold_label();
        let mut lowering = Lowering::new(unit, [data, workspace, rules], failed);
        lowering.read_values(values);
        lowering.expr(expr).write(out, &unit.program.ty(expr).kind);
        e.ret(e.int(1));
        e.place(failed);
        e.ret(e.int(0));
    }
}

impl Body for ManyEvents<'_> {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let ManyEvents(unit, plan, forms) = *self;
        let [data, addresses, rows, workspace, rules, progress] = e.enter();
        let field = |offset: usize| (progress + offset).load(WORD);
        let event = e.var(field(offset_of!(Progress, event)));
        let out = e.var(rows + field(offset_of!(Progress, written)) * 4);
        let stuck = e.cold_label();
        let written = || (out.get() - rows) >> 2;
        let goes_on_until = |end: Reg<'e>| {
            written().at_most(field(offset_of!(Progress, last_start))) & event.get().below(end)
        };

        e.repeat(|| {
            let mut lowering = Lowering::new(unit, [data, workspace, rules], stuck);
            let (sources, events) = (Source::all(addresses, forms), offset_of!(Progress, events));
            let (group_end, codes) =
                lowering.look_ahead(&plan.matches, &sources, [event.get(), field(events)]);
            e.repeat(|| {
                let now = event.get();
                lowering.codes = codes.iter().map(|&(it, array)| (it, array + now * 4)).collect();
                let needs_check = |at: usize| !sources[at].never_fails(&unit.input[at].ty);
                lowering.read_columns(&sources, now, |at| unit.is_read[at] || needs_check(at));
                let (end, _) = lowering.match_event(plan, out.get(), stuck);
                if plan.hit == Hit::Unique {
                    e.jump_if((end - out.get()).greater(U32.bytes()), stuck);
                }
                if e.calls_helpers() {
                    e.jump_if(e.call(Helper::Release, &[workspace]), stuck);
                }
                out.set(end);
                (field(offset_of!(Progress, ends)) + event.add(1) * 8).store(WORD, written());
                goes_on_until(group_end)
            });
            goes_on_until(field(events))
        });

        let leave = |result: i64| {
            (progress + offset_of!(Progress, event)).store(WORD, event.get());
            e.ret(e.int(result));
        };
        leave(0);
        e.place(stuck);
        leave(1);
    }
}

impl<'e> Lowering<'e> {
    /// `invalid` is where to go if the event does not have the plan's types.
    fn new(unit: &'e Unit, [data, workspace, rules]: [Reg<'e>; 3], invalid: Label) -> Self {
        let (event, codes, record, elements, known) = Default::default();
        let (e, program) = (data.emitter(), &unit.program);
        Lowering {
            e,
            unit,
            program,
            data,
            workspace,
            rules,
            event,
            codes,
            record,
            elements,
            known,
            on_failure: invalid,
        }
    }

    /// Writes the matching rows from `out` on, or jumps to `failed`. Gives where the rows end, and
    /// the row that failed.
    fn match_event(&mut self, plan: &'e Plan, out: Reg<'e>, failed: Label) -> (Reg<'e>, Reg<'e>) {
        let (end, failed_row) = self.gather(plan, out, None, failed);
        self.sort(plan, out, end, || self.sort_by_marks(plan, out, end));
        (end.get(), failed_row)
    }

    /// Like [`match_event`](Self::match_event), but leaves the rows to be sorted.
    fn gather(
        &mut self,
        plan: &'e Plan,
        out: Reg<'e>,
        brim: Option<Brim<'e>>,
        failed: Label,
    ) -> (Var<'e>, Reg<'e>) {
        let e = self.e;
        let failure = plan.failures.as_ref().map(|failures| self.first_row(failures));
        let (end, failed_row) = (e.var(out), failure.unwrap_or_else(|| e.int(0)));
        if plan.matches.first_only {
            let row = self.first_row(&plan.matches);
            if let Some(failure) = failure {
                // Rows after the winner are not evaluated, so their failures do not count.
                let is_reached = (failure - 1).at_most(row - 1);
                e.jump_if(failure.differs(0) & is_reached, failed);
            }
            out.store(U32, row);
            end.add(row.differs(0).widened() * 4);
        } else {
            failure.inspect(|&failure| e.jump_if(failure, failed));
            self.search(&plan.matches, Sink::All(end, brim));
        }
        (end, failed_row)
    }

    /// The address of the stored record of the row of this number.
    fn record_of(&self, row: Reg<'e>) -> Reg<'e> {
        self.at(self.unit.stored.records) + (row - 1) * self.unit.stored.record_bytes
    }

    /// The address of something in the plan's data.
    fn at(&self, offset: Offset) -> Reg<'e> {
        self.data + offset
    }

    fn zeros(&self) -> Reg<'e> {
        self.at(Data::ZEROS)
    }
}

//! The functions that are compiled in memory. Each takes its events, an array for rows, the
//! workspace, the rules of each unit, and perhaps a state.

use std::mem::offset_of;

use rowmatch_ir::Kind;
use rowmatch_ir::graph::Results;
use rowmatch_ir::plan::GraphPlan;
use rowmatch_runtime::Workspace;
use rowmatch_runtime::helper::Helper;

use super::ahead::Codes;
use super::call::Home;
use super::column::Source;
use super::flow::Flow;
use super::lookup::Lookup;
use super::tally::Receiver;
use super::{Call, Lowering};
use crate::abi::{Held, NULL_TAG, VALUE_BYTES};
use crate::codegen::Body;
use crate::columns::Form;
use crate::emit::{Emitter, Label, Reg, U8, U16, U32, Var, WORD};

/// The result for an event that the code has no answer to.
pub const NO_ANSWER: i64 = -1;
/// The result for one whose values do not fit the workspace.
pub const NO_ROOM: i64 = -2;

/// Answers one event, given as values. Returns how many rows it wrote, or a negative result.
pub struct OneEvent<'p>(pub &'p GraphPlan);

/// Answers events given as columns of these forms. Returns the negative result of the event that
/// it stopped at, or 0 if it ran out of events or of room.
pub struct ManyEvents<'p>(pub &'p GraphPlan, pub &'p [Form]);

/// Finds the rows of the table at this position for one event of its own. Returns how many it
/// wrote, or [`NO_ANSWER`] less the number of the row that fails, if that is known.
pub struct Search<'p>(pub &'p GraphPlan, pub usize);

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

impl<'e> Call<'e> {
    pub(super) fn in_memory(plan: &'e GraphPlan, workspace: Reg<'e>, rules: Reg<'e>) -> Call<'e> {
        let e = workspace.emitter();
        Call { e, plan, home: Home::Memory { rules }, workspace, failed: e.cold_label(), step: 0 }
    }
}

impl Body for OneEvent<'_> {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let [values, out, workspace, rules] = e.enter();
        let call = Call::in_memory(self.0, workspace, rules);
        let fields = &self.0.graph.inputs[self.0.input].fields;
        let event = call.first_lowering().read_values(values, fields, |at| call.reads(at));
        let mut answer = Writer::new(call, out);
        answer.write(event, Codes::new());
        answer.commit_values();
        e.ret((answer.rows.get() - out) >> 2);
        for (label, result) in [(call.failed, NO_ANSWER), (answer.no_room, NO_ROOM)] {
            e.place(label);
            e.ret(e.int(result));
        }
    }
}

impl Body for Search<'_> {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let [values, out, workspace, rules] = e.enter();
        let (call, table) = (Call::in_memory(self.0, workspace, rules), self.0.table(self.1));
        let (mut lowering, failed) = (call.lowering(table.unit), e.cold_label());
        let unit = lowering.unit;
        lowering.event = lowering.read_values(values, &unit.input, |at| unit.is_read[at]);
        let (end, failed_row) = lowering.match_event(&table.search, out, failed);
        e.ret((end - out) >> 2);
        e.place(failed);
        e.ret(e.int(NO_ANSWER) - failed_row);
        e.place(call.failed);
        e.ret(e.int(NO_ANSWER));
    }
}

impl Body for ManyEvents<'_> {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let ManyEvents(plan, forms) = *self;
        let [addresses, rows, workspace, rules, progress] = e.enter();
        let call = Call::in_memory(plan, workspace, rules);
        let fields = &plan.graph.inputs[plan.input].fields;
        let state = |offset: usize| (progress + offset).load(WORD);
        let event = e.var(state(offset_of!(Progress, event)));
        let mut answers = Writer::new(call, rows + state(offset_of!(Progress, written)) * 4);
        let (out, paused) = (answers.rows, e.label());
        answers.commit_values();
        let written = || (out.get() - rows) >> 2;
        let goes_on_until = |end: Reg<'e>| {
            written().at_most(state(offset_of!(Progress, last_start))) & event.get().below(end)
        };

        e.repeat(|| {
            let (mut reader, sources) = (call.first_lowering(), Source::all(addresses, forms));
            let events = [event.get(), state(offset_of!(Progress, events))];
            let (group_end, codes) = match call.first_table() {
                Some(first) => {
                    reader.look_ahead(&plan.table(first).search.matches, &sources, events)
                }
                None => (events[1], Codes::new()),
            };
            e.repeat(|| {
                let now = event.get();
                let is_wanted =
                    |at: usize| call.reads(at) || !sources[at].never_fails(&fields[at].ty);
                let codes = codes.iter().map(|&(it, array)| (it, array + now * 4)).collect();
                answers.write(reader.read_columns(&sources, now, fields, is_wanted), codes);
                let flags = e.calls_helpers().then(|| {
                    let flags = (workspace + offset_of!(Workspace, needs_interpreter)).load(U16);
                    e.jump_if(flags & 1, call.failed);
                    flags
                });
                answers.commit_values();
                (state(offset_of!(Progress, ends)) + event.add(1) * 8).store(WORD, written());
                flags.inspect(|&is_crowded| e.jump_if(is_crowded, paused));
                goes_on_until(group_end)
            });
            goes_on_until(state(offset_of!(Progress, events)))
        });

        for (label, result) in [(paused, 0), (call.failed, NO_ANSWER), (answers.no_room, NO_ROOM)] {
            e.place(label);
            (progress + offset_of!(Progress, event)).store(WORD, event.get());
            e.ret(e.int(result));
        }
    }
}

// The loop over a batch reads both flags at once.
const _: () =
    assert!(offset_of!(Workspace, is_crowded) == offset_of!(Workspace, needs_interpreter) + 1);

/// Writes answers: their rows to an array, and their values to the workspace.
struct Writer<'e> {
    call: Call<'e>,
    layout: &'e Results,
    rows: Var<'e>,
    /// Absent if results have no values.
    values: Option<Var<'e>>,
    no_room: Label,
}

impl<'e> Writer<'e> {
    fn new(call: Call<'e>, rows: Reg<'e>) -> Self {
        let (e, layout) = (call.e, &call.plan.graph.results);
        let start = || (call.workspace + offset_of!(Workspace, values_start)).load(WORD);
        let values = (layout.width > 0).then(|| e.var(start()));
        Writer { call, layout, rows: e.var(rows), values, no_room: e.cold_label() }
    }

    /// Writes the answer to an event.
    fn write(&mut self, event: Vec<Held<'e>>, codes: Codes<'e>) {
        if self.call.plan.graph.only_table().is_none() {
            Flow::lower(self.call, event, codes, self);
            if self.call.plan.keeps_trail {
                self.call.e.call(Helper::Trail, &[self.call.workspace, self.room_for(1)]);
            }
            return;
        }
        let end = Lookup::new(self.call, 0, event, codes).answer(self.rows.get(), self);
        end.inspect(|&end| _ = self.rows.set(end));
    }

    /// Where the next `count` values go.
    fn room_for(&self, count: usize) -> Reg<'e> {
        let cursor = self.values.expect("the results have values");
        let (start, end) = (cursor.get(), cursor.add(count as u32 * VALUE_BYTES));
        let room_ends = (self.call.workspace + offset_of!(Workspace, values_end)).load(WORD);
        self.call.e.jump_if(room_ends.below(end), self.no_room);
        start
    }

    /// Tells the workspace where the values of whole answers end.
    fn commit_values(&self) {
        let written = self.call.workspace + offset_of!(Workspace, values_written);
        self.values.inspect(|values| written.store(WORD, values.get()));
    }
}

impl<'e> Receiver<'e> for Writer<'e> {
    fn result(&mut self, _: &Lowering<'e>, _: Reg<'e>, values: &[(usize, Held<'e>)]) {
        let Some(cursor) = self.values else { return };
        let (e, Results { table, computed, width, .. }) = (self.call.e, self.layout);
        let (start, end) = (self.room_for(*width), cursor.get());
        if values.len() < *width {
            e.each_from_first(start, end, VALUE_BYTES, |it| it.store(U8, e.int(NULL_TAG.into())));
        }
        for (place, value) in values {
            let kind = computed.get(*place).map_or(&Kind::Int, |&at| &table.fields[at].ty.kind);
            value.write(start + *place as u32 * VALUE_BYTES, kind);
        }
    }

    fn row(&mut self, row: Reg<'e>) {
        self.rows.get().store(U32, row);
        self.rows.add(4);
    }
}

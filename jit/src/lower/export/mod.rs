//! The functions of an object file. They run as code in memory does, but one table needs no
//! workspace: its rows go to the caller's array or to the stack, neither of which may hold them all.

mod array;
mod audit;
mod entry;
mod member;
mod rows;

use cranelift_codegen::ir::types::I64X2;
use cranelift_module::FuncId;
use rowmatch_ir::plan::{Gathering, Leaf, Plan};
use rowmatch_ir::{ErrorKind, Hit};
use rowmatch_runtime::helper::Helper;

use super::Lowering;
use super::ahead::Codes;
use super::flow::Flow;
use super::search::{Brim, Sink};
use super::sort::{Marks, needs_marks};
use super::tally::Tally;
use crate::abi::Held;
use crate::codegen::Body;
use crate::emit::{Emitter, Reg, U32};
use crate::interface::{Export, Symbols};
use array::Array;
pub use audit::{Hash, LastTrail};
use entry::Entry;
pub use rows::{GetRow, RowCount};

/// The rows that fit the stack, in a frame that is still small enough to need no probe.
const MOST_BUFFERED: usize = 512;
/// The rows that one pass of [`Crowded`] covers, with a bit of the stack for each.
const WINDOW_ROWS: u32 = 1 << 18;
/// So many rows are copied without a branch.
const USUAL_ROWS: u32 = 8;

/// What the caller's array is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Rows,
    Results,
}

/// Takes the input, an array, its capacity and, if the rules read the clock, the time or null.
/// Gives how many rows or results there are, or an error.
pub struct Fast<'a> {
    pub export: &'a Export<'a>,
    pub symbols: &'a Symbols,
    pub task: Task,
    pub crowded: Option<FuncId>,
}

/// Takes over from [`Fast`] if an event has many rows. After its first three parameters it takes
/// the workspace, and the start and end of the unsorted rows, which are null if they did not fit.
pub struct Crowded<'a>(&'a Export<'a>, &'a Symbols, Task);

/// Calls a [`Fast`] that takes a time, for the present.
pub struct AtOnce(pub FuncId);

fn may_overflow(plan: &Plan) -> bool {
    !plan.matches.first_only && plan.matches.most_rows > MOST_BUFFERED
}

/// How far past the last row a search may write.
fn overshoot(plan: &Plan) -> usize {
    let mut partitions = plan.matches.alternatives().flat_map(|search| &search.partitions);
    let has_lists = partitions.any(|it| matches!(it.leaf, Leaf::List(_)));
    if has_lists { Leaf::OVERSHOOT } else { 1 }
}

impl Body for Fast<'_> {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let [input, out, capacity, now] = match self.export.reads_clock {
            true => e.enter(),
            false => {
                let [input, out, capacity] = e.enter();
                [input, out, capacity, e.int(0)]
            }
        };
        let capacity = out.select(capacity, 0);
        let entry = Entry::begin(self.export, self.symbols, now);
        let event = entry.event(input);
        entry.check_time();
        if self.export.plan.graph.only_table().is_some() {
            self.answer_table(entry, event, [input, out, capacity]);
        } else {
            let mut array = Array::new(entry, self.task, [out, capacity]);
            Flow::lower(entry.call, event, Codes::new(), &mut array);
            if self.export.plan.keeps_trail {
                e.call(Helper::Trail, &[entry.call.workspace, e.int(0)]);
            }
            array.give();
        }
        entry.finish();
    }
}

impl Fast<'_> {
    fn answer_table<'e>(
        &self,
        entry: Entry<'e>,
        event: Vec<Held<'e>>,
        [input, out, capacity]: [Reg<'e>; 3],
    ) {
        let (call, e, table) = (entry.call, entry.call.e, entry.call.plan.table(0));
        let (plan, mut matcher) = (&table.search, Lowering { event, ..call.lowering(table.unit) });
        call.check_period(0);

        let (most, extra) = match plan.matches.first_only {
            true => (1, 0),
            false => (plan.matches.most_rows, overshoot(plan)),
        };
        let room = most.min(MOST_BUFFERED) + extra;
        let is_direct =
            if self.is_plain() { e.int(room as i64).at_most(capacity) } else { e.bool(false) };
        let start = is_direct.select(out, e.stack(4 * room as u32));
        let brim = may_overflow(plan).then(|| {
            let room = is_direct.select(capacity.min_unsigned(most + extra), room);
            Brim { address: start + (room - extra) * 4, on_overflow: e.cold_label() }
        });
        let hand_over = |start: Reg<'e>, end: Reg<'e>| {
            let crowded = self.crowded.expect("there is a function for many rows");
            e.ret(e.call_declared(crowded, &[input, out, capacity, call.workspace, start, end]));
        };

        let failed = e.cold_label();
        call.blame(ErrorKind::Failed);
        let (end, failed_row) = matcher.gather(plan, start, brim, failed);
        matcher.sort(plan, start, end, || hand_over(start, end.get()));
        if self.is_plain() {
            give_numbers(entry, [start, end.get()], [out, capacity], room);
        } else {
            let mut array = Array::new(entry, self.task, [out, capacity]);
            Tally::new(call, 0, &matcher.event, &mut array).finish_with([start, end.get()]);
            array.give();
        }

        if let Some(brim) = brim {
            e.place(brim.on_overflow);
            hand_over(e.int(0), e.int(0));
        }
        e.place(failed);
        call.check_limits(&mut matcher, &plan.limits);
        call.blame_row(0, failed_row);
        e.jump(call.failed);
    }

    /// Whether the caller gets the numbers of the rows that match, and nothing else can happen.
    fn is_plain(&self) -> bool {
        let plan = self.export.plan;
        self.task == Task::Rows
            && plan.table(0).actions.as_ref().is_none_or(|actions| {
                let can_fail = |&value: &_| plan.units[actions.unit].program.can_fail(value);
                matches!(actions.gathering, Gathering::Each) && !actions.values.iter().any(can_fail)
            })
    }
}

/// Returns the sorted rows from `start` to `end`, which has `room` and may be `out` already.
fn give_numbers<'e>(
    entry: Entry<'e>,
    [start, end]: [Reg<'e>; 2],
    [out, capacity]: [Reg<'e>; 2],
    room: usize,
) {
    let (call, count) = (entry.call, (end - start) >> 2);
    let (e, plan) = (call.e, &call.plan.table(0).search);
    if plan.hit == Hit::Unique {
        call.fail_if(count.greater(1), ErrorKind::Conflict);
    }
    let renumber = |place: Reg<'e>| place.store(U32, call.number_of(0, place.load(U32)));
    match entry.symbols.renumberings[0] {
        Some(_) if plan.matches.first_only => renumber(start),
        Some(_) => e.each(start, end, 4, renumber),
        None => {}
    }
    e.when(start.differs(out), || {
        let copied = e.var(e.int(0));
        if room > USUAL_ROWS as usize {
            e.when(capacity.at_most(USUAL_ROWS - 1).negated(), || {
                for at in (0..4 * USUAL_ROWS).step_by(16) {
                    (out + at).store_whole((start + at).load_as(I64X2));
                }
                copied.add(USUAL_ROWS);
            });
        }
        e.each(copied.get(), count.min_unsigned(capacity), 1, |at| {
            (out + at * 4).store(U32, start.element(at, U32));
        });
    });
    entry.give(count);
}

impl<'a> Crowded<'a> {
    pub fn if_needed(export: &'a Export<'a>, symbols: &'a Symbols, task: Task) -> Option<Self> {
        let plan = export.plan.graph.only_table().map(|_| &export.plan.table(0).search)?;
        (may_overflow(plan) || needs_marks(plan)).then_some(Crowded(export, symbols, task))
    }
}

impl Body for Crowded<'_> {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let (&Crowded(export, symbols, task), table) = (self, self.0.plan.table(0));
        let [input, out, capacity, workspace, start, end] = e.enter();
        let entry = Entry::resume(export, symbols, workspace, e.int(0));
        let (call, plan) = (entry.call, &table.search);
        let mut matcher = Lowering { event: entry.event(input), ..call.lowering(table.unit) };
        let mut array = Array::new(entry, task, [out, capacity]);
        let mut tally = Tally::new(call, 0, &matcher.event, &mut array);

        let marks = Marks::on_stack(e, plan.rows.min(WINDOW_ROWS - 1));
        let has_passes = plan.rows >= WINDOW_ROWS;
        // A pass overwrites rows that lie in the caller's array, so the next one would miss them.
        let has_rows = start.differs(0) & (start.differs(out) | e.bool(!has_passes));
        e.each_from_first(e.int(0), e.int(i64::from(plan.rows) + 1), marks.bits(), |first| {
            let sink = Sink::Window(marks, first);
            let replay =
                || e.each(start, end, 4, |place| sink.offer(place.load(U32), e.bool(true)));
            call.blame(ErrorKind::Failed);
            match has_passes || may_overflow(plan) {
                true => e.either(has_rows, replay, || matcher.search(&plan.matches, sink)),
                false => replay(),
            }
            marks.drain(|bit| tally.take(first + bit));
        });
        tally.finish();
        array.give();
        entry.finish();
    }
}

impl Body for AtOnce {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let [input, out, capacity] = e.enter();
        e.ret(e.call_declared(self.0, &[input, out, capacity, e.int(0)]));
    }
}

//! The functions of an object file. They search as code in memory does, but have no workspace:
//! rows go to the caller's array or to the stack, neither of which may hold them all.

mod call;
mod member;
mod rows;
mod tally;

use cranelift_codegen::ir::types::I64X2;
use cranelift_module::FuncId;
use rowmatch_ir::Hit;
use rowmatch_ir::plan::{Leaf, Plan};
use rowmatch_runtime::ErrorKind;

use super::search::{Brim, Sink};
use super::sort::{Marks, needs_marks};
use crate::codegen::Body;
use crate::emit::{Emitter, Reg, U32};
use crate::interface::{Export, Gathering, Symbols};
use call::Call;
use rows::number_of;
pub use rows::{GetRow, RowCount};
use tally::Tally;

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
    let has_lists = plan.matches.partitions.iter().any(|it| matches!(it.leaf, Leaf::List(_)));
    if has_lists { Leaf::OVERSHOOT } else { 1 }
}

impl Body for Fast<'_> {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let (&Fast { export, symbols, task, .. }, plan) = (self, self.export.plan);
        let [input, out, capacity, now] = match export.reads_clock {
            true => e.enter(),
            false => {
                let [input, out, capacity] = e.enter();
                [input, out, capacity, e.int(0)]
            }
        };
        let capacity = out.select(capacity, 0);
        let mut call = Call::new(e, export, symbols);
        let now = call.begin(now);
        let mut matcher = call.matcher(input);
        if export.reads_clock {
            call.check_period(&matcher, now);
        }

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
        call.blame(ErrorKind::Failed, e.int(0));
        let (end, failed_row) = matcher.gather(plan, start, brim, failed);
        matcher.sort(plan, start, end, || hand_over(start, end.get()));
        if self.is_plain() {
            give_numbers(call, [start, end.get()], [out, capacity], room);
        } else {
            let mut tally = Tally::new(call, task, [out, capacity], &matcher.event);
            e.each(start, end.get(), 4, |place| tally.take(place.load(U32)));
            tally.finish();
        }

        if let Some(brim) = brim {
            e.place(brim.on_overflow);
            hand_over(e.int(0), e.int(0));
        }
        e.place(failed);
        call.check_limits(&mut matcher);
        call.blame(ErrorKind::Failed, number_of(symbols, failed_row));
        call.fail();
        call.finish();
    }
}

impl Fast<'_> {
    /// Whether the caller gets the numbers of the rows that match, and nothing else can happen.
    fn is_plain(&self) -> bool {
        self.task == Task::Rows
            && self.export.actions.is_none_or(|actions| {
                let can_fail = |&value: &_| actions.unit.program.can_fail(value);
                matches!(actions.gathering, Gathering::Each) && !actions.values.iter().any(can_fail)
            })
    }
}

/// Returns the sorted rows from `start` to `end`, which has `room` and may be `out` already.
fn give_numbers<'e>(
    call: Call<'e>,
    [start, end]: [Reg<'e>; 2],
    [out, capacity]: [Reg<'e>; 2],
    room: usize,
) {
    let (e, plan, count) = (call.e, call.export.plan, (end - start) >> 2);
    if plan.hit == Hit::Unique {
        call.fail_if(count.greater(1), ErrorKind::Conflict);
    }
    let renumber = |place: Reg<'e>| place.store(U32, number_of(call.symbols, place.load(U32)));
    match call.symbols.renumbering {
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
    call.give(count);
}

impl<'a> Crowded<'a> {
    pub fn if_needed(export: &'a Export<'a>, symbols: &'a Symbols, task: Task) -> Option<Self> {
        (may_overflow(export.plan) || needs_marks(export.plan))
            .then_some(Crowded(export, symbols, task))
    }
}

impl Body for Crowded<'_> {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let (&Crowded(export, symbols, task), plan) = (self, self.0.plan);
        let [input, out, capacity, workspace, start, end] = e.enter();
        let mut call = Call::new(e, export, symbols);
        call.workspace = workspace;
        let mut matcher = call.matcher(input);
        let mut tally = Tally::new(call, task, [out, capacity], &matcher.event);

        let marks = Marks::on_stack(e, plan.rows.min(WINDOW_ROWS - 1));
        let has_passes = plan.rows >= WINDOW_ROWS;
        // A pass overwrites rows that lie in the caller's array, so the next one would miss them.
        let has_rows = start.differs(0) & (start.differs(out) | e.bool(!has_passes));
        e.each_from_first(e.int(0), e.int(i64::from(plan.rows) + 1), marks.bits(), |first| {
            let sink = Sink::Window(marks, first);
            let replay =
                || e.each(start, end, 4, |place| sink.offer(place.load(U32), e.bool(true)));
            call.blame(ErrorKind::Failed, e.int(0));
            match has_passes || may_overflow(plan) {
                true => e.either(has_rows, replay, || matcher.search(&plan.matches, sink)),
                false => replay(),
            }
            marks.drain(|bit| tally.take(first + bit));
        });
        tally.finish();
        call.finish();
    }
}

impl Body for AtOnce {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let [input, out, capacity] = e.enter();
        e.ret(e.call_declared(self.0, &[input, out, capacity, e.int(0)]));
    }
}

//! Looks an event up in one table: from its values in registers to the rows and records found.

use rowmatch_ir::graph::Results;
use rowmatch_ir::plan::{Gathering, Leaf, Plan};
use rowmatch_ir::{ErrorKind, Hit};
use rowmatch_runtime::helper::Helper;

use super::ahead::Codes;
use super::sort::{mark_words, needs_marks};
use super::tally::{Receiver, Tally};
use super::{Call, Lowering};
use crate::abi::{Held, VALUE_BYTES};
use crate::emit::{Label, Reg, U32, Var, WORD};

/// A table of a flow that can find more rows than this has them in the workspace.
const MOST_ROWS_ON_STACK: usize = 64;

/// The rows that a search may write, which is no less than the words of marks that it needs.
pub fn room(plan: &Plan) -> usize {
    match plan.matches.first_only {
        true => 1,
        false => (plan.matches.most_rows + Leaf::OVERSHOOT).max(mark_words(plan)),
    }
}

/// One event at one table.
pub struct Lookup<'e> {
    call: Call<'e>,
    table: usize,
    /// For the search. Its event has the fields that the table reads.
    lowering: Lowering<'e>,
}

/// The results of a lookup, each of which is a record.
#[derive(Clone, Copy)]
pub struct Found<'e> {
    /// Where their rows start and end.
    pub rows: [Reg<'e>; 2],
    /// Where their records lie, one after another, if they have computed fields.
    pub records: Option<Reg<'e>>,
}

impl<'e> Lookup<'e> {
    /// `codes` are those that have been worked out ahead.
    pub(super) fn new(
        call: Call<'e>,
        table: usize,
        event: Vec<Held<'e>>,
        codes: Codes<'e>,
    ) -> Self {
        let lowering = Lowering { event, codes, ..call.lowering(call.plan.table(table).unit) };
        Lookup { call, table, lowering }
    }

    /// Makes the table's results the answer, whose rows `receiver` writes from `out` on.
    /// Gives where the rows end, unless that is for the receiver to say.
    pub fn answer(mut self, out: Reg<'e>, receiver: &mut dyn Receiver<'e>) -> Option<Reg<'e>> {
        let end = self.search(out);
        if self.call.plan.table(self.table).actions.is_none() {
            return Some(end);
        }
        Tally::new(self.call, self.table, &self.lowering.event, receiver).finish_with([out, end]);
        None
    }

    /// Goes to the label of the first row that matches, or on if none does.
    pub fn route(mut self, ports: &[Label]) {
        let (call, e) = (self.call, self.call.e);
        if !call.plan.keeps_trail {
            return self.branch(ports);
        }
        let (taken, none) = (Vec::from_iter(ports.iter().map(|_| e.label())), e.label());
        self.branch(&taken);
        e.jump(none);
        for ((number, &taken), &port) in (1..).zip(&taken).zip(ports) {
            e.place(taken);
            call.note_row(self.table, e.int(number));
            e.jump(port);
        }
        e.place(none);
        call.note_row(self.table, e.int(0));
    }

    fn branch(&mut self, ports: &[Label]) {
        let (call, plan) = (self.call, self.plan());
        for ((port, &predicate), &label) in (1..).zip(&plan.predicates).zip(ports) {
            call.blame_row(self.table, call.e.int(port));
            self.lowering.branch(predicate, true, label);
        }
        if plan.predicates.is_empty() {
            let (out, none) = (call.e.stack(4), call.e.label());
            self.search(out);
            call.e.switch(out.load(U32) - 1, ports, none);
            call.e.place(none);
        }
    }

    /// Finds the results.
    pub fn results(mut self) -> Found<'e> {
        let (call, start) = (self.call, self.buffer());
        let end = self.search(start);
        if !call.plan.keeps_trail {
            return self.results_of([start, end]);
        }
        // A default or a total takes the place of the first row, and no other row is overwritten.
        let first = start.differs(end).select(start.load(U32), 0);
        let found = self.results_of([start, end]);
        call.note_row(self.table, first);
        let actions = call.plan.table(self.table).actions.as_ref();
        let only_first =
            actions.is_some_and(|it| matches!(it.gathering, Gathering::Agreeing { .. }));
        if !only_first && self.plan().hit == Hit::All {
            call.e.each(start + 4, end, 4, |place| call.note_row(self.table, place.load(U32)));
        }
        found
    }

    /// Makes results of the rows that match.
    fn results_of(&mut self, [start, end]: [Reg<'e>; 2]) -> Found<'e> {
        let (call, e, layout) = (self.call, self.call.e, self.layout());
        let Some(actions) = &call.plan.table(self.table).actions else {
            let Some(defaults) = layout.default_row() else {
                return Found { rows: [start, end], records: None };
            };
            start.store(U32, start.differs(end).select(start.load(U32), defaults));
            return Found { rows: [start, end.max(start + 4)], records: None };
        };
        let most = match actions.gathering {
            Gathering::Each => ((end - start) >> 2).max(1),
            Gathering::Agreeing { .. } | Gathering::Totalling(_) => e.int(1),
        };
        call.blame(ErrorKind::Limit);
        let fields = layout.table.fields.len();
        let records = (layout.width > 0).then(|| self.lowering.allocate(most * fields));
        let next = records.map(|first| (e.var(first), self.cells()));
        let mut receiver = Records { layout, rows: e.var(start), next };
        Tally::new(call, self.table, &self.lowering.event, &mut receiver).finish_with([start, end]);
        Found { rows: [start, receiver.rows.get()], records }
    }

    /// Writes the matching rows from `out` on, and gives where they end.
    fn search(&mut self, out: Reg<'e>) -> Reg<'e> {
        let (call, e, plan) = (self.call, self.call.e, self.plan());
        let (failed, after) = (e.cold_label(), e.label());
        call.check_period(self.table);
        call.blame(ErrorKind::Failed);
        let (end, failed_row) = self.lowering.match_event(plan, out, failed);
        e.jump(after);
        e.place(failed);
        call.blame_row(self.table, failed_row);
        e.jump(call.failed);
        e.place(after);
        if plan.hit == Hit::Unique && plan.matches.most_rows > 1 {
            call.fail_if((end - out).greater(U32.bytes()), ErrorKind::Conflict);
        }
        end
    }

    /// Room for the rows, which no other table uses.
    fn buffer(&self) -> Reg<'e> {
        let is_small = |plan: &Plan| room(plan) <= MOST_ROWS_ON_STACK && !needs_marks(plan);
        let (e, plan) = (self.call.e, self.plan());
        if is_small(plan) {
            return e.stack(4 * room(plan) as u32);
        }
        let large = self.call.plan.tables().filter(|(_, table)| !is_small(&table.search));
        let (mut before, mut all) = (0, 0);
        for (at, table) in large {
            before += if at < self.table { room(&table.search) } else { 0 };
            all += room(&table.search);
        }
        e.call(Helper::Reserve, &[self.call.workspace, e.int(all as i64)]) + 4 * before
    }

    fn plan(&self) -> &'e Plan {
        &self.call.plan.table(self.table).search
    }

    fn layout(&self) -> &'e Results {
        &self.call.plan.graph.tables[self.table].results
    }

    fn cells(&self) -> Reg<'e> {
        cells(self.call, self.table)
    }
}

/// The address of the constant cells of a table's results.
fn cells<'e>(call: Call<'e>, table: usize) -> Reg<'e> {
    let plan = call.plan.table(table);
    let position = plan.cells.expect("a join has its cells");
    let nested = call.lowering(plan.unit).rules.load_lazily(WORD.register());
    (nested + (position * VALUE_BYTES + 8)).load_lazily(WORD.register())
}

/// The address of the record that has the constants of a row.
pub fn constant_record<'e>(call: Call<'e>, table: usize, row: Reg<'e>) -> Reg<'e> {
    cells(call, table) + (row - 1) * record_bytes(&call.plan.graph.tables[table].results)
}

pub fn record_bytes(layout: &Results) -> u32 {
    layout.table.fields.len() as u32 * VALUE_BYTES
}

/// Keeps the row of each result, and its record if that has computed fields.
struct Records<'e> {
    layout: &'e Results,
    rows: Var<'e>,
    /// Where the next record goes, and where the constant cells lie.
    next: Option<(Var<'e>, Reg<'e>)>,
}

impl<'e> Receiver<'e> for Records<'e> {
    fn result(&mut self, lowering: &Lowering<'e>, row: Reg<'e>, values: &[(usize, Held<'e>)]) {
        self.rows.get().store(U32, row);
        self.rows.add(4);
        let Some((record, cells)) = self.next else { return };
        let constants = cells + (row - 1) * record_bytes(self.layout);
        for (position, field) in self.layout.table.fields.iter().enumerate() {
            let offset = position * VALUE_BYTES as usize;
            let value = match self.layout.computed.binary_search(&position) {
                Ok(at) => values[at].1.clone(),
                Err(_) => Held::read(constants + offset, &field.ty, lowering.zeros()),
            };
            value.write(record.get() + offset, &field.ty.kind);
        }
        record.add(record_bytes(self.layout));
    }

    fn row(&mut self, _: Reg<'e>) {}
}

//! A table's hit policy and actions: takes its matching rows in order, and makes results of them.

use rowmatch_ir::graph::Results;
use rowmatch_ir::plan::{Actions, Gathering};
use rowmatch_ir::{ErrorKind, Expr, Hit};

use super::{Call, Lowering};
use crate::abi::{Held, Merge};
use crate::emit::{Reg, U32, Var};

/// Where an [answer](rowmatch_ir::graph::Answer) goes.
pub trait Receiver<'e> {
    /// Takes a result: its row, and its values, each with its position. The others are null.
    fn result(&mut self, lowering: &Lowering<'e>, row: Reg<'e>, values: &[(usize, Held<'e>)]);

    /// Takes a row that counts, after the result that it gives if it has one of its own.
    fn row(&mut self, row: Reg<'e>);
}

/// What has been made of the rows so far.
pub struct Tally<'e, 'r> {
    call: Call<'e>,
    table: usize,
    receiver: &'r mut dyn Receiver<'e>,
    /// For the actions, whose input is the event and then `state`.
    lowering: Lowering<'e>,
    actions: Option<&'e Actions>,
    state: Vec<Merge<'e>>,
    /// How many rows have been taken.
    count: Var<'e>,
}

impl<'e, 'r> Tally<'e, 'r> {
    pub(super) fn new(
        call: Call<'e>,
        table: usize,
        event: &[Held<'e>],
        receiver: &'r mut dyn Receiver<'e>,
    ) -> Self {
        let (e, plan) = (call.e, call.plan.table(table));
        let actions = plan.actions.as_ref();
        let lowering = call.lowering(actions.map_or(plan.unit, |actions| actions.unit));
        let state = lowering.unit.input[event.len()..].iter();
        let state = state.map(|field| Merge::new(e, &field.ty)).collect();
        let lowering = Lowering { event: event.to_vec(), ..lowering };
        Tally { call, table, receiver, lowering, actions, state, count: e.var(e.int(0)) }
    }

    /// Takes the rows from `start` to `end`, which are all there are.
    pub fn finish_with(mut self, [start, end]: [Reg<'e>; 2]) {
        self.call.e.each(start, end, 4, |place| self.take(place.load(U32)));
        self.finish();
    }

    pub fn take(&mut self, row: Reg<'e>) {
        let (call, count) = (self.call, self.count);
        if call.plan.table(self.table).search.hit == Hit::Unique {
            call.fail_if(count.get(), ErrorKind::Conflict);
        }
        call.blame_row(self.table, row);
        match self.actions.map_or(&Gathering::Each, |actions| &actions.gathering) {
            Gathering::Each => {
                self.give(row);
                self.receiver.row(row);
            }
            Gathering::Agreeing { first, agrees } => {
                let after = call.e.label();
                call.e.when(count.get(), || {
                    let agrees = self.evaluate(row, &[*agrees])[0].word();
                    call.fail_if(agrees.negated(), ErrorKind::Conflict);
                    call.e.jump(after);
                });
                self.advance(row, first);
                self.give(row);
                self.receiver.row(row);
                call.e.place(after);
            }
            Gathering::Totalling(next) => {
                self.advance(row, next);
                self.receiver.row(row);
            }
        }
        count.add(1);
    }

    /// Adds the defaults or the totals.
    pub fn finish(mut self) {
        let (e, results, after) = (self.call.e, self.results(), self.call.e.label());
        self.call.blame(ErrorKind::Failed);
        if let Some(defaults) = results.default_row() {
            e.when(self.count.get().equals(0), || {
                self.give(e.int(defaults.into()));
                e.jump(after);
            });
        }
        if let Some(total) = results.total_row() {
            let totals = self.state.iter().zip(&results.table.fields);
            let totals = totals.map(|(total, field)| total.get().with_type(e, &field.ty));
            let totals = Vec::from_iter(totals.enumerate());
            self.receiver.result(&self.lowering, e.int(total.into()), &totals);
        }
        e.place(after);
    }

    fn results(&self) -> &'e Results {
        &self.call.plan.graph.tables[self.table].results
    }

    /// Gives the result of a row. An action that fails does so even if only rows are wanted.
    fn give(&mut self, row: Reg<'e>) {
        let values = self.evaluate(row, self.actions.map_or(&[], |actions| &actions.values));
        self.receiver.result(&self.lowering, row, &Vec::from_iter(values.into_iter().enumerate()));
    }

    fn advance(&mut self, row: Reg<'e>, next: &[Expr]) {
        let values = self.evaluate(row, next);
        self.state.iter().zip(values).for_each(|(state, value)| state.set(value));
    }

    fn evaluate(&mut self, row: Reg<'e>, exprs: &[Expr]) -> Vec<Held<'e>> {
        let Tally { lowering, state, .. } = self;
        let fields = lowering.unit.input.len() - state.len();
        lowering.event.splice(fields.., state.iter().map(Merge::get));
        lowering.record = Some(lowering.record_of(row));
        exprs.iter().map(|&expr| lowering.expr(expr)).collect()
    }
}

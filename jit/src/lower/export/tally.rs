//! Takes the matching rows in order, and gives the caller their numbers or their results.

use rowmatch_ir::{Expr, Field, Hit};
use rowmatch_runtime::ErrorKind;

use super::Task;
use super::call::Call;
use super::rows::{copy_row, number_of};
use crate::abi::{Held, Merge};
use crate::emit::{Reg, U32, Var};
use crate::interface::layout::{self, Extent};
use crate::interface::{Actions, Gathering};
use crate::lower::Lowering;

/// What has been made of the rows so far.
pub struct Tally<'e> {
    call: Call<'e>,
    task: Task,
    out: Reg<'e>,
    capacity: Reg<'e>,
    /// How many numbers or results there are, whether they fit or not.
    count: Var<'e>,
    rules: Option<Rules<'e>>,
}

/// The actions of a rule table, and the state of gathering them.
struct Rules<'e> {
    actions: &'e Actions,
    lowering: Lowering<'e>,
    state: Vec<Merge<'e>>,
}

impl<'e> Tally<'e> {
    pub fn new(
        call: Call<'e>,
        task: Task,
        [out, capacity]: [Reg<'e>; 2],
        event: &[Held<'e>],
    ) -> Self {
        let rules = call.export.actions.zip(call.symbols.actions).map(|(actions, symbols)| {
            let lowering =
                Lowering { event: event.to_vec(), ..call.lowering(&actions.unit, symbols) };
            let state = actions.unit.input[event.len()..].iter();
            Rules { actions, lowering, state: state.map(|it| Merge::new(call.e, &it.ty)).collect() }
        });
        Tally { call, task, out, capacity, count: call.e.var(call.e.int(0)), rules }
    }

    pub fn take(&mut self, row: Reg<'e>) {
        let (call, count) = (self.call, self.count);
        if call.export.plan.hit == Hit::Unique {
            call.fail_if(count.get(), ErrorKind::Conflict);
        }
        let Some(actions) = call.export.actions else { return self.give_number(row) };
        call.blame(ErrorKind::Failed, number_of(call.symbols, row));
        match &actions.gathering {
            Gathering::Each => self.give(row),
            Gathering::Agreeing { first, agrees } => {
                let after = call.e.label();
                call.e.when(count.get(), || {
                    let agrees = self.evaluate(row, &[*agrees])[0].word();
                    call.fail_if(agrees.negated(), ErrorKind::Conflict);
                    call.e.jump(after);
                });
                self.advance(row, first);
                self.give(row);
                call.e.place(after);
            }
            Gathering::Totalling(next) => {
                self.advance(row, next);
                match self.task {
                    Task::Rows => self.give_number(row),
                    Task::Results => _ = count.add(1),
                }
            }
        }
    }

    /// Adds the defaults or the totals, and returns the count.
    pub fn finish(mut self) {
        let (call, e, count) = (self.call, self.call.e, self.count);
        let defaults = e.int(i64::from(call.export.plan.rows) + 1);
        let Some(actions) = call.export.actions else { return call.give(count.get()) };
        call.blame(ErrorKind::Failed, e.int(0));
        if actions.has_default {
            e.when(count.get().equals(0), || {
                let values = self.evaluate(defaults, &actions.values);
                if self.task == Task::Results {
                    self.give_result(defaults, &values);
                }
                call.give(count.get());
            });
        }
        if let (Task::Results, Gathering::Totalling(_)) = (self.task, &actions.gathering) {
            let totals: Vec<_> = self.rules().state.iter().map(Merge::get).collect();
            count.set(e.int(0));
            self.give_result(defaults, &totals);
        }
        call.give(count.get());
    }

    /// Gives a rule. An action that fails does so even if the caller wants only numbers.
    fn give(&mut self, row: Reg<'e>) {
        let actions = self.rules().actions;
        let values = self.evaluate(row, &actions.values);
        match self.task {
            Task::Rows => self.give_number(row),
            Task::Results => self.give_result(row, &values),
        }
    }

    fn give_number(&self, row: Reg<'e>) {
        self.next(U32.bytes(), |place| place.store(U32, number_of(self.call.symbols, row)));
    }

    fn give_result(&self, row: Reg<'e>, values: &[Held<'e>]) {
        let Call { export, symbols, .. } = self.call;
        let Rules { actions, lowering, .. } = self.rules();
        let constants = export.rows.map_or(&[][..], |table| &table.fields);
        let fields: Vec<Field> = [constants, &actions.computed].concat();
        self.next(Extent::of_struct(&fields).bytes, |place| {
            copy_row(export, symbols, row, place);
            for ((offset, ty), value) in layout::members(&fields).skip(constants.len()).zip(values)
            {
                lowering.write_member(place + offset, ty, value);
            }
        });
    }

    /// Counts one more, and writes it if there is room.
    fn next(&self, bytes: u32, write: impl FnOnce(Reg<'e>)) {
        let count = self.count.get();
        self.call.e.when(count.below(self.capacity), || write(self.out + count * bytes));
        self.count.add(1);
    }

    fn advance(&mut self, row: Reg<'e>, next: &[Expr]) {
        let values = self.evaluate(row, next);
        self.rules().state.iter().zip(values).for_each(|(state, value)| state.set(value));
    }

    fn evaluate(&mut self, row: Reg<'e>, exprs: &[Expr]) -> Vec<Held<'e>> {
        let fields = self.call.export.unit.input.len();
        let Rules { lowering, state, .. } = self.rules.as_mut().expect("these are rules");
        lowering.event.splice(fields.., state.iter().map(Merge::get));
        lowering.record = Some(lowering.record_of(row));
        exprs.iter().map(|&expr| lowering.expr(expr)).collect()
    }

    fn rules(&self) -> &Rules<'e> {
        self.rules.as_ref().expect("these are rules")
    }
}

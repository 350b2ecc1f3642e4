//! Lowers a plan to Cranelift's IR.
//!
//! [`memory`] and [`export`] have the functions' outlines. Inside them, [`flow`] joins the steps of
//! a graph, [`lookup`] and [`tally`] make one table's results, and the other files add to
//! [`Lowering`], one subject each.

mod ahead;
mod call;
mod column;
mod decimal;
mod definition;
mod encode;
mod export;
mod expr;
mod flow;
mod input;
mod leaf;
mod lookup;
mod memory;
mod op;
mod search;
mod sieve;
mod sort;
mod tally;
mod text;
mod trail;
mod vector;

use hashbrown::HashMap;
use rowmatch_ir::plan::{Data, Offset, Plan, Unit};
use rowmatch_ir::{Expr, Program};

use crate::abi::Held;
use crate::emit::{Emitter, Label, Reg, U32, Var};
use call::Call;
pub use export::{AtOnce, Crowded, Fast, GetRow, Hash, LastTrail, RowCount, Task};
pub use input::{MOST_LIST_DEPTH, list_depth};
pub use lookup::room;
pub use memory::{ManyEvents, NO_ANSWER, NO_ROOM, OneEvent, Progress, Search};
use search::{Brim, Sink};
pub use sieve::{BLOCK, Chunks, Sieve};

/// The state of lowering the expressions and searches of one unit.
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
    /// The call, if these are the expressions of a graph's steps.
    call: Option<Call<'e>>,
    /// Whether what is being lowered is evaluated ahead of need.
    is_early: bool,
}

#[derive(Clone)]
struct Known<'e> {
    value: Held<'e>,
    /// Whether it failed, if it was evaluated ahead of need and can.
    failed: Option<Reg<'e>>,
    /// The error that an object file then returns.
    error: Option<Reg<'e>>,
    /// The position of the note that keeps its lookups out of the trail until it is read.
    skip: Option<Reg<'e>>,
}

impl<'e> Known<'e> {
    fn sound(value: Held<'e>) -> Self {
        Known { value, failed: None, error: None, skip: None }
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
            call: None,
            is_early: false,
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
        let (failure, port) = match &plan.failures {
            // Searching for failures and then for matches would test each predicate twice.
            Some(_) if plan.is_filter && !plan.predicates.is_empty() => {
                let [failure, port] = self.first_port(&plan.predicates);
                (Some(failure), Some(port))
            }
            failures => (failures.as_ref().map(|failures| self.first_row(failures)), None),
        };
        let (end, failed_row) = (e.var(out), failure.unwrap_or_else(|| e.int(0)));
        if plan.matches.first_only {
            let row = port.unwrap_or_else(|| self.first_row(&plan.matches));
            match failure {
                // Rows after the winner are not evaluated, so their failures do not count.
                Some(failure) if plan.hit == rowmatch_ir::Hit::First => {
                    e.jump_if(failure.differs(0) & (failure - 1).at_most(row - 1), failed);
                }
                Some(failure) => e.jump_if(failure, failed),
                None => {}
            }
            out.store(U32, row);
            end.add(row.differs(0).widened() * 4);
        } else {
            failure.inspect(|&failure| e.jump_if(failure, failed));
            self.search(&plan.matches, Sink::All(end, brim));
        }
        (end, failed_row)
    }

    /// The number of the predicate that fails, and that of the first that is true. Either may be 0.
    fn first_port(&mut self, predicates: &[Expr]) -> [Reg<'e>; 2] {
        let (e, done) = (self.e, self.e.label());
        let outer = std::mem::replace(&mut self.on_failure, done);
        let (failure, port) = (e.var(e.int(0)), e.var(e.int(0)));
        for (number, &predicate) in (1..).zip(predicates) {
            e.jump_if(port.get(), done);
            failure.set(e.int(number));
            port.set(self.expr(predicate).word().select(e.int(number), 0));
            failure.set(e.int(0));
        }
        self.on_failure = outer;
        e.place(done);
        [failure.get(), port.get()]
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

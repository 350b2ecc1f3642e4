//! Gives the caller of an object file the numbers of an answer's rows, or its results.

use rowmatch_ir::Field;

use super::Task;
use super::entry::Entry;
use super::rows::copy_row;
use crate::abi::Held;
use crate::emit::{Reg, U32, Var};
use crate::interface::layout::{self, Extent};
use crate::lower::Lowering;
use crate::lower::tally::Receiver;

/// The caller's array.
pub struct Array<'e> {
    entry: Entry<'e>,
    task: Task,
    start: Reg<'e>,
    capacity: Reg<'e>,
    /// How many numbers or results there are, whether they fit or not.
    count: Var<'e>,
}

impl<'e> Array<'e> {
    pub fn new(entry: Entry<'e>, task: Task, [start, capacity]: [Reg<'e>; 2]) -> Self {
        let e = entry.call.e;
        Array { entry, task, start, capacity, count: e.var(e.int(0)) }
    }

    /// Returns the count.
    pub fn give(self) {
        self.entry.give(self.count.get());
    }

    /// Counts one more, and writes it if there is room.
    fn next(&self, bytes: u32, write: impl FnOnce(Reg<'e>)) {
        let count = self.count.get();
        self.entry.call.e.when(count.below(self.capacity), || write(self.start + count * bytes));
        self.count.add(1);
    }
}

impl<'e> Receiver<'e> for Array<'e> {
    fn result(&mut self, lowering: &Lowering<'e>, row: Reg<'e>, values: &[(usize, Held<'e>)]) {
        let Entry { export, symbols, call, .. } = self.entry;
        let (Task::Results, Some(computed)) = (self.task, export.computed) else { return };
        let constants = export.rows.map_or(&[][..], |table| &table.fields);
        let fields: Vec<Field> = [constants, computed].concat();
        let members = Vec::from_iter(layout::members(&fields).skip(constants.len()));
        // The rows of a flow's tables come after its fields, and have no members.
        let values = Vec::from_iter(values.iter().filter(|(place, _)| *place < members.len()));
        let bytes = Extent::of_struct(&fields).bytes;
        self.next(bytes, |result| {
            if values.len() < members.len() {
                call.e.clear(result, bytes);
            }
            copy_row(export, symbols, row, result);
            for (place, value) in values {
                let (offset, ty) = members[*place];
                lowering.write_member(result + offset, ty, value);
            }
        });
    }

    fn row(&mut self, row: Reg<'e>) {
        if self.task == Task::Rows {
            let call = self.entry.call;
            let number = call.plan.graph.only_table().map_or(row, |_| call.number_of(0, row));
            self.next(U32.bytes(), |place| place.store(U32, number));
        }
    }
}

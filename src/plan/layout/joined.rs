//! Encodes, before any event, the cells that one table of a flow looks up in another.

use hashbrown::HashMap;
use rowmatch_ir::graph::{Results, Slot};
use rowmatch_ir::plan::CodesByRow;
use rowmatch_ir::{Expr, Node, Op, Value};

use crate::plan::Planner;
use crate::plan::domain::Keys;

/// A field of the event that holds the result of an earlier table.
#[derive(Clone, Copy)]
pub struct Joined<'r> {
    pub field: u32,
    /// The slot that holds the result's row.
    pub row: Slot,
    pub results: &'r Results,
}

impl Planner<'_> {
    /// The code of `term` for each row of an earlier table, if it is a cell of that.
    pub(super) fn codes_by_row(
        &mut self,
        term: Expr,
        keys: &Keys<&[u8]>,
        null_code: u32,
    ) -> Option<CodesByRow> {
        let Node::Apply(Op::Field(position), record) = self.program.node(term) else { return None };
        let is_read = |it: &&Joined<'_>| *self.program.node(record[0]) == Node::Input(it.field);
        let Joined { row, results, .. } = *self.joined.iter().find(is_read)?;
        (!results.computed.contains(&(*position as usize))).then_some(())?;

        let points: HashMap<&[u8], u32> = match keys {
            Keys::Points(points) => points.iter().copied().collect(),
            Keys::Cuts { .. } => HashMap::new(),
        };
        let code = |cell: &Value<'_>| match (cell, keys) {
            (Value::String(text), Keys::Points(_)) => *points.get(text.as_bytes()).unwrap_or(&0),
            (Value::String(text), Keys::Cuts { cuts, first }) => {
                first + cuts.partition_point(|&cut| cut <= text.as_bytes()) as u32
            }
            _ => null_code,
        };
        let column = &results.table.columns[*position as usize];
        let by_entry = Vec::from_iter(column.dictionary.values().iter().map(code));
        let by_row = Vec::from_iter(column.entries.iter().map(|&entry| by_entry[entry as usize]));
        Some(CodesByRow { row, codes: self.data.array(&by_row) })
    }
}

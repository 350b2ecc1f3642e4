//! Where a value of the output comes from, if it is neither copied from the events' text nor
//! known for each row beforehand.

use rowmatch_ir::graph::Graph;
use rowmatch_ir::{Kind, Value};

use crate::formats::events::Block;

/// One result of one event, which is a line of flat output.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// The position of the event in its block.
    pub event: usize,
    /// The number of its row in the model's results, or 0 if the event has no result.
    pub row: u32,
    /// Its computed values.
    pub values: &'a [Value<'a>],
}

/// A value, or a member of it at any depth.
#[derive(Clone, PartialEq)]
pub struct Path {
    pub root: Root,
    /// The position of a member in each record on the way.
    pub members: Vec<usize>,
    /// That of the value at its end.
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    /// The computed value at this position.
    Computed(usize),
    /// The cell of the result's row in this column.
    Cell(usize),
    /// This input field of the event.
    Input(usize),
    /// The name of the flow's output at this position.
    Output(usize),
    /// The id of the row that a table gave, whose number is the computed value at `place`.
    TableId { table: usize, place: usize },
    /// A cell of that row.
    TableCell { table: usize, place: usize, column: usize },
}

impl Path {
    pub fn new(root: Root, kind: Kind) -> Path {
        Path { root, members: Vec::new(), kind }
    }

    /// The name and path of each member, if it leads to a record.
    pub fn members(&self) -> impl Iterator<Item = (&str, Path)> {
        let fields = if let Kind::Record(fields) = self.kind.plain() { &fields[..] } else { &[] };
        fields.iter().enumerate().map(|(at, field)| {
            let members = [&self.members[..], &[at]].concat();
            (&*field.name, Path { root: self.root, members, kind: field.ty.kind.clone() })
        })
    }

    #[inline]
    pub fn value<'a>(&self, graph: &'a Graph, block: &Block<'a>, line: Line<'a>) -> Value<'a> {
        let root = match self.root {
            Root::Computed(place) => line.values.get(place).copied().unwrap_or(Value::Null),
            other => other.value(graph, block, line),
        };
        self.members.iter().fold(root, |value, &member| match value {
            Value::Record(members) => members[member],
            _ => Value::Null,
        })
    }
}

impl Root {
    fn value<'a>(self, graph: &'a Graph, block: &Block<'a>, line: Line<'a>) -> Value<'a> {
        let row_at = |place: usize| match line.values.get(place) {
            Some(&Value::Int(row)) => Some(row as u32),
            _ => None,
        };
        let value = match self {
            Root::Computed(place) => line.values.get(place).copied(),
            Root::Cell(column) => (line.row.checked_sub(1))
                .map(|row| graph.results.table.columns[column].get(row as usize)),
            Root::Input(field) => Some(block.columns[field].get(line.event)),
            Root::Output(output) => Some(Value::String(&graph.outputs[output].name)),
            Root::TableId { table, place } => {
                row_at(place).and_then(|row| graph.tables[table].results.id(row)).map(Value::Long)
            }
            Root::TableCell { table, place, column } => row_at(place)
                .map(|row| graph.tables[table].results.table.columns[column].get(row as usize - 1)),
        };
        value.unwrap_or(Value::Null)
    }
}

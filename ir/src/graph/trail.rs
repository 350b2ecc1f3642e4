//! The audit trail of an answer: the tables that were looked up for it, and the rows that counted.

use super::{Answer, Graph, Searcher};
use crate::{Context, EventError, Moment, RowFailure, Value};

/// One entry of a trail. Entries are in the order of their tables, and then of their rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TrailEntry {
    /// The position of the table in [`Graph::tables`].
    pub table: u32,
    /// The number of a row that counted, or 0 if a lookup found none.
    pub row: u32,
}

impl TrailEntry {
    /// The entry as one number, which keeps their order.
    pub const fn word(self) -> i64 {
        (self.table as i64) << 32 | self.row as i64
    }

    /// The entry that is kept as this element of a list.
    #[inline]
    pub fn of(value: &Value<'_>) -> TrailEntry {
        let &Value::Long(word) = value else { unreachable!("a trail is a list of words") };
        TrailEntry { table: (word >> 32) as u32, row: word as u32 }
    }
}

impl Graph {
    /// [`interpret`](Graph::interpret), with the trail after the answer's values: a list of the
    /// [words](TrailEntry::word) of its entries, in ascending order and each once.
    pub fn interpret_with_trail<'a>(
        &'a self,
        input: usize,
        event: &[Value<'a>],
        context: &'a Context,
        searcher: &mut dyn Searcher,
    ) -> Result<Answer<'a>, EventError> {
        let mut noting = Noting { searcher, entries: Default::default() };
        let Answer { rows, values } = self.interpret(input, event, context, &mut noting)?;
        let words = Vec::from_iter(noting.entries.iter().map(|entry| Value::Long(entry.word())));
        let with_trail = |trail| context.copy(&[values, &[Value::List(trail)]].concat());
        let values = context.copy(&words).and_then(with_trail);
        Ok(Answer { rows, values: values.map_err(super::consult::out_of_room)? })
    }
}

struct Noting<'s> {
    searcher: &'s mut dyn Searcher,
    entries: std::collections::BTreeSet<TrailEntry>,
}

impl Searcher for Noting<'_> {
    fn set_now(&mut self, now: Moment) {
        self.searcher.set_now(now);
    }

    fn search(
        &mut self,
        graph: &Graph,
        table: usize,
        event: &[Value<'_>],
    ) -> Result<&[u32], RowFailure> {
        self.searcher.search(graph, table, event)
    }

    fn counted(&mut self, table: usize, rows: &[u32]) {
        let rows = if rows.is_empty() { &[0] } else { rows };
        self.entries.extend(rows.iter().map(|&row| TrailEntry { table: table as u32, row }));
    }
}

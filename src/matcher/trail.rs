//! The audit trail of an answer, by the names of tables and the ids of their rows.

use std::fmt;

use rowmatch_ir::Value;
use rowmatch_ir::graph::{Answer, Graph, TrailEntry};

use crate::formats::json;

/// The tables that were looked up for an answer, and the rows that counted in each.
///
/// A table that the answer did not need is not in it. One that was looked up and gave nothing, or
/// its default, has no rows. A row is there once, however often it counted.
///
/// ```
/// use rowmatch::{Model, Scratch};
///
/// let matcher = Model::load("examples/offers/model.toml")?.with_trail().compile()?;
/// let mut scratch = Scratch::default();
/// let event = r#"{"age": 45, "gender": "Male", "isBigSpender": true}"#;
/// let decision = matcher.decide_json(event, &mut scratch)?;
/// assert_eq!(decision.trail().unwrap().to_json(), r#"{"offers.csv":[5]}"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Trail<'a> {
    graph: &'a Graph,
    answer: Answer<'a>,
}

impl<'a> Trail<'a> {
    /// That of an answer by a matcher of `graph` which keeps one.
    pub(crate) fn of(graph: &'a Graph, answer: Answer<'a>) -> Trail<'a> {
        Trail { graph, answer }
    }

    /// The name of each table, with the row numbers, rule ids or port numbers that counted. A table
    /// comes after those that it reads.
    pub fn tables(self) -> impl Iterator<Item = (&'a str, impl Iterator<Item = i64>)> {
        self.rows().map(move |(at, rows)| {
            let table = &self.graph.tables[at];
            (&*table.name, rows.filter_map(|row| table.results.id(row)))
        })
    }

    /// The position of each table in the graph, with the numbers of its rows.
    pub(crate) fn rows(self) -> impl Iterator<Item = (usize, impl Iterator<Item = u32>)> {
        // The rows of a lone table are its answer, so no code keeps them a second time.
        let (lone, entries) = match (self.graph.only_table(), self.answer.values.last()) {
            (None, Some(&Value::List(entries))) => (None, entries),
            _ => (Some((0, self.answer.rows, &[][..])), &[][..]),
        };
        let table = |entry| TrailEntry::of(entry).table as usize;
        let tables = entries.chunk_by(|a, b| TrailEntry::of(a).table == TrailEntry::of(b).table);
        lone.into_iter().chain(tables.map(move |it| (table(&it[0]), &[][..], it))).map(
            |(table, rows, entries)| {
                let noted = entries.iter().map(|entry| TrailEntry::of(entry).row);
                (table, rows.iter().copied().chain(noted.filter(|&row| row != 0)))
            },
        )
    }

    /// A JSON object, with an array of numbers for each table.
    pub fn to_json(self) -> String {
        let mut out = Vec::new();
        self.write_json(&mut out);
        String::from_utf8(out).expect("JSON is text")
    }

    /// Appends [that JSON](Self::to_json) to `out`.
    pub fn write_json(self, out: &mut Vec<u8>) {
        out.push(b'{');
        for (position, (name, ids)) in self.tables().enumerate() {
            out.extend((position > 0).then_some(b','));
            json::write_string(out, name);
            out.extend(b":[");
            for (position, id) in ids.enumerate() {
                out.extend((position > 0).then_some(b','));
                out.extend(itoa::Buffer::new().format(id).as_bytes());
            }
            out.push(b']');
        }
        out.push(b'}');
    }
}

impl fmt::Debug for Trail<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.tables().map(|(name, ids)| (name, Vec::from_iter(ids)))).finish()
    }
}

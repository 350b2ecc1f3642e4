//! The audit trail of an answer, by the names of tables and the ids of their rows.

use std::fmt;

use rowmatch_ir::Value;
use rowmatch_ir::graph::{Answer, Graph, Lookup, ModelKind, TrailEntry};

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
    /// A model of one table has none, as the `rows` of its answer are the trail.
    entries: Option<&'a [Value<'a>]>,
    rows: &'a [u32],
}

impl<'a> Trail<'a> {
    /// That of an answer by a matcher of `graph` which keeps one.
    #[inline]
    pub(crate) fn of(graph: &'a Graph, answer: Answer<'a>) -> Trail<'a> {
        let entries = match (graph.kind, answer.values.last()) {
            (ModelKind::Decision | ModelKind::Flow, Some(&Value::List(entries))) => Some(entries),
            _ => None,
        };
        Trail { graph, entries, rows: answer.rows }
    }

    /// The name of each table, with the row numbers, rule ids or port numbers that counted. A table
    /// comes after those that it reads.
    #[inline]
    pub fn tables(self) -> impl Iterator<Item = (&'a str, impl Iterator<Item = i64>)> {
        self.rows().map(move |(at, rows)| {
            let table = &*self.graph.tables[at];
            (name(table), rows.filter_map(|row| table.results.id(row)))
        })
    }

    /// The position of each table in the graph, with the numbers of its rows.
    #[inline]
    pub(crate) fn rows(self) -> impl Iterator<Item = (usize, impl Iterator<Item = u32>)> {
        let table_at = move |at: usize| (at < self.len()).then(|| self.entry(at).0);
        let mut next = 0;
        std::iter::from_fn(move || {
            let (start, position) = (next, table_at(next)?);
            next += 1;
            while table_at(next) == Some(position) {
                next += 1;
            }
            Some((position, (start..next).filter_map(move |at| self.entry(at).1)))
        })
    }

    /// Tells `each` the position of a table in the graph with the number of each of its rows, and
    /// with none for a lookup that found none.
    #[inline]
    pub(crate) fn each_row(self, mut each: impl FnMut(usize, Option<u32>)) {
        (0..self.len()).map(|at| self.entry(at)).for_each(|(table, row)| each(table, row));
    }

    #[inline]
    fn len(self) -> usize {
        self.entries.map_or(self.rows.len().max(1), <[_]>::len)
    }

    #[inline]
    fn entry(self, at: usize) -> (usize, Option<u32>) {
        let Some(entries) = self.entries else { return (0, self.rows.get(at).copied()) };
        let TrailEntry { table, row } = TrailEntry::of(&entries[at]);
        (table as usize, Some(row).filter(|&row| row != 0))
    }

    /// A JSON object, with an array of numbers for each table.
    pub fn to_json(self) -> String {
        let mut out = Vec::new();
        self.write_json(&mut out);
        String::from_utf8(out).expect("JSON is text")
    }

    /// Appends [that JSON](Self::to_json) to `out`.
    pub fn write_json(self, out: &mut Vec<u8>) {
        let mut open = None;
        self.each_row(|at, row| {
            let table = &self.graph.tables[at];
            if open != Some(at) {
                out.extend_from_slice(if open.replace(at).is_some() { b"]," } else { b"{" });
                json::write_string(out, name(table));
                out.extend_from_slice(b":[");
            }
            if let Some(id) = row.and_then(|row| table.results.id(row)) {
                if out.last() != Some(&b'[') {
                    out.push(b',');
                }
                out.extend_from_slice(itoa::Buffer::new().format(id).as_bytes());
            }
        });
        out.extend_from_slice(if open.is_some() { b"]}" } else { b"{}" });
    }
}

/// A filter that is a whole model has no file to be named after, nor has a table from memory.
#[inline]
fn name(table: &Lookup) -> &str {
    match (&*table.name, table.ports()) {
        ("", []) => "table",
        ("", _) => "filter",
        (name, _) => name,
    }
}

impl fmt::Debug for Trail<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.tables().map(|(name, ids)| (name, Vec::from_iter(ids)))).finish()
    }
}

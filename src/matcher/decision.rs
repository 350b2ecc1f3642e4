//! What a model decides for one event, whatever its kind.

use std::fmt;

use rowmatch_ir::graph::{Answer, Output, Results};
use rowmatch_ir::{Field, Value};

use super::{JsonWriter, Matcher, Trail};

/// A table of so many cells gets a copy of them by row, when a result is first read.
const MOST_CELLS_BY_ROW: usize = (64 << 20) / size_of::<Value<'_>>();

/// The results of one event, and the rows, rules, port or outputs behind them.
///
/// | Kind of model | [`ids`](Self::ids) | [`records`](Self::records) |
/// |---|---|---|
/// | Match table | Row numbers, from 1 | The rows |
/// | Rule table | Rule ids | The actions of the rules, their total, or the defaults |
/// | Filter | The port's number, from 1 | The port's name, in a field `port` |
/// | Flow | The number of each result's output, from 1 | What leaves by the outputs |
#[derive(Clone, Copy)]
pub struct Decision<'a> {
    pub(super) matcher: &'a Matcher,
    pub(crate) answer: Answer<'a>,
}

/// One result: a value for each of the matcher's [output](Matcher::output) fields.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    matcher: &'a Matcher,
    row: u32,
    /// Those of the computed fields, and then the row of each table.
    pub(crate) values: &'a [Value<'a>],
}

impl<'a> Decision<'a> {
    /// The results, in order. There are none if nothing matched, unless defaults or a total apply.
    #[inline]
    pub fn records(self) -> impl ExactSizeIterator<Item = Record<'a>> + DoubleEndedIterator {
        self.rows().iter().enumerate().map(move |(at, &row)| self.record(at, row))
    }

    /// The result at `position`, if there is one.
    #[inline]
    pub fn get(self, position: usize) -> Option<Record<'a>> {
        self.rows().get(position).map(|&row| self.record(position, row))
    }

    #[inline]
    fn record(self, position: usize, row: u32) -> Record<'a> {
        let (matcher, width) = (self.matcher, self.matcher.results.width);
        Record { matcher, row, values: &self.answer.values[position * width..][..width] }
    }

    /// The number of each result's row of [`Matcher::table`].
    #[inline]
    pub(crate) fn rows(self) -> &'a [u32] {
        self.matcher.results.rows(self.answer.rows)
    }

    /// The first result, if there is one.
    #[inline]
    pub fn first(self) -> Option<Record<'a>> {
        self.get(0)
    }

    /// The row numbers, rule ids, port number or output numbers that the results come from, in order.
    #[inline]
    pub fn ids(self) -> impl ExactSizeIterator<Item = i64> + DoubleEndedIterator {
        self.answer.rows.iter().map(|&row| self.matcher.results.id(row).unwrap_or_default())
    }

    /// Whether a row matched, a rule fired, a port took the event or it reached an output.
    #[inline]
    pub fn is_match(self) -> bool {
        !self.answer.rows.is_empty()
    }

    /// Whether no rule fired, and the result holds a rule table's default actions.
    #[inline]
    pub fn is_default(self) -> bool {
        self.matcher.results.default_row().is_some() & !self.is_match()
    }

    /// The [version](Matcher::version) of the rules that decided.
    #[inline]
    pub fn version(self) -> u64 {
        self.matcher.version()
    }

    /// The [hash](crate::Model::hash) of the rules that decided.
    pub fn model_hash(self) -> &'a str {
        self.matcher.model_hash()
    }

    /// The rows of every table behind the results, if the model [keeps](crate::Model::with_trail)
    /// a trail.
    #[inline]
    pub fn trail(self) -> Option<Trail<'a>> {
        self.matcher.keeps_trail.then(|| Trail::of(&self.matcher.graph, self.answer))
    }

    /// The results as a JSON array of objects.
    pub fn to_json(self) -> String {
        let mut out = Vec::new();
        self.write_json(&mut out);
        String::from_utf8(out).expect("JSON is text")
    }

    /// Appends [that JSON](Self::to_json) to `out`.
    pub fn write_json(self, out: &mut Vec<u8>) {
        let writer = self.matcher.json.get_or_init(|| JsonWriter::new(self.matcher).into());
        out.push(b'[');
        for (position, record) in self.records().enumerate() {
            out.extend((position > 0).then_some(b','));
            writer.write(out, self.matcher, record);
        }
        out.push(b']');
    }
}

impl<'a> Record<'a> {
    /// The names and types of the [values](Self::values).
    #[inline]
    pub fn fields(self) -> &'a [Field] {
        self.matcher.output()
    }

    /// The value of the field at `position`. In a flow, it is null if only other outputs have it.
    ///
    /// # Panics
    ///
    /// If there is no such field.
    #[inline]
    pub fn value(self, position: usize) -> Value<'a> {
        self.value_among(self.side_by_side(), position)
    }

    #[inline(always)]
    fn value_among(self, all: Option<&'a [Value<'a>]>, position: usize) -> Value<'a> {
        match all {
            Some(values) => values[position],
            None => self.matcher.results.value(self.row, self.values, position),
        }
    }

    /// Its values, if they lie together. In the table's columns, each would be a cache miss or two.
    #[inline(always)]
    fn side_by_side(self) -> Option<&'a [Value<'a>]> {
        let Results { table, computed, .. } = &self.matcher.results;
        let width = table.fields.len();
        if computed.len() == width {
            return Some(&self.values[..width]);
        }
        (computed.is_empty() && table.rows * width <= MOST_CELLS_BY_ROW).then_some(())?;
        Some(self.matcher.graph.only_table()?.constants(self.row))
    }

    /// The value of the field of this name, if there is one.
    pub fn get(self, name: &str) -> Option<Value<'a>> {
        let own = self
            .output()
            .and_then(|it| it.fields.iter().zip(&it.columns).find(|it| it.0.name == name));
        let position = || self.fields().iter().position(|field| field.name == name);
        own.map(|(_, &column)| column).or_else(position).map(|at| self.value(at))
    }

    /// The values, in the order of the fields.
    #[inline]
    pub fn values(self) -> impl ExactSizeIterator<Item = Value<'a>> {
        let all = self.side_by_side();
        (0..self.fields().len()).map(move |position| self.value_among(all, position))
    }

    /// Its fields with their values, as its JSON object has them. In a flow, the fields that only
    /// other outputs have are left out.
    pub fn members(self) -> impl Iterator<Item = (&'a Field, Value<'a>)> {
        self.matcher.members(self.output()).map(move |(field, at)| (field, self.value(at)))
    }

    /// The output of a flow that it leaves by.
    #[inline]
    pub fn output(self) -> Option<&'a Output> {
        self.matcher.outputs().get(self.row as usize - 1)
    }

    /// In a flow, each table that gave a result on the way to this one: the name of its step, and
    /// the number of the row or the id of the rule. Defaults and totals have none.
    pub fn table_rows(self) -> impl Iterator<Item = (&'a str, Option<i64>)> {
        let rows = &self.values[self.matcher.computed().len()..];
        self.matcher.graph.tables.iter().zip(rows).filter_map(|(table, row)| match *row {
            Value::Int(row) => Some((&*table.name, table.results.id(row as u32))),
            _ => None,
        })
    }

    /// Its row number, rule id, port number or output number. Defaults and totals have none.
    #[inline]
    pub fn id(self) -> Option<i64> {
        self.matcher.results.id(self.row)
    }

    /// The number of the row of [`Matcher::table`], from 1, that has its values, apart from those
    /// that are [computed](Matcher::computed).
    #[inline]
    pub fn row(self) -> u32 {
        self.row
    }
}

impl fmt::Debug for Decision<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ids, records) = (Vec::from_iter(self.ids()), Vec::from_iter(self.records()));
        f.debug_struct("Decision").field("ids", &ids).field("records", &records).finish()
    }
}

impl fmt::Debug for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.members().map(|(field, value)| (&field.name, value))).finish()
    }
}

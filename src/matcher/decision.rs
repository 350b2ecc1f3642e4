//! What the rules decide for one event, whatever their kind.

use std::fmt;

use rowmatch_ir::{Field, Value};

use super::Matcher;
use crate::formats::json;

/// The results of one event, and the rows, rules or port behind them.
///
/// | Kind of rule | [`ids`](Self::ids) | [`records`](Self::records) |
/// |---|---|---|
/// | Match table | Row numbers, from 1 | The rows |
/// | Rule table | Rule ids | The actions of the rules, their total, or the defaults |
/// | Filter | The port's number, from 1 | The port's name, in a field `port` |
#[derive(Clone, Copy)]
pub struct Decision<'a> {
    pub(super) matcher: &'a Matcher,
    /// The numbers of the rows that count, or that of the defaults.
    pub(crate) fired: &'a [u32],
    /// The number of each result's row of constants.
    pub(crate) rows: &'a [u32],
    /// Result after result, the values of the computed fields.
    pub(crate) computed: &'a [Value<'a>],
}

/// One result: a value for each of the matcher's [output](Matcher::output) fields.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    matcher: &'a Matcher,
    row: u32,
    computed: &'a [Value<'a>],
}

impl<'a> Decision<'a> {
    /// The results, in order. There are none if nothing matched, unless defaults or a total apply.
    #[inline]
    pub fn records(self) -> impl ExactSizeIterator<Item = Record<'a>> + DoubleEndedIterator {
        let (matcher, width) = (self.matcher, self.matcher.computed().len());
        self.rows.iter().enumerate().map(move |(at, &row)| Record {
            matcher,
            row,
            computed: &self.computed[at * width..][..width],
        })
    }

    /// The first result, if there is one.
    #[inline]
    pub fn first(self) -> Option<Record<'a>> {
        self.records().next()
    }

    /// The row numbers, rule ids or port number that the results come from, in order.
    #[inline]
    pub fn ids(self) -> impl ExactSizeIterator<Item = i64> + DoubleEndedIterator {
        let fired = &self.fired[usize::from(self.is_default())..];
        fired.iter().map(|&row| self.matcher.id(row).unwrap_or_default())
    }

    /// Whether a row matched, a rule fired or a port took the event.
    #[inline]
    pub fn is_match(self) -> bool {
        self.ids().len() > 0
    }

    /// Whether no rule fired, and the result holds a rule table's default actions.
    #[inline]
    pub fn is_default(self) -> bool {
        std::ptr::eq(self.fired, &self.matcher.otherwise[..]) & !self.fired.is_empty()
    }

    /// The [version](Matcher::version) of the rules that decided.
    pub fn version(self) -> u64 {
        self.matcher.version()
    }

    /// The results as a JSON array of objects.
    pub fn to_json(self) -> String {
        let mut out = vec![b'['];
        for (position, record) in self.records().enumerate() {
            out.extend((position > 0).then_some(b','));
            json::write_object(&mut out, record.fields(), record.values());
        }
        out.push(b']');
        String::from_utf8(out).expect("JSON is text")
    }
}

impl<'a> Record<'a> {
    /// The names and types of the values.
    pub fn fields(self) -> &'a [Field] {
        self.matcher.output()
    }

    /// The value of the field at `position`.
    ///
    /// # Panics
    ///
    /// If there is no such field.
    #[inline]
    pub fn value(self, position: usize) -> Value<'a> {
        match self.matcher.computed().binary_search(&position) {
            Ok(at) => self.computed[at],
            Err(_) => self.matcher.table().columns[position].get(self.row as usize - 1),
        }
    }

    /// The value of the field of this name, if there is one.
    pub fn get(self, name: &str) -> Option<Value<'a>> {
        self.fields().iter().position(|field| field.name == name).map(|at| self.value(at))
    }

    /// The values, in the order of the fields.
    pub fn values(self) -> impl ExactSizeIterator<Item = Value<'a>> {
        (0..self.fields().len()).map(move |position| self.value(position))
    }

    /// Its row number, rule id or port number. Defaults and totals have none.
    #[inline]
    pub fn id(self) -> Option<i64> {
        self.matcher.id(self.row)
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
        let names = self.fields().iter().map(|field| &field.name);
        f.debug_map().entries(names.zip(self.values())).finish()
    }
}

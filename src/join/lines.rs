//! Outcomes as Arrow columns, with a line for each result.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, StringArray, UInt32Array};
use rowmatch_ir::batch::BatchError;
use rowmatch_ir::{EventError, Value};

use super::{JoinOptions, STEP, Trails, in_parallel, part};
use crate::formats::arrow::{ArrayBuilder, Scale, ids, row_numbers, with_views};
use crate::matcher::{Decision, Decisions, Matcher};

/// A line for each result, in the order of the events. An event without a result, or one that
/// failed, has a line of nulls.
pub struct Joined<'m> {
    matcher: &'m Matcher,
    options: JoinOptions,
    events: Option<UInt32Array>,
    rows: UInt32Array,
    /// The column of each computed field, or what it cannot hold.
    computed: Vec<Result<ArrayRef, String>>,
    table_rows: Vec<UInt32Array>,
    trails: Option<Result<StringArray, String>>,
    errors: Vec<(usize, EventError)>,
}

/// The lines so far. A computed value goes straight from the decision into its column.
pub(super) struct Lines<'m> {
    matcher: &'m Matcher,
    options: JoinOptions,
    events: Vec<u32>,
    rows: Vec<u32>,
    computed: Vec<ArrayBuilder>,
    /// If they are wanted, the rows of each table. A 0 is none.
    table_rows: Vec<Vec<u32>>,
    /// If the matcher keeps them.
    trails: Option<Trails>,
    /// By the position of the line.
    errors: Vec<(usize, EventError)>,
}

impl Decisions {
    /// The outcomes as Arrow columns. Of the options, those that say how to decide do not apply.
    ///
    /// # Panics
    ///
    /// If there are more than `u32::MAX` events.
    pub fn to_arrow(&self, options: JoinOptions) -> Joined<'_> {
        let count = u32::try_from(self.len()).expect("positions have 32 bits");
        let mut lines = Lines::new(self.matcher(), options, self.len());
        for (event, outcome) in (0..count).zip(self.iter()) {
            lines.push(event, outcome.map_err(EventError::clone));
        }
        lines.finish(self.len())
    }
}

impl<'m> Lines<'m> {
    /// No lines yet, but room for so many.
    pub fn new(matcher: &'m Matcher, options: JoinOptions, room: usize) -> Lines<'m> {
        let scale = options.scale.map_or(Scale::Largest, Scale::Fixed);
        let column = |&at: &usize| ArrayBuilder::new(&matcher.output()[at].ty.kind, scale, room);
        let tables = if options.table_rows { matcher.tables().len() } else { 0 };
        Lines {
            matcher,
            options,
            events: Vec::with_capacity(room),
            rows: Vec::with_capacity(room),
            computed: matcher.computed().iter().map(column).collect(),
            table_rows: vec![Vec::new(); tables],
            trails: matcher.keeps_trail().then(Trails::default),
            errors: Vec::new(),
        }
    }

    /// Adds the lines of the event at this position.
    #[inline]
    pub fn push(&mut self, event: u32, outcome: Result<Decision<'_>, EventError>) {
        let decided = outcome.as_ref().ok();
        if decided.zip(self.options.matched).is_some_and(|(it, wanted)| wanted != it.is_match()) {
            return;
        }
        if let Some(trails) = &mut self.trails {
            let lines = decided.map_or(1, |it| it.rows().len().max(1));
            trails.push(decided.and_then(|it| it.trail()), lines);
        }
        match outcome {
            Ok(decision) if !decision.rows().is_empty() => {
                for &row in decision.rows() {
                    self.events.push(event);
                    self.rows.push(row);
                }
                if !decision.answer.values.is_empty() {
                    decision.records().for_each(|record| self.push_values(record.values));
                }
                return;
            }
            Ok(_) => {}
            Err(error) => self.errors.push((self.rows.len(), error)),
        }
        self.events.push(event);
        self.rows.push(0);
        self.computed.iter_mut().for_each(ArrayBuilder::push_null);
        self.table_rows.iter_mut().for_each(|rows| rows.push(0));
    }

    fn push_values(&mut self, values: &[Value<'_>]) {
        self.computed.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
        for (rows, value) in self.table_rows.iter_mut().zip(&values[self.computed.len()..]) {
            rows.push(if let Value::Int(row) = *value { row as u32 } else { 0 });
        }
    }

    /// The position of the first event that failed, and its error.
    pub fn first_failure(&self) -> Option<(usize, EventError)> {
        self.errors.first().map(|(line, error)| (self.events[*line] as usize, error.clone()))
    }

    /// Adds the lines of later events.
    pub fn append(&mut self, later: Lines<'_>) {
        let start = self.rows.len();
        self.errors.extend(later.errors.into_iter().map(|(line, why)| (start + line, why)));
        self.events.extend(later.events);
        self.rows.extend(later.rows);
        self.computed.iter_mut().zip(later.computed).for_each(|(all, more)| all.append(more));
        self.table_rows.iter_mut().zip(later.table_rows).for_each(|(all, more)| all.extend(more));
        self.trails.iter_mut().zip(later.trails).for_each(|(all, more)| all.append(more));
    }

    /// The columns, once so many events have been pushed.
    pub fn finish(self, count: usize) -> Joined<'m> {
        let Lines { matcher, options, events, rows, computed, table_rows, trails, errors } = self;
        let is_aligned = events.len() == count && events.iter().zip(0..).all(|(&a, b)| a == b);
        Joined {
            matcher,
            options,
            events: (!is_aligned).then(|| events.into()),
            rows: row_numbers(rows),
            computed: computed.into_iter().map(ArrayBuilder::finish).collect(),
            table_rows: table_rows.into_iter().map(row_numbers).collect(),
            trails: trails.map(Trails::finish),
            errors,
        }
    }
}

impl Joined<'_> {
    /// How many lines there are.
    pub fn lines(&self) -> usize {
        self.rows.len()
    }

    /// The position of each line's event, unless every event has exactly one line.
    pub fn events(&self) -> Option<&UInt32Array> {
        self.events.as_ref()
    }

    /// Each line's row number, rule id, port number or output number. Defaults and totals have none.
    pub fn ids(&self) -> Int64Array {
        let table = self.matcher.graph().only_table();
        ids(&self.rows, table.and_then(|it| it.rules()).map(Arc::as_ref))
    }

    /// For each of the matcher's [tables](Matcher::tables), its name and each line's row number or
    /// rule id in it. There are none unless [`JoinOptions::table_rows`] asked for them.
    pub fn table_rows(&self) -> impl Iterator<Item = (&str, Int64Array)> {
        let tables = self.matcher.graph().tables.iter().zip(&self.table_rows);
        tables.map(|(table, rows)| (&*table.name, ids(rows, table.rules().map(Arc::as_ref))))
    }

    /// The [trail](Decision::trail) of each line's event as JSON text, or null if the event failed.
    pub fn trails(&self) -> Result<StringArray, BatchError> {
        let unkept = || Err("the model keeps no trail".to_owned());
        self.trails.clone().unwrap_or_else(unkept).map_err(BatchError)
    }

    /// The position of each line whose event failed, and the error.
    pub fn failures(&self) -> &[(usize, EventError)] {
        &self.errors
    }

    /// Why each line's event failed, or null if it did not.
    pub fn errors(&self) -> StringArray {
        let mut errors = self.errors.iter().peekable();
        let error = |line| errors.next_if(|(failed, _)| *failed == line).map(|(_, why)| why);
        (0..self.lines()).map(error).map(|why| why.map(EventError::to_string)).collect()
    }

    /// The lines' values of the [output](Matcher::output) fields at `positions`.
    ///
    /// Times are in microseconds, and decimals have the [scale](JoinOptions::scale) of the options.
    /// Fails rather than change a value.
    ///
    /// # Panics
    ///
    /// If there is no such field.
    pub fn columns(&self, positions: &[usize]) -> Result<Vec<ArrayRef>, BatchError> {
        let count = positions.len();
        let threads = self.options.threads.min(count).min(self.lines() / STEP).max(1);
        let share = |thread| {
            let positions = &positions[part(count, thread, threads)];
            Vec::from_iter(positions.iter().map(|&at| self.column(at)))
        };
        in_parallel(threads, share).into_iter().flatten().collect()
    }

    fn column(&self, position: usize) -> Result<ArrayRef, BatchError> {
        let (matcher, views) = (self.matcher, self.options.string_views);
        let column = match matcher.computed().binary_search(&position) {
            Ok(place) => self.computed[place].clone().map(|values| with_views(values, views)),
            Err(_) => (matcher.constants.get(matcher.table(), position, views))
                .and_then(|lookup| lookup.cells(&self.rows)),
        };
        let name = &matcher.output()[position].name;
        column.map_err(|why| BatchError(format!("the result `{name}`: {why}")))
    }
}

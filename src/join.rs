//! Joins Arrow events to their results, as a data frame library joins two tables.

use std::ops::Range;
use std::panic::resume_unwind;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray, StringViewArray, UInt32Array};
use chrono::{DateTime, SubsecRound, Utc};
use rowmatch_ir::Pool;
use rowmatch_ir::lazy::OnceBox;

use crate::formats::arrow::{ArrowReader, Lookup, array, ids, row_numbers};
use crate::{BatchError, Decision, EventError, Matcher, Scratch};

/// How many events are matched at once, which keeps their rows in the cache.
const STEP: usize = 1 << 14;

/// Gives the results of Arrow events as Arrow columns. Keep it for further batches.
///
/// ```
/// use std::sync::Arc;
///
/// use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray, cast::AsArray};
/// use rowmatch::{ArrowJoin, JoinOptions, Model};
///
/// let join = ArrowJoin::new(Model::load("examples/trades/model.toml")?.compile()?.into());
/// let symbol: ArrayRef = Arc::new(StringArray::from(vec!["IBM", "SAP"]));
/// let quantity: ArrayRef = Arc::new(Int64Array::from(vec![500, 25_000]));
/// let trades = RecordBatch::try_from_iter([("symbol", symbol), ("quantity", quantity)])?;
/// let ports = join.run(&[trades], JoinOptions::default())?.columns(&[0])?;
/// assert_eq!(ports[0].as_string::<i32>().value(1), "BigTrades");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ArrowJoin {
    matcher: Arc<Matcher>,
    /// For each output field, without and with string views.
    lookups: Vec<[OnceBox<Result<Lookup, String>>; 2]>,
}

/// How [`ArrowJoin::run`] works.
#[derive(Clone, Copy, Debug, Default)]
pub struct JoinOptions {
    /// Keeps only the events of which [`Decision::is_match`] says this, and those that fail.
    pub matched: Option<bool>,
    /// Gives up with [`JoinError::Event`] at the first event that fails.
    pub fail_fast: bool,
    /// Gives columns of strings as `Utf8View` rather than `Utf8`.
    pub string_views: bool,
    /// The time that rules see as "now". By default the clock is read once.
    pub as_of: Option<DateTime<Utc>>,
    /// The most threads to use for many events. By default only the caller's works.
    pub threads: usize,
}

/// Why a join has no result.
#[derive(Debug, thiserror::Error)]
pub enum JoinError {
    /// The columns do not suit the model.
    #[error(transparent)]
    Batch(#[from] BatchError),
    /// The event at this position failed.
    #[error("event {0}: {1}")]
    Event(usize, EventError),
}

/// A line for each result, in the order of the events. An event without a result, or one that
/// failed, has a line of nulls.
pub struct Joined<'j> {
    join: &'j ArrowJoin,
    options: JoinOptions,
    events: Option<UInt32Array>,
    rows: UInt32Array,
    /// Line after line, the values of the computed fields.
    computed: Vec<Pool>,
    errors: Vec<(usize, EventError)>,
}

/// The lines of a stretch of events.
#[derive(Default)]
struct Lines {
    events: Vec<u32>,
    rows: Vec<u32>,
    computed: Pool,
    /// By the position of the line.
    errors: Vec<(usize, EventError)>,
}

impl ArrowJoin {
    /// A join with the results of `matcher`.
    pub fn new(matcher: Arc<Matcher>) -> ArrowJoin {
        let lookups = matcher.output().iter().map(|_| Default::default()).collect();
        ArrowJoin { matcher, lookups }
    }

    /// Matches the events of all `batches`, whose columns are read as by an [`ArrowReader`].
    pub fn run(
        &self,
        batches: &[RecordBatch],
        mut options: JoinOptions,
    ) -> Result<Joined<'_>, JoinError> {
        let count: usize = batches.iter().map(RecordBatch::num_rows).sum();
        if u32::try_from(count).is_err() {
            return Err(BatchError(format!("a join takes at most {} events", u32::MAX)).into());
        }
        // A result may be the time itself, which has to fit a column.
        options.as_of.get_or_insert_with(|| Utc::now().trunc_subsecs(6));
        let threads = options.threads.min(count / STEP).max(1);
        let share = |thread: usize| self.lines(batches, part(count, thread, threads), options);
        let mut shares = in_parallel(threads, share);
        let Lines { mut events, mut rows, computed, mut errors } = shares.remove(0)?;
        let mut computed = vec![computed];
        for lines in shares {
            let lines = lines?;
            errors.extend(lines.errors.into_iter().map(|(line, why)| (rows.len() + line, why)));
            events.extend(lines.events);
            rows.extend(lines.rows);
            computed.push(lines.computed);
        }
        let is_aligned = events.len() == count && events.iter().zip(0..).all(|(&a, b)| a == b);
        Ok(Joined {
            join: self,
            options,
            events: (!is_aligned).then(|| events.into()),
            rows: row_numbers(rows),
            computed,
            errors,
        })
    }

    fn lines(
        &self,
        batches: &[RecordBatch],
        events: Range<usize>,
        options: JoinOptions,
    ) -> Result<Lines, JoinError> {
        let (matcher, mut scratch) = (&self.matcher, Scratch::default());
        let mut reader = ArrowReader::new(matcher.input().to_vec(), matcher.timezone());
        scratch.set_as_of(options.as_of);
        let room = || Vec::with_capacity(events.len());
        let mut lines = Lines { events: room(), rows: room(), ..Lines::default() };
        let mut offset = 0;
        for batch in batches {
            let end = events.end.min(offset + batch.num_rows());
            for start in (events.start.max(offset)..end).step_by(STEP) {
                let step = batch.slice(start - offset, STEP.min(end - start));
                matcher.decide_batch(&reader.batch(&step)?, &mut scratch, |at, outcome| {
                    lines.push((start + at) as u32, outcome, options.matched, matcher.computed());
                });
                if options.fail_fast && !lines.errors.is_empty() {
                    let (line, error) = lines.errors.swap_remove(0);
                    return Err(JoinError::Event(lines.events[line] as usize, error));
                }
            }
            offset += batch.num_rows();
        }
        Ok(lines)
    }

    fn lookup(&self, position: usize, string_views: bool) -> Result<&Lookup, String> {
        let lookup = self.lookups[position][usize::from(string_views)].get_or_init(|| {
            let lookup = Lookup::new(self.matcher.table(), position);
            Box::new(lookup.map(|it| Lookup { values: with_views(it.values, string_views), ..it }))
        });
        lookup.as_ref().map_err(String::clone)
    }
}

impl Lines {
    #[inline]
    fn push(
        &mut self,
        event: u32,
        outcome: Result<Decision<'_>, EventError>,
        matched: Option<bool>,
        computed: &[usize],
    ) {
        match outcome {
            Ok(decision) if matched.is_some_and(|wanted| wanted != decision.is_match()) => return,
            Ok(decision) if !decision.rows().is_empty() => {
                for &row in decision.rows() {
                    self.events.push(event);
                    self.rows.push(row);
                }
                for record in decision.records() {
                    computed.iter().for_each(|&at| _ = self.computed.push(record.value(at)));
                }
                return;
            }
            Ok(_) => {}
            Err(error) => self.errors.push((self.rows.len(), error)),
        }
        self.events.push(event);
        self.rows.push(0);
        computed.iter().for_each(|_| _ = self.computed.push(crate::Value::Null));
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

    /// Each line's row number, rule id or port number. Defaults and totals have none.
    pub fn ids(&self) -> Int64Array {
        ids(
            &self.rows,
            self.join.matcher.graph().only_table().and_then(|it| it.rules()).map(|it| &**it),
        )
    }

    /// Why each line's event failed, or null if it did not.
    pub fn errors(&self) -> StringArray {
        let mut errors = self.errors.iter().peekable();
        let error = |line| errors.next_if(|(failed, _)| *failed == line).map(|(_, why)| why);
        (0..self.lines()).map(error).map(|why| why.map(EventError::to_string)).collect()
    }

    /// The lines' values of the [output](Matcher::output) fields at `positions`.
    ///
    /// Times are in microseconds, and computed decimals have the largest scale among them. Fails
    /// rather than change a value.
    ///
    /// # Panics
    ///
    /// If there is no such field.
    pub fn columns(&self, positions: &[usize]) -> Result<Vec<ArrayRef>, BatchError> {
        let count = positions.len();
        let threads = self.options.threads.min(count).min(self.lines() / STEP).max(1);
        let share = |thread| {
            positions[part(count, thread, threads)]
                .iter()
                .map(|&at| self.column(at))
                .collect::<Vec<_>>()
        };
        in_parallel(threads, share).into_iter().flatten().collect()
    }

    fn column(&self, position: usize) -> Result<ArrayRef, BatchError> {
        let matcher = &self.join.matcher;
        let (field, computed) = (&matcher.output()[position], matcher.computed());
        let column = match computed.binary_search(&position) {
            Ok(place) => {
                let lines =
                    self.computed.iter().flat_map(|all| all.values().chunks(computed.len()));
                let values: Vec<_> = lines.map(|line| line[place]).collect();
                array(&values, &field.ty.kind)
                    .map(|values| with_views(values, self.options.string_views))
            }
            Err(_) => (self.join.lookup(position, self.options.string_views))
                .and_then(|lookup| lookup.cells(&self.rows)),
        };
        column.map_err(|why| BatchError(format!("the result `{}`: {why}", field.name)))
    }
}

/// One thread's share of `count` things.
fn part(count: usize, thread: usize, threads: usize) -> Range<usize> {
    count * thread / threads..count * (thread + 1) / threads
}

/// What `work` gives for the number of each of `threads`, of which the caller's is the first.
fn in_parallel<T: Send>(threads: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let work = &work;
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|n| scope.spawn(move || work(n))).collect();
        let others = others.into_iter().map(|it| it.join().unwrap_or_else(|p| resume_unwind(p)));
        std::iter::once(work(0)).chain(others).collect()
    })
}

fn with_views(values: ArrayRef, wanted: bool) -> ArrayRef {
    match values.as_string_opt::<i32>() {
        Some(strings) if wanted => Arc::new(StringViewArray::from(strings)),
        _ => values,
    }
}

//! Joins Arrow events to their results, as a data frame library joins two tables.

mod lines;
mod trails;

use std::ops::Range;
use std::panic::resume_unwind;
use std::sync::Arc;

use arrow_array::RecordBatch;
use chrono::{DateTime, SubsecRound, Utc};
use rowmatch_ir::EventError;
use rowmatch_ir::batch::BatchError;

pub use lines::Joined;
use lines::Lines;
pub(crate) use trails::Trails;

use crate::formats::arrow::ArrowReader;
use crate::matcher::{Matcher, Scratch};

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
}

/// How [`ArrowJoin::run`] works.
#[derive(Clone, Copy, Debug, Default)]
pub struct JoinOptions {
    /// Keeps only the events of which [`Decision::is_match`](crate::Decision::is_match) says this, and those that fail.
    pub matched: Option<bool>,
    /// Gives up with [`JoinError::Event`] at the first event that fails.
    pub fail_fast: bool,
    /// Gives columns of strings as `Utf8View` rather than `Utf8`.
    pub string_views: bool,
    /// How many digits computed decimals have after the point. By default, the decimals of a
    /// column have as many as the one that has most.
    pub scale: Option<u8>,
    /// Keeps the [row of each table](Joined::table_rows) of a flow.
    pub table_rows: bool,
    /// The time that rules see as "now". By default the clock is read once.
    pub as_of: Option<DateTime<Utc>>,
    /// The most threads to use for many events. By default only the caller's works.
    pub threads: usize,
}

/// Why a join has no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JoinError {
    /// The columns do not suit the model.
    #[error(transparent)]
    Batch(#[from] BatchError),
    /// The event at this position failed.
    #[error("event {0}: {1}")]
    Event(usize, EventError),
}

impl ArrowJoin {
    /// A join with the results of `matcher`.
    pub fn new(matcher: Arc<Matcher>) -> ArrowJoin {
        ArrowJoin { matcher }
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
        let mut lines = shares.remove(0)?;
        for later in shares {
            lines.append(later?);
        }
        Ok(lines.finish(count))
    }

    fn lines(
        &self,
        batches: &[RecordBatch],
        events: Range<usize>,
        options: JoinOptions,
    ) -> Result<Lines<'_>, JoinError> {
        let (matcher, mut scratch) = (&self.matcher, Scratch::default());
        let mut reader = ArrowReader::new(matcher.input().to_vec(), matcher.timezone());
        scratch.set_as_of(options.as_of);
        let mut lines = Lines::new(matcher, options, events.len());
        let mut offset = 0;
        for batch in batches {
            let end = events.end.min(offset + batch.num_rows());
            for start in (events.start.max(offset)..end).step_by(STEP) {
                let step = batch.slice(start - offset, STEP.min(end - start));
                matcher.decide_batch(&reader.batch(&step)?, &mut scratch, |at, outcome| {
                    lines.push((start + at) as u32, outcome);
                });
                if let Some((event, error)) = lines.first_failure().filter(|_| options.fail_fast) {
                    return Err(JoinError::Event(event, error));
                }
            }
            offset += batch.num_rows();
        }
        Ok(lines)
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

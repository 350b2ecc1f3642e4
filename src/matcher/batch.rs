//! Matching many events in one call.

use std::ops::Range;

use rowmatch_ir::batch::Batch;
use rowmatch_ir::{EventError, Value};
use rowmatch_jit::{BatchRows, Stretch};

use super::{Matcher, Scratch, Work};

/// The outcome of each event of a batch.
#[derive(Debug, Default)]
pub struct Matches {
    pub(super) rows: BatchRows,
    /// By the position of the event.
    errors: Vec<(usize, EventError)>,
}

impl Matches {
    /// How many events there are.
    pub fn len(&self) -> usize {
        self.rows.events()
    }

    /// Whether there are no events.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What [`Matcher::find`] gives for the event at `position`.
    ///
    /// # Panics
    ///
    /// If the batch has no such event.
    #[inline]
    pub fn get(&self, position: usize) -> Result<&[u32], &EventError> {
        match self.errors.binary_search_by_key(&position, |(failed, _)| *failed) {
            Ok(at) => Err(&self.errors[at].1),
            Err(_) => Ok(self.rows.get(position).expect("the batch has this event")),
        }
    }

    /// The outcomes, in the order of the events.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Result<&[u32], &EventError>> {
        (0..self.len()).map(|position| self.get(position))
    }
}

/// What has become of the next events of a batch.
pub(super) enum Progress<'a> {
    /// These have their rows among all those so far, and their results have these values.
    Answered(Range<usize>, &'a BatchRows, &'a [Value<'a>]),
    Failed(usize, EventError),
}

impl Matcher {
    /// Matches every event of `batch`. An event that fails does not affect the others.
    ///
    /// The first batch with a new form of columns compiles a loop for them.
    pub fn find_batch<'s>(&self, batch: &Batch<'_>, scratch: &'s mut Scratch) -> &'s Matches {
        let Scratch { work, matches, .. } = scratch;
        matches.errors.clear();
        self.answer_batch(batch, work, &mut matches.rows, |progress| {
            if let Progress::Failed(position, error) = progress {
                matches.errors.push((position, error));
            }
        });
        matches
    }

    /// Answers the events of `batch` in order, and tells `each` how that goes.
    pub(super) fn answer_batch(
        &self,
        batch: &Batch<'_>,
        work: &mut Work,
        rows: &mut BatchRows,
        mut each: impl FnMut(Progress<'_>),
    ) {
        rows.clear();
        work.workspace.next_event();
        // Without that loop, each event still gets its answer below, and is counted.
        let code = self.native.as_ref().and_then(|native| native.batch_loop(batch).ok()?);
        let mut event = Vec::new();
        while rows.events() < batch.len() {
            if let Some(code) = &code {
                let first = rows.events();
                let Stretch { values, is_stuck } = code.advance(&mut work.workspace, rows);
                each(Progress::Answered(first..rows.events(), rows, values));
                if !is_stuck {
                    continue;
                }
            }
            let position = rows.events();
            event.clear();
            event.extend(batch.event(position));
            work.workspace.release();
            match self.answer_at_same_time(&event, work) {
                Ok(answer) => {
                    rows.push(answer.rows);
                    each(Progress::Answered(position..position + 1, rows, answer.values));
                    work.fallback.counts.unbatched += u64::from(self.native.is_some());
                }
                Err(error) => {
                    rows.push(&[]);
                    each(Progress::Failed(position, batch.explain(position, error)));
                }
            }
        }
    }
}

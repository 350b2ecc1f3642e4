//! Matching many events in one call.

use rowmatch_ir::batch::Batch;
use rowmatch_jit::BatchRows;

use super::{EventError, Matcher, Scratch, Work};

/// The outcome of each event of a batch.
#[derive(Debug, Default)]
pub struct Matches {
    rows: BatchRows,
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

impl Matcher {
    /// Matches every event of `batch`. An event that fails does not affect the others.
    ///
    /// The first batch with a new form of columns compiles a loop for them.
    pub fn find_batch<'s>(&self, batch: &Batch<'_>, scratch: &'s mut Scratch) -> &'s Matches {
        let Scratch { work: Work { event: scratch, .. }, matches, .. } = scratch;
        let Matches { rows, errors } = matches;
        rows.clear();
        errors.clear();
        let (mut native, mut event) = (self.native.as_ref(), Vec::new());
        loop {
            // Without that loop, each event still gets its answer below.
            native = native
                .filter(|native| native.find_batch(batch, &mut scratch.workspace, rows).is_ok());
            let position = rows.events();
            if position == batch.len() {
                return matches;
            }
            event.clear();
            event.extend(batch.event(position));
            rows.push(self.find_in(&event, scratch).unwrap_or_else(|error| {
                errors.push((position, error));
                &[]
            }));
        }
    }
}

//! Runs a compiled plan over batches of columns.

use rowmatch_ir::batch::Batch;

use crate::columns::Description;
use crate::loops::Purpose;
use crate::lower::{Chunks, ManyEvents, Progress, Sieve};
use crate::{CodegenError, Native, Workspace};

/// The rows of a batch's events, end to end.
#[derive(Debug, Default)]
pub struct BatchRows {
    /// Only as far as the last of `ends` is in use.
    rows: Vec<u32>,
    /// A zero, then where the rows of each event end.
    ends: Vec<usize>,
    events: usize,
}

impl Native {
    /// Matches the events of `batch` that `out` does not have yet. Stops early at one that has no
    /// plain answer, which the caller then settles and [pushes](BatchRows::push).
    pub fn find_batch(
        &self,
        batch: &Batch<'_>,
        workspace: &mut Workspace,
        out: &mut BatchRows,
    ) -> Result<(), CodegenError> {
        if batch.columns().len() != self.unit().input.len() {
            return Ok(());
        }
        let Description { forms, addresses } = Description::of(batch);
        let body = ManyEvents(self.unit(), &self.plan, &forms);
        let Some(code) = self.loops.get(Purpose::Rows, &forms, body)? else { return Ok(()) };
        workspace.reserve(self.room);
        out.ends.resize(out.ends.len().max(batch.len() + 1), 0);
        while out.events < batch.len() {
            let written = out.ends[out.events];
            out.make_room(written + self.room + batch.len() - out.events);
            let (rows, ends) = (out.rows.as_mut_ptr(), out.ends.as_mut_ptr());
            let last_start = out.rows.len() - self.room;
            let mut progress =
                Progress { event: out.events, events: batch.len(), written, last_start, ends };
            // SAFETY: the code was made for these forms, each column has a value per event, there
            // is an end for each, and the code stops before an event might not have room.
            let is_stuck = unsafe {
                self.linked.call(&code, addresses.as_ptr(), rows, workspace, &mut progress)
            };
            workspace.is_unsure = false;
            out.events = progress.event;
            if is_stuck != 0 {
                break;
            }
        }
        Ok(())
    }

    /// Fills a bitmap of events for each of the plan's predicates, and then one of the events
    /// whose bits cannot be trusted. Each has a word per 64 events, and only whole words are
    /// filled. Gives whether any bit cannot be trusted, or `None` if the plan has no predicates or does not fit.
    pub fn sift(
        &self,
        batch: &Batch<'_>,
        workspace: &mut Workspace,
        bitmaps: &mut [u64],
    ) -> Option<bool> {
        let predicates = &self.plan.predicates;
        let mut chunks = Chunks { count: batch.len() / 64, stride: batch.len().div_ceil(64) };
        let fits = batch.columns().len() == self.unit().input.len()
            && bitmaps.len() == (predicates.len() + 1) * chunks.stride;
        (fits && !predicates.is_empty() && chunks.count > 0).then_some(())?;
        let Description { forms, addresses } = Description::of(batch);
        let body = Sieve(self.unit(), predicates, &forms);
        let code = self.loops.get(Purpose::Bitmaps, &forms, body).ok()??;
        // SAFETY: the code was made for these forms, and columns and bitmaps have these chunks.
        let suspects = unsafe {
            self.linked.call(
                &code,
                addresses.as_ptr(),
                bitmaps.as_mut_ptr(),
                workspace,
                &mut chunks,
            )
        };
        workspace.is_unsure = false;
        Some(suspects != 0)
    }
}

impl BatchRows {
    /// Forgets all events.
    pub fn clear(&mut self) {
        self.events = 0;
    }

    /// How many events there are.
    pub fn events(&self) -> usize {
        self.events
    }

    /// The rows of one event.
    #[inline]
    pub fn get(&self, event: usize) -> Option<&[u32]> {
        (event < self.events).then(|| &self.rows[self.ends[event]..self.ends[event + 1]])
    }

    /// Adds an event with these rows.
    pub fn push(&mut self, rows: &[u32]) {
        self.ends.resize(self.ends.len().max(self.events + 2), 0);
        let start = self.ends[self.events];
        self.make_room(start + rows.len());
        self.rows[start..][..rows.len()].copy_from_slice(rows);
        self.events += 1;
        self.ends[self.events] = start + rows.len();
    }

    fn make_room(&mut self, rows: usize) {
        if self.rows.len() < rows {
            self.rows.resize(rows.max(2 * self.rows.len()), 0);
        }
    }
}

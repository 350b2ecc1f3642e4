//! Runs a compiled plan over batches of columns.

use std::sync::Arc;

use rowmatch_ir::Value;
use rowmatch_ir::batch::Batch;
use smallvec::SmallVec;

use crate::columns::{Addresses, Description};
use crate::executable::Executable;
use crate::loops::Purpose;
use crate::lower::{Chunks, ManyEvents, NO_ANSWER, NO_ROOM, Progress, Sieve};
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

/// Some events of a batch, whose rows have been added to the others.
pub struct Stretch<'a> {
    /// The values of their results, one after another.
    pub values: &'a [Value<'a>],
    /// Whether the next event has to be answered on its own, and [pushed](BatchRows::push).
    pub is_stuck: bool,
}

/// The code that answers the events of one batch.
pub struct BatchLoop<'a> {
    native: &'a Native,
    code: Arc<Executable>,
    addresses: SmallVec<[Addresses; 16]>,
    events: usize,
}

impl Native {
    /// The loop for `batch`, unless that does not have a column for each field or the code would
    /// take too much stack. The first batch with a new form of columns compiles one.
    pub fn batch_loop<'a>(
        &'a self,
        batch: &'a Batch<'a>,
    ) -> Result<Option<BatchLoop<'a>>, CodegenError> {
        if batch.columns().len() != self.plan.graph.inputs[self.plan.input].fields.len() {
            return Ok(None);
        }
        let Description { forms, addresses } = Description::of(batch);
        let code = self.loops.get(Purpose::Rows, &forms, ManyEvents(&self.plan, &forms))?;
        Ok(code.map(|code| BatchLoop { native: self, code, addresses, events: batch.len() }))
    }

    /// Whether this is a filter with so few predicates that it can [sift](Self::sift).
    pub fn sifts(&self) -> bool {
        self.plan.graph.only_table().is_some() && !self.plan.table(0).search.predicates.is_empty()
    }

    /// Fills a bitmap of events for each predicate, and then one of the events whose bits cannot
    /// be trusted. Each has a word per 64 events, and only whole words are filled. Gives whether
    /// any bit cannot be trusted, or `None` if there is no code for this.
    pub fn sift(
        &self,
        batch: &Batch<'_>,
        workspace: &mut Workspace,
        bitmaps: &mut [u64],
    ) -> Option<bool> {
        let table = self.sifts().then(|| self.plan.table(0))?;
        let mut chunks = Chunks { count: batch.len() / 64, stride: batch.len().div_ceil(64) };
        let fits = batch.columns().len() == table.is_read.len()
            && bitmaps.len() == (table.search.predicates.len() + 1) * chunks.stride;
        (fits && chunks.count > 0).then_some(())?;
        let Description { forms, addresses } = Description::of(batch);
        let code = self.loops.get(Purpose::Bitmaps, &forms, Sieve(&self.plan, &forms)).ok()??;
        // SAFETY: the code was made for these forms, and columns and bitmaps have these chunks.
        let any_unsure = unsafe {
            self.call(&code, addresses.as_ptr(), bitmaps.as_mut_ptr(), workspace, &mut chunks)
        };
        workspace.release();
        Some(any_unsure != 0)
    }
}

impl BatchLoop<'_> {
    /// Answers some of the events that `out` does not have yet.
    pub fn advance<'s>(&'s self, workspace: &'s mut Workspace, out: &mut BatchRows) -> Stretch<'s> {
        let (native, first) = (self.native, out.events);
        assert!(first < self.events, "the batch has no events left");
        let room = native.room(workspace);
        workspace.release();
        workspace.reserve(room);
        out.ends.resize(out.ends.len().max(self.events + 1), 0);
        let written = out.ends[first];
        out.make_room(written + room + self.events - first);
        let (rows, ends) = (out.rows.as_mut_ptr(), out.ends.as_mut_ptr());
        let last_start = out.rows.len() - room;
        let mut progress =
            Progress { event: first, events: self.events, written, last_start, ends };
        // SAFETY: the code was made for these forms, each column has a value per event, there is
        // an end for each, and the code stops before an event might not have room.
        let result = unsafe {
            native.call(&self.code, self.addresses.as_ptr(), rows, workspace, &mut progress)
        };
        out.events = progress.event;
        let is_stuck = match result {
            NO_ROOM => out.events == first && !native.grow(workspace),
            _ => result == NO_ANSWER,
        };
        // SAFETY: the code has just written these, from what the batch, the plan and the
        // workspace hold.
        Stretch { values: unsafe { native.values(workspace) }, is_stuck }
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

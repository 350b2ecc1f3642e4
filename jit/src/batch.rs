//! Runs a compiled plan over batches of columns.

use std::sync::Arc;

use rowmatch_ir::Value;
use rowmatch_ir::batch::Batch;
use smallvec::SmallVec;

use crate::columns::{Addresses, Description};
use crate::executable::Executable;
use crate::loops::Purpose;
use crate::lower::{BLOCK, Chunks, ManyEvents, NO_ANSWER, NO_ROOM, Progress, Sieve};
use crate::{BatchRows, CodegenError, MOST_SIFTED_ROWS, Native, Workspace};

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
    /// Takes whole chunks of events, if it is the quicker.
    sieve: Option<Arc<Executable>>,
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
        let code =
            self.loops.get(Purpose::Rows, &forms, || Some(ManyEvents(&self.plan, &forms)))?;
        let sieve = || Some(Sieve::new(&self.plan, &forms)).filter(Sieve::beats_search);
        let sieve = match batch.len() >= 64 && self.sifts_rows() {
            true => self.loops.get(Purpose::Shortcut, &forms, sieve)?,
            false => None,
        };
        Ok(code.map(|code| BatchLoop { native: self, code, sieve, addresses, events: batch.len() }))
    }

    /// Whether the answer is just the rows whose predicates hold, and those are few.
    fn sifts_rows(&self) -> bool {
        self.plan.graph.only_table().is_some_and(|table| {
            let plan = self.plan.table(0);
            (1..=MOST_SIFTED_ROWS).contains(&plan.search.predicates.len())
                && plan.actions.is_none()
                && table.period() == Default::default()
        })
    }

    /// Whether this is a filter with so few predicates that it can [sift](Self::sift).
    pub fn sifts(&self) -> bool {
        let search = self.plan.graph.only_table().map(|_| &self.plan.table(0).search);
        search.is_some_and(|search| search.is_filter && !search.predicates.is_empty())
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
        let mut chunks =
            Chunks { first: 0, count: batch.len() / 64, stride: batch.len().div_ceil(64) };
        let fits = batch.columns().len() == table.is_read.len()
            && bitmaps.len() == (table.search.predicates.len() + 1) * chunks.stride;
        (fits && chunks.count > 0).then_some(())?;
        let Description { forms, addresses } = Description::of(batch);
        let code = self
            .loops
            .get(Purpose::Bitmaps, &forms, || Some(Sieve::new(&self.plan, &forms)))
            .ok()??;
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
        assert!(out.events < self.events, "the batch has no events left");
        let events =
            self.sieve.as_ref().map_or(self.events, |sieve| self.sift(sieve, workspace, out));
        let (native, first) = (self.native, out.events);
        if first == events {
            return Stretch { values: &[], is_stuck: false };
        }
        let room = native.room(workspace);
        workspace.release();
        workspace.reserve(room);
        out.ends.resize(out.ends.len().max(self.events + 1), 0);
        let written = out.ends[first];
        out.make_room(written + room + self.events - first);
        let (rows, ends) = (out.rows.as_mut_ptr(), out.ends.as_mut_ptr());
        let last_start = out.rows.len() - room;
        let mut progress = Progress { event: first, events, written, last_start, ends };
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

    /// Answers whole chunks of events, up to one that has an unsure event or is not whole. Gives
    /// where that chunk ends.
    fn sift(&self, sieve: &Executable, workspace: &mut Workspace, out: &mut BatchRows) -> usize {
        const STRIDE: usize = BLOCK as usize;
        let rows = self.native.plan.table(0).search.predicates.len();
        let mut bitmaps = [[0; STRIDE]; MOST_SIFTED_ROWS + 1];
        while out.events.is_multiple_of(64) && out.events + 64 <= self.events {
            let (first, count) = (out.events / 64, STRIDE.min((self.events - out.events) / 64));
            let (addresses, chunks) =
                (self.addresses.as_ptr(), &mut Chunks { first, count, stride: STRIDE });
            // SAFETY: the code was made for these forms, and columns and bitmaps have these chunks.
            unsafe { self.native.call(sieve, addresses, bitmaps.as_mut_ptr(), workspace, chunks) };
            let sure = bitmaps[rows][..count].iter().take_while(|&&unsure| unsure == 0).count();
            out.push_bitmaps(&bitmaps[..rows], sure);
            if sure < count {
                break;
            }
        }
        self.events.min((out.events + 1).next_multiple_of(64))
    }
}

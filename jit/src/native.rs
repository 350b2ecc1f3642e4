//! A compiled plan, and the safe way to call it.

use std::sync::{Arc, Mutex, PoisonError};

use rowmatch_ir::Value;
use rowmatch_ir::batch::Batch;
use rowmatch_ir::plan::{Leaf, Plan, Unit};
use smallvec::SmallVec;

use crate::CodegenError;
use crate::columns::{Addresses, Form, describe};
use crate::executable::{Executable, Listing};
use crate::lower::{INVALID_EVENT, ManyEvents, OneEvent, Progress, mark_words};
use crate::runtime::{Rules, Workspace};

/// The most batch loops that are kept compiled.
const MOST_FORMS: usize = 64;

/// What generated code made of one event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It matches this many [rows](Workspace::rows).
    Rows(usize),
    /// The condition fails on this row, and on none before it.
    FailsOn(u32),
    /// Only the interpreter can say: the event has the wrong types, or a limit was reached.
    Unsure,
}

/// The rows of a batch's events, end to end.
#[derive(Debug, Default)]
pub struct BatchRows {
    /// Only as far as the last of `ends` is in use.
    rows: Vec<u32>,
    /// A zero, then where the rows of each event end.
    ends: Vec<usize>,
    events: usize,
}

/// A plan and its native code.
pub struct Native {
    rules: Rules,
    plan: Plan,
    one_event: Executable,
    /// Compiled on first use, for each form of columns.
    many_events: Mutex<Vec<(Vec<Form>, Arc<Executable>)>>,
    /// The rows that one event may write, which is no less than the words of marks that it needs.
    room: usize,
}

impl Native {
    /// Compiles `plan`, and fills in `listing` if there is one.
    pub fn new(
        unit: Unit,
        plan: Plan,
        listing: Option<&mut Listing>,
    ) -> Result<Native, CodegenError> {
        let one_event = Executable::new(OneEvent(&unit, &plan), listing)?;
        let room = (plan.matches.most_rows + Leaf::OVERSHOOT).max(mark_words(&plan));
        Ok(Native { rules: Rules::new(unit), plan, one_event, many_events: Mutex::default(), room })
    }

    /// What the code reads.
    pub fn unit(&self) -> &Unit {
        &self.rules.unit
    }

    /// Matches one event.
    #[inline]
    pub fn find(&self, event: &[Value<'_>], workspace: &mut Workspace) -> Outcome {
        if event.len() != self.rules.unit.input.len() {
            return Outcome::Unsure;
        }
        workspace.reserve(self.room);
        let rows = workspace.rows.as_mut_ptr();
        // SAFETY: there is a value per field, whose types the code checks, and room for the rows.
        let result =
            unsafe { self.rules.call(&self.one_event, event.as_ptr(), rows, workspace, &mut ()) };
        match result {
            _ if std::mem::take(&mut workspace.is_unsure) => Outcome::Unsure,
            0.. => Outcome::Rows(result as usize),
            INVALID_EVENT => Outcome::Unsure,
            _ => Outcome::FailsOn((INVALID_EVENT - result) as u32),
        }
    }

    /// Matches the events of `batch` that `out` does not have yet. Stops early at one that has no
    /// plain answer, which the caller then settles and [pushes](BatchRows::push).
    pub fn find_batch(
        &self,
        batch: &Batch<'_>,
        workspace: &mut Workspace,
        out: &mut BatchRows,
    ) -> Result<(), CodegenError> {
        if batch.columns().len() != self.rules.unit.input.len() {
            return Ok(());
        }
        let (forms, addresses): (SmallVec<[Form; 16]>, SmallVec<[Addresses; 16]>) =
            batch.columns().iter().map(describe).unzip();
        let code = self.for_forms(&forms)?;
        workspace.reserve(self.room);
        out.ends.resize(out.ends.len().max(batch.len() + 1), 0);
        while out.events < batch.len() {
            let written = out.ends[out.events];
            out.make_room(written + self.room + batch.len() - out.events);
            let last_start = out.rows.len() - self.room;
            let ends = out.ends.as_mut_ptr();
            let mut progress =
                Progress { event: out.events, events: batch.len(), written, last_start, ends };
            // SAFETY: the code was made for these forms, each column has a value per event, there
            // is an end for each, and the code stops before an event might not have room.
            let is_stuck = unsafe {
                self.rules.call(
                    &code,
                    addresses.as_ptr(),
                    out.rows.as_mut_ptr(),
                    workspace,
                    &raw mut progress,
                )
            };
            workspace.is_unsure = false;
            out.events = progress.event;
            if is_stuck != 0 {
                break;
            }
        }
        Ok(())
    }

    fn for_forms(&self, forms: &[Form]) -> Result<Arc<Executable>, CodegenError> {
        let mut known = self.many_events.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, code)) = known.iter().find(|(known, _)| known == forms) {
            return Ok(Arc::clone(code));
        }
        let code =
            Arc::new(Executable::new(ManyEvents(&self.rules.unit, &self.plan, forms), None)?);
        // Which columns have nulls can differ from batch to batch without end.
        if known.len() == MOST_FORMS {
            known.remove(0);
        }
        known.push((forms.to_vec(), Arc::clone(&code)));
        Ok(code)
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

//! A compiled plan, and the safe way to call it.

use rowmatch_ir::Value;
use rowmatch_ir::plan::{Leaf, Plan, Unit};

use crate::CodegenError;
use crate::Workspace;
use crate::codegen::Listing;
use crate::executable::Executable;
use crate::linked::Linked;
use crate::loops::Loops;
use crate::lower::{INVALID_EVENT, OneEvent, mark_words};

/// What generated code made of one event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It matches this many [rows](Workspace::rows).
    Rows(usize),
    /// The condition fails on this row, and on none before it.
    FailsOn(u32),
    /// Only the interpreter can say: the event has the wrong types, or the event or the code
    /// reached a limit.
    Unsure,
}

/// A plan and its native code.
pub struct Native {
    pub(crate) linked: Linked,
    pub(crate) plan: Plan,
    one_event: Executable,
    pub(crate) loops: Loops,
    /// The rows that one event may write, which is no less than the words of marks that it needs.
    pub(crate) room: usize,
}

impl Native {
    /// Compiles `plan`, and fills in `listing` if there is one.
    pub fn new(
        unit: Unit,
        plan: Plan,
        listing: Option<&mut Listing>,
    ) -> Result<Native, CodegenError> {
        let one_event = Executable::new(OneEvent(&unit, &plan), listing)?;
        let one_event = one_event.map_or_else(|| Executable::returning(INVALID_EVENT), Ok)?;
        let room = (plan.matches.most_rows + Leaf::OVERSHOOT).max(mark_words(&plan));
        Ok(Native { linked: Linked::new(unit), plan, one_event, loops: Loops::default(), room })
    }

    /// What the code reads.
    pub fn unit(&self) -> &Unit {
        &self.linked.unit
    }

    /// Matches one event.
    #[inline]
    pub fn find(&self, event: &[Value<'_>], workspace: &mut Workspace) -> Outcome {
        if event.len() != self.linked.unit.input.len() {
            return Outcome::Unsure;
        }
        let rows = workspace.reserve(self.room);
        // SAFETY: there is a value per field, whose types the code checks, and room for the rows.
        let result =
            unsafe { self.linked.call(&self.one_event, event.as_ptr(), rows, workspace, &mut ()) };
        match result {
            _ if std::mem::take(&mut workspace.is_unsure) => Outcome::Unsure,
            0.. => Outcome::Rows(result as usize),
            INVALID_EVENT => Outcome::Unsure,
            _ => Outcome::FailsOn((INVALID_EVENT - result) as u32),
        }
    }
}

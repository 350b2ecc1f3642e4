//! A compiled graph, and the safe way to call it.

use rowmatch_ir::graph::Answer;
use rowmatch_ir::plan::GraphPlan;
use rowmatch_ir::{Context, Value};
use rowmatch_runtime::Rules;

use crate::codegen::Listing;
use crate::executable::Executable;
use crate::loops::{Loops, Purpose};
use crate::lower::{NO_ANSWER, NO_ROOM, OneEvent, Search, room};
use crate::{CodegenError, Workspace};

/// The values that a workspace has room for at first, unless one result has more.
const FIRST_VALUES: usize = 2048;

/// Any thread is taken to have room for a frame of this size.
const SMALL_FRAME_BYTES: u32 = 16 << 10;

/// What generated code finds in one table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Searched {
    /// This many [rows](Workspace::rows) match.
    Rows(usize),
    /// The condition fails on this row, and on none before it.
    FailsOn(u32),
    /// Only the interpreter can say, since the event or the code reached a limit.
    Unknown,
}

/// A planned graph and its native code.
pub struct Native {
    pub(crate) plan: GraphPlan,
    /// What helpers need of each unit.
    rules: Vec<Rules>,
    one_event: Executable,
    pub(crate) loops: Loops,
    /// For each table, its search on its own.
    searches: Vec<Loops>,
    fields: usize,
    /// How many values a result has.
    pub(crate) width: usize,
    /// The rows that one table may write for an event. A flow writes one for each result.
    table_room: Option<usize>,
}

impl Native {
    /// Compiles `plan`, and fills in `listing` if there is one.
    pub fn new(plan: GraphPlan, listing: Option<&mut Listing>) -> Result<Native, CodegenError> {
        let one_event = Executable::new(OneEvent(&plan), listing)?;
        let graph = &plan.graph;
        Ok(Native {
            rules: plan.units.iter().map(Rules::new).collect(),
            one_event: one_event.map_or_else(|| Executable::returning(NO_ANSWER), Ok)?,
            loops: Loops::default(),
            searches: graph.tables.iter().map(|_| Loops::default()).collect(),
            fields: graph.inputs[plan.input].fields.len(),
            width: graph.results.width,
            table_room: graph.only_table().map(|_| room(&plan.table(0).search)),
            plan,
        })
    }

    /// What the code was made from.
    pub fn plan(&self) -> &GraphPlan {
        &self.plan
    }

    /// Whether the code may read the clock or create values, so that the workspace must first be
    /// readied for the [next event](Workspace::next_event).
    #[inline]
    pub fn uses_context(&self) -> bool {
        self.one_event.calls_helpers
    }

    /// The answer to one event. If there is none, the workspace comes back for the interpreter
    /// to find out why.
    #[inline(always)]
    pub fn answer<'a>(
        &'a self,
        event: &[Value<'a>],
        workspace: &'a mut Workspace,
    ) -> Result<Answer<'a>, &'a mut Workspace> {
        let Some(count) = self.count_rows(event, workspace) else { return Err(workspace) };
        // SAFETY: the code has just written these, from what the event, the plan and the
        // workspace hold.
        Ok(Answer { rows: workspace.rows(count), values: unsafe { self.values(workspace) } })
    }

    /// How many [rows](Workspace::rows) the answer to one event has, if it has an answer.
    #[inline(always)]
    pub fn count_rows(&self, event: &[Value<'_>], workspace: &mut Workspace) -> Option<usize> {
        (event.len() == self.fields).then_some(())?;
        let mut result = self.run(event, workspace);
        if result == NO_ROOM {
            result = self.run_with_more_room(event, workspace);
        }
        usize::try_from(result).ok().filter(|_| !std::mem::take(&mut workspace.needs_interpreter))
    }

    #[inline(always)]
    fn run(&self, event: &[Value<'_>], workspace: &mut Workspace) -> i64 {
        let rows = workspace.reserve(self.room(workspace));
        // SAFETY: there is a value per field, whose types the code checks, and room for the rows.
        unsafe { self.call(&self.one_event, event.as_ptr(), rows, workspace, &mut ()) }
    }

    #[cold]
    fn run_with_more_room(&self, event: &[Value<'_>], workspace: &mut Workspace) -> i64 {
        let mut result = NO_ROOM;
        while result == NO_ROOM && self.grow(workspace) {
            workspace.release();
            result = self.run(event, workspace);
        }
        result
    }

    /// Gives `workspace` room for more values, unless it has reached the limit.
    pub(crate) fn grow(&self, workspace: &mut Workspace) -> bool {
        let room = workspace.room_for_values();
        let more = (4 * room.max(self.width)).clamp(FIRST_VALUES, Context::MOST_VALUES);
        (more > room).then(|| workspace.reserve_values(more)).is_some()
    }

    /// The rows that may be written for one event, or before the values run out of room.
    #[inline]
    pub(crate) fn room(&self, workspace: &Workspace) -> usize {
        self.table_room.unwrap_or_else(|| workspace.room_for_values())
    }

    /// The values that the code has last written.
    ///
    /// # Safety
    ///
    /// It has written them since `workspace` was last used, for events that live for `'a`.
    #[inline]
    pub(crate) unsafe fn values<'a>(&'a self, workspace: &'a Workspace) -> &'a [Value<'a>] {
        // SAFETY: the caller's promise.
        if self.width == 0 { &[] } else { unsafe { workspace.values().assume_init_ref() } }
    }

    /// Finds the rows of the table at this position for an event of its own. This serves the
    /// wording of errors, so it is compiled when the first event fails.
    pub fn search(&self, table: usize, event: &[Value<'_>], workspace: &mut Workspace) -> Searched {
        let plan = self.plan.table(table);
        let code =
            self.searches[table].get(Purpose::Search, &[], || Some(Search(&self.plan, table)));
        let fits = event.len() == self.plan.units[plan.unit].input.len();
        let (true, Ok(Some(code))) = (fits, code) else { return Searched::Unknown };
        workspace.release();
        let rows = workspace.reserve(room(&plan.search));
        // SAFETY: there is a value per field, whose types the code checks, and room for the rows.
        match unsafe { self.call(&code, event.as_ptr(), rows, workspace, &mut ()) } {
            _ if workspace.needs_interpreter => Searched::Unknown,
            count @ 0.. => Searched::Rows(count as usize),
            NO_ANSWER => Searched::Unknown,
            failure => Searched::FailsOn((NO_ANSWER - failure) as u32),
        }
    }

    /// Calls generated code.
    ///
    /// # Safety
    ///
    /// `code` was made from this plan, and the arguments are what it expects.
    #[inline(always)]
    pub(crate) unsafe fn call<Events, Out, State>(
        &self,
        code: &Executable,
        events: *const Events,
        out: *mut Out,
        workspace: &mut Workspace,
        state: *mut State,
    ) -> i64 {
        type Function<Events, Out, State> = unsafe extern "C" fn(
            *const Events,
            *mut Out,
            &mut Workspace,
            *const Rules,
            *mut State,
        ) -> i64;
        // SAFETY: the caller's promise.
        let mut call = move || unsafe {
            let function = std::mem::transmute::<usize, Function<Events, Out, State>>(code.address);
            function(events, out, workspace, self.rules.as_ptr(), state)
        };
        match code.stack_bytes {
            ..=SMALL_FRAME_BYTES => call(),
            bytes => with_room_for(bytes as usize, call),
        }
    }
}

/// Makes a call with a large frame, on a stack of its own if need be. A program on Windows starts
/// with 1 MB, a thread on macOS with half of that, and one under musl with an eighth.
#[cold]
#[inline(never)]
fn with_room_for(frame_bytes: usize, call: impl FnOnce() -> i64) -> i64 {
    const FOR_HELPERS: usize = 64 << 10;
    stacker::maybe_grow(frame_bytes + FOR_HELPERS, frame_bytes + 16 * FOR_HELPERS, call)
}

//! The way from native code to the interpreter. Generated code only says that an event has no
//! answer. The interpreter says why, and uses the indexes to get there quickly.

use rowmatch_ir::graph::{Answer, Graph, Scan, Searcher};
use rowmatch_ir::{EventError, Moment, RowFailure, Value};
use rowmatch_jit::{Native, Searched, Workspace};

use super::{Matcher, Scratch};

/// How many events have taken a slower way than a compiled model's usual one. They get the same
/// answers. An event that fails is not counted, unless finding out why took a scan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fallbacks {
    /// The events that native code left to the interpreter.
    pub interpreted: u64,
    /// The events of batches that were answered one at a time.
    pub unbatched: u64,
}

/// The memory for searches, which is apart from the values that an event has created so far.
#[derive(Default)]
pub(super) struct Fallback {
    workspace: Workspace,
    scan: Scan,
    pub counts: Fallbacks,
}

struct IndexedSearch<'s> {
    native: &'s Native,
    workspace: &'s mut Workspace,
    scan: &'s mut Scan,
    has_scanned: bool,
}

impl Matcher {
    /// Lends `task` the quickest way to find the rows of its tables.
    pub(crate) fn with_searcher(
        &self,
        scratch: &mut Scratch,
        task: impl FnOnce(&mut dyn Searcher),
    ) {
        let Fallback { workspace, scan, .. } = &mut scratch.work.fallback;
        match &self.native {
            Some(native) => {
                task(&mut IndexedSearch { native, workspace, scan, has_scanned: false })
            }
            None => task(scan),
        }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn interpret<'a>(
        &'a self,
        event: &[Value<'a>],
        memory: &'a mut Workspace,
        Fallback { workspace, scan, counts }: &mut Fallback,
    ) -> Result<Answer<'a>, EventError> {
        memory.release();
        let interpret =
            if self.has_trail_value { Graph::interpret_with_trail } else { Graph::interpret };
        let Some(native) = &self.native else {
            return interpret(&self.graph, self.input, event, &memory.context, scan);
        };
        let mut search = IndexedSearch { native, workspace, scan, has_scanned: false };
        let answer = interpret(&self.graph, self.input, event, &memory.context, &mut search);
        counts.interpreted += u64::from(answer.is_ok() || search.has_scanned);
        answer
    }
}

impl Searcher for IndexedSearch<'_> {
    fn set_now(&mut self, now: Moment) {
        self.workspace.context.set_as_of(Some(now));
        self.scan.set_now(now);
    }

    fn search(
        &mut self,
        graph: &Graph,
        table: usize,
        event: &[Value<'_>],
    ) -> Result<&[u32], RowFailure> {
        match self.native.search(table, event, self.workspace) {
            Searched::Rows(count) => return Ok(self.workspace.rows(count)),
            // Only a host function can fail once and then succeed.
            Searched::FailsOn(row) => {
                graph.tables[table].ruleset.test_row(event, row, &mut self.scan.context)?;
            }
            Searched::Unknown => {}
        }
        self.has_scanned = true;
        self.scan.search(graph, table, event)
    }
}

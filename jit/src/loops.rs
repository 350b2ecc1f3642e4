//! Keeps the loops over batches, each compiled when its form of columns is first seen.

use std::sync::Arc;

use arc_swap::ArcSwap;

use crate::CodegenError;
use crate::codegen::Body;
use crate::columns::Form;
use crate::executable::Executable;

/// Which columns have nulls can differ from batch to batch without end, so old loops are dropped.
const MOST_LOOPS: usize = 64;

/// There is no lock, which a fork could leave held. Threads that race each compile the loop.
#[derive(Default)]
pub struct Loops(ArcSwap<Vec<Loop>>);

#[derive(Clone)]
struct Loop {
    purpose: Purpose,
    forms: Vec<Form>,
    code: Option<Arc<Executable>>,
}

/// What a loop writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Rows,
    Bitmaps,
    /// Bitmaps on the way to rows, if that is quicker than the loop that writes those.
    Shortcut,
    /// The rows of one table for one event, which has no columns.
    Search,
}

impl Loops {
    /// The code of what `body` gives, if it [has any](Executable::new).
    pub fn get<B: Body>(
        &self,
        purpose: Purpose,
        forms: &[Form],
        body: impl FnOnce() -> Option<B>,
    ) -> Result<Option<Arc<Executable>>, CodegenError> {
        let is_wanted = |it: &Loop| it.purpose == purpose && it.forms == forms;
        if let Some(known) = self.0.load().iter().find(|it| is_wanted(it)) {
            return Ok(known.code.clone());
        }
        let code = body().map(|body| Executable::new(body, None)).transpose()?;
        let code = code.flatten().map(Arc::new);
        self.0.rcu(|loops| {
            let new = Loop { purpose, forms: forms.to_vec(), code: code.clone() };
            let others = loops.iter().filter(|it| !is_wanted(it)).cloned();
            Vec::from_iter(std::iter::once(new).chain(others).take(MOST_LOOPS))
        });
        Ok(code)
    }
}

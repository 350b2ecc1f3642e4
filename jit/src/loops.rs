//! Keeps the loops over batches, each compiled when its form of columns is first seen.

use std::sync::{Arc, Mutex, PoisonError};

use crate::CodegenError;
use crate::codegen::Body;
use crate::columns::Form;
use crate::executable::Executable;

/// Which columns have nulls can differ from batch to batch without end, so old loops are dropped.
const MOST_LOOPS: usize = 64;

#[derive(Default)]
pub struct Loops(Mutex<Vec<Loop>>);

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
}

impl Loops {
    /// The code of `body`, if it [has any](Executable::new).
    pub fn get(
        &self,
        purpose: Purpose,
        forms: &[Form],
        body: impl Body,
    ) -> Result<Option<Arc<Executable>>, CodegenError> {
        let mut loops = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = loops.iter().find(|it| it.purpose == purpose && it.forms == forms) {
            return Ok(known.code.clone());
        }
        let code = Executable::new(body, None)?.map(Arc::new);
        if loops.len() == MOST_LOOPS {
            loops.remove(0);
        }
        loops.push(Loop { purpose, forms: forms.to_vec(), code: code.clone() });
        Ok(code)
    }
}

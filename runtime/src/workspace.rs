//! What generated code works in.

use rowmatch_ir::Context;
use rowmatch_ir::plan::Found;

/// One thread's memory for generated code. It grows to fit, and is then reused.
#[derive(Default)]
#[repr(C)]
pub struct Workspace {
    /// Where `marks` lies. Generated code reads this, the first word.
    marks_address: usize,
    /// A bitmap for sorting rows, which is all zeros between events.
    marks: Vec<u64>,
    rows: Vec<u32>,
    pub(crate) found: Vec<Found>,
    /// Whether a helper met something that only the interpreter can judge.
    pub is_unsure: bool,
    /// The state of run-time functions.
    pub context: Context,
}

impl Workspace {
    /// The first `count` rows of the last event.
    #[inline]
    pub fn rows(&self, count: usize) -> &[u32] {
        &self.rows[..count]
    }

    /// Makes room for this many rows and words of marks, and gives the place of the rows.
    #[inline]
    pub fn reserve(&mut self, size: usize) -> *mut u32 {
        if self.rows.len() < size {
            self.grow(size);
        }
        self.rows.as_mut_ptr()
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        (self.rows, self.marks) = (vec![0; size], vec![0; size]);
        self.marks_address = self.marks.as_mut_ptr().expose_provenance();
    }
}

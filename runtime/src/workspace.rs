//! What generated code works in.

use std::mem::MaybeUninit;

use rowmatch_ir::plan::Found;
use rowmatch_ir::{Context, Moment, Value};

use crate::log::Log;

/// So many values are handed out by generated code itself, without a call.
const SPARE_VALUES: usize = 2048;
/// Once the events of a batch have created this many bytes, their results are taken and freed.
const STRETCH_BYTES: usize = 32 << 10;

/// Room for a value whose lifetime only the caller of generated code knows.
pub type Place = MaybeUninit<Value<'static>>;

/// One thread's memory for generated code. It grows to fit, and is then reused. Generated code
/// reads and writes the public numbers in place.
#[derive(Default)]
#[repr(C)]
pub struct Workspace {
    /// Where `marks` lies.
    pub marks_address: usize,
    /// Where the next of the `spare` values lies.
    pub spare_address: usize,
    /// How many of them are left.
    pub spare_left: usize,
    /// Where `values` lies.
    pub values_start: usize,
    /// Where generated code has stopped writing them.
    pub values_written: usize,
    /// Where they end.
    pub values_end: usize,
    /// Whether a helper met something that only the interpreter can judge.
    pub needs_interpreter: bool,
    /// Whether a batch should stop after this event, so that its memory can be freed.
    pub is_crowded: bool,
    /// The notes for the trail.
    pub log: Log,
    /// The state of run-time functions.
    pub context: Context,
    /// A bitmap for sorting rows, which is all zeros between events.
    marks: Vec<u64>,
    /// The rows of an answer.
    rows: Vec<u32>,
    /// The values of an answer.
    values: Vec<Place>,
    /// The rows of a flow's tables, where they do not fit the stack.
    table_rows: Vec<u32>,
    spare: Vec<Place>,
    pub(crate) found: Vec<Found>,
    pub(crate) now: Option<Moment>,
}

impl Workspace {
    /// Forgets the last event: its values and its reading of the clock.
    #[inline]
    pub fn next_event(&mut self) {
        self.context.next_event();
        self.release();
    }

    /// Frees every value created so far.
    #[inline]
    pub fn release(&mut self) {
        self.context.release();
        self.spare_address = self.spare.as_mut_ptr().expose_provenance();
        (self.spare_left, self.needs_interpreter, self.is_crowded) =
            (self.spare.len(), false, false);
    }

    /// The first `count` rows of the last answer.
    #[inline]
    pub fn rows(&self, count: usize) -> &[u32] {
        &self.rows[..count]
    }

    /// The values that generated code has last written.
    #[inline]
    pub fn values(&self) -> &[Place] {
        &self.values[..(self.values_written - self.values_start) / size_of::<Place>()]
    }

    /// How many values an answer has room for.
    #[inline]
    pub fn room_for_values(&self) -> usize {
        self.values.len()
    }

    /// Makes room for this many values, and forgets those that there are.
    #[cold]
    pub fn reserve_values(&mut self, count: usize) {
        self.values = vec![Place::uninit(); count];
        let range = self.values.as_mut_ptr_range();
        (self.values_start, self.values_end) =
            (range.start.expose_provenance(), range.end.expose_provenance());
        self.values_written = self.values_start;
    }

    /// Makes room for this many rows and words of marks, and gives the place of the rows.
    #[inline]
    pub fn reserve(&mut self, size: usize) -> *mut u32 {
        if self.rows.len() < size {
            self.rows = self.room_for_rows(size);
        }
        self.rows.as_mut_ptr()
    }

    /// The same for the tables of a flow.
    pub(crate) fn reserve_for_tables(&mut self, size: usize) -> *mut u32 {
        if self.table_rows.len() < size {
            self.table_rows = self.room_for_rows(size);
        }
        self.table_rows.as_mut_ptr()
    }

    #[cold]
    fn room_for_rows(&mut self, size: usize) -> Vec<u32> {
        if self.marks.len() < size {
            self.marks = vec![0; size];
            self.marks_address = self.marks.as_mut_ptr().expose_provenance();
        }
        vec![0; size]
    }

    /// Room for `len` values once the spare ones have run out, or null.
    pub(crate) fn allocate(&mut self, len: usize) -> *mut Value<'_> {
        if self.spare.is_empty() {
            self.spare = vec![Place::uninit(); SPARE_VALUES];
        }
        let values = self.context.values(len);
        self.needs_interpreter |= values.is_err();
        self.is_crowded = true;
        values.map_or(std::ptr::null_mut(), <[_]>::as_mut_ptr)
    }

    /// Notes whether run-time functions have created much.
    #[inline]
    pub(crate) fn mind_memory(&mut self) {
        self.is_crowded |= self.context.used() > STRETCH_BYTES;
    }
}

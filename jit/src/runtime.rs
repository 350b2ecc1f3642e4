//! What generated code works in, and the Rust functions that it calls.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rowmatch_ir::plan::{Found, Unit};
use rowmatch_ir::{Context, Expr, FaultKind, Node, Value};

use crate::executable::Executable;

/// One thread's memory for generated code. It grows to fit, and is then reused.
#[derive(Default)]
#[repr(C)]
pub struct Workspace {
    /// Where `marks` lies. Generated code reads this, the first word.
    marks_address: usize,
    /// A bitmap for sorting rows, which is all zeros between events.
    marks: Vec<u64>,
    pub(crate) rows: Vec<u32>,
    found: Vec<Found>,
    /// Whether a helper met something that only the interpreter can judge.
    pub(crate) is_unsure: bool,
    /// The state of run-time functions.
    pub context: Context,
}

impl Workspace {
    /// The first `count` rows of the last event.
    #[inline]
    pub fn rows(&self, count: usize) -> &[u32] {
        &self.rows[..count]
    }

    /// Makes room for this many rows and words of marks.
    #[inline]
    pub(crate) fn reserve(&mut self, size: usize) {
        if self.rows.len() < size {
            self.grow(size);
        }
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        (self.rows, self.marks) = (vec![0; size], vec![0; size]);
        self.marks_address = self.marks.as_mut_ptr().expose_provenance();
    }
}

/// What helpers need to know of the rules.
#[repr(C)]
pub struct Rules {
    /// Where the unit's nested values lie. Generated code reads this, the first word.
    nested_address: usize,
    data_address: usize,
    pub unit: Unit,
}

impl Rules {
    pub fn new(unit: Unit) -> Rules {
        let nested_address = unit.stored.nested.values().as_ptr().expose_provenance();
        Rules { nested_address, data_address: unit.data.bytes().as_ptr().expose_provenance(), unit }
    }

    /// Calls generated code.
    ///
    /// # Safety
    ///
    /// `code` was made from these rules, and the arguments are what it expects.
    #[inline]
    pub unsafe fn call<Events, Out, State>(
        &self,
        code: &Executable,
        events: *const Events,
        out: *mut Out,
        workspace: &mut Workspace,
        state: *mut State,
    ) -> i64 {
        type Function<Events, Out, State> = unsafe extern "C" fn(
            usize,
            *const Events,
            *mut Out,
            &mut Workspace,
            &Rules,
            *mut State,
        ) -> i64;
        if code.calls_helpers {
            workspace.context.next_event();
        }
        // SAFETY: the caller's promise.
        unsafe {
            let function = std::mem::transmute::<usize, Function<Events, Out, State>>(code.address);
            function(self.data_address, events, out, workspace, self, state)
        }
    }
}

/// A function that generated code can call.
#[derive(Clone, Copy)]
pub enum Helper {
    Apply,
    Allocate,
    Find,
    Release,
}

impl Helper {
    pub const ALL: [Helper; 4] = [Helper::Apply, Helper::Allocate, Helper::Find, Helper::Release];

    pub fn symbol(self) -> &'static str {
        match self {
            Helper::Apply => "rowmatch_apply",
            Helper::Allocate => "rowmatch_allocate",
            Helper::Find => "rowmatch_find",
            Helper::Release => "rowmatch_release",
        }
    }

    pub fn address(self) -> *const u8 {
        match self {
            Helper::Apply => apply as *const u8,
            Helper::Allocate => allocate as *const u8,
            Helper::Find => find as *const u8,
            Helper::Release => release as *const u8,
        }
    }
}

/// Evaluates one operation. `values` holds its arguments, and gets the result in their place.
/// Gives 0 if it fails.
///
/// # Safety
///
/// `expr` is an operation of the rules, and `values` has room for one value at least.
unsafe extern "C" fn apply<'a>(
    workspace: &'a mut Workspace,
    rules: &Rules,
    expr: Expr,
    values: *mut Value<'a>,
) -> usize {
    let program = &rules.unit.program;
    let (Node::Apply(op, operands), ty) = (program.node(expr), program.ty(expr)) else { return 0 };
    // SAFETY: generated code has written a value for each operand.
    let arguments = unsafe { std::slice::from_raw_parts(values, operands.len()) };
    // A panic cannot unwind through generated code, and a result of the wrong type would be
    // misread by it.
    let context = &workspace.context;
    match catch_unwind(AssertUnwindSafe(|| op.apply(context, arguments, &ty.kind))) {
        Ok(Ok(result)) if ty.admits(result) => {
            // SAFETY: there is room, and the arguments are no longer borrowed.
            unsafe { values.write(result) };
            return 1;
        }
        // Other faults are the same on every call, which the search for failures relies on.
        Ok(Err(fault)) if !matches!(fault.kind(), FaultKind::Limit | FaultKind::Host) => {}
        _ => workspace.is_unsure = true,
    }
    0
}

/// Room for `len` values, or null.
extern "C" fn allocate(workspace: &mut Workspace, len: usize) -> *mut Value<'_> {
    let values = workspace.context.values(len);
    workspace.is_unsure |= values.is_err();
    values.map_or(std::ptr::null_mut(), <[_]>::as_mut_ptr)
}

/// The codes that a finder gives for `value`, valid until that finder is used again.
extern "C" fn find(
    workspace: &mut Workspace,
    rules: &Rules,
    finder: usize,
    value: &Value<'_>,
    count: &mut std::mem::MaybeUninit<usize>,
) -> *const u32 {
    let found = &mut workspace.found;
    found.resize_with(found.len().max(finder + 1), Found::default);
    let codes = rules.unit.finders[finder].find(*value, &mut found[finder]);
    count.write(codes.len());
    codes.as_ptr()
}

/// Frees what the events of a batch have created so far. Gives 1 if one needs the interpreter.
extern "C" fn release(workspace: &mut Workspace) -> usize {
    workspace.context.release();
    workspace.is_unsure.into()
}

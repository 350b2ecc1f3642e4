//! The Rust functions that generated code calls. All their parameters and results are words.

use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rowmatch_ir::plan::{Found, Operation};
use rowmatch_ir::{FaultKind, Moment, Value};

use crate::object::{enter, is_text, last_trail, leave, rules};
use crate::{Rules, Workspace};

macro_rules! helpers {
    ($($helper:ident $function:ident),*) => {
        /// A function that generated code can call.
        #[derive(Clone, Copy)]
        pub enum Helper {
            $($helper),*
        }

        impl Helper {
            pub const ALL: &[Helper] = &[$(Helper::$helper),*];

            pub fn symbol(self) -> &'static str {
                match self {
                    $(Helper::$helper => symbol!($function)),*
                }
            }

            pub fn address(self) -> *const u8 {
                match self {
                    $(Helper::$helper => $function as *const u8),*
                }
            }
        }
    };
}

helpers!(
    Apply apply, Allocate allocate, Find find, Release release, Reserve reserve, Now now,
    GrowLog grow_log, Trail trail, LastTrail last_trail,
    Rules rules, Enter enter, Leave leave, IsText is_text
);

/// Evaluates one operation. `values` holds its arguments, and gets the result in their place.
/// Gives 0 if it fails.
///
/// # Safety
///
/// `values` has the arguments of the operation, and room for one value at least.
#[unsafe(export_name = symbol!(apply))]
unsafe extern "C" fn apply(
    workspace: &mut Workspace,
    rules: &Rules,
    operation: usize,
    values: *mut Value<'_>,
) -> usize {
    let Operation { op, arity, result: ty } = &rules.operations[operation];
    // SAFETY: the caller's promise.
    let arguments = unsafe { std::slice::from_raw_parts(values, *arity) };
    // A panic cannot unwind through generated code, and a result of the wrong type would be
    // misread by it.
    let context = &workspace.context;
    let succeeded = match catch_unwind(AssertUnwindSafe(|| op.apply(context, arguments, &ty.kind)))
    {
        Ok(Ok(result)) if ty.admits(result) => {
            // SAFETY: there is room, and the arguments are no longer borrowed.
            unsafe { values.cast::<Value<'_>>().write(result) };
            true
        }
        // Other faults are the same on every call, which the search for failures relies on.
        Ok(Err(fault)) if !matches!(fault.kind(), FaultKind::Limit | FaultKind::Host) => false,
        _ => {
            workspace.needs_interpreter = true;
            false
        }
    };
    workspace.mind_memory();
    succeeded.into()
}

/// Room for `len` values, or null.
#[unsafe(export_name = symbol!(allocate))]
extern "C" fn allocate(workspace: &mut Workspace, len: usize) -> *mut Value<'_> {
    workspace.allocate(len)
}

/// The codes that a finder gives for `value`, valid until that finder is used again.
#[unsafe(export_name = symbol!(find))]
extern "C" fn find(
    workspace: &mut Workspace,
    rules: &Rules,
    finder: usize,
    value: &Value<'_>,
    count: &mut MaybeUninit<usize>,
) -> *const u32 {
    let found = &mut workspace.found;
    found.resize_with(found.len().max(finder + 1), Found::default);
    let search = || {
        let codes = rules.finders[finder].find(*value, &mut found[finder]);
        (codes.as_ptr(), codes.len())
    };
    let (codes, len) = catch_unwind(AssertUnwindSafe(search)).unwrap_or_else(|_| {
        (found[finder], workspace.needs_interpreter) = (Found::default(), true);
        (std::ptr::null(), 0)
    });
    count.write(len);
    codes
}

/// Frees what has been created so far. Gives 1 if an event since the last call needs the interpreter.
#[unsafe(export_name = symbol!(release))]
extern "C" fn release(workspace: &mut Workspace) -> usize {
    let needs_interpreter = workspace.needs_interpreter;
    workspace.release();
    needs_interpreter.into()
}

/// Room for this many rows, and as many words of marks. It stays in place while `size` does.
#[unsafe(export_name = symbol!(reserve))]
extern "C" fn reserve(workspace: &mut Workspace, size: usize) -> *mut u32 {
    workspace.reserve_for_tables(size)
}

/// Makes room for another note in the log.
#[unsafe(export_name = symbol!(grow_log))]
extern "C" fn grow_log(workspace: &mut Workspace) -> usize {
    workspace.needs_interpreter |= !workspace.log.grow();
    0
}

/// Settles the log, and puts the trail in `place` if there is one.
#[unsafe(export_name = symbol!(trail))]
extern "C" fn trail<'w>(
    workspace: &'w mut Workspace,
    place: Option<&mut MaybeUninit<Value<'w>>>,
) -> usize {
    // The log may have dropped notes that others point to.
    if !workspace.needs_interpreter {
        workspace.log.settle();
    }
    let Some(place) = place else { return 0 };
    workspace.mind_memory();
    let words = if workspace.needs_interpreter { &[] } else { workspace.log.trail() };
    let list = workspace.context.values(words.len());
    workspace.needs_interpreter |= list.is_err();
    let list = list.unwrap_or_default();
    list.iter_mut().zip(words).for_each(|(item, &word)| *item = Value::Long(word as i64));
    place.write(Value::List(list));
    0
}

/// The time of the event.
#[unsafe(export_name = symbol!(now))]
extern "C" fn now(workspace: &mut Workspace) -> &Moment {
    workspace.now.insert(workspace.context.now())
}

//! What every call does at the boundary: check pointers, catch panics, and keep the last error.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rowmatch::EventError;

/// How a call went. Unless it is `ROWMATCH_OK`, `rowmatch_error` says why.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum rowmatch_status {
    ROWMATCH_OK = 0,
    /// The event does not fit the input, or the rules fail on it. Later events are not affected.
    ROWMATCH_EVENT_FAILED = 1,
    /// The model cannot be read, is invalid, or does not compile.
    ROWMATCH_BAD_MODEL = 2,
    /// The model has other fields or outputs than the one that it was to replace, which goes on serving.
    ROWMATCH_SWAP_REFUSED = 3,
    /// A pointer is null, a position is out of range, or the like.
    ROWMATCH_BAD_CALL = 4,
    /// A fault in rowmatch. Free the session that met it.
    ROWMATCH_INTERNAL_ERROR = 5,
}

/// The parts of the error of an event. A string is null if the error has no such part.
#[repr(C)]
pub struct rowmatch_event_error {
    /// `input`, `failed`, `conflict`, `period`, `limit` or `unmatched`. More may be added.
    pub kind: *const c_char,
    /// The field that is to blame, such as `lines[2].price`.
    pub field: *const c_char,
    /// The table in which the event failed.
    pub table: *const c_char,
    /// The step of a flow, or the table, value, function or result of a decision.
    pub step: *const c_char,
    /// The number of the row or the port, or the id of the rule, if `has_row`.
    pub row: i64,
    pub has_row: bool,
}

#[derive(Default)]
struct LastError {
    message: CString,
    /// The kind, field, table and step of an event's error.
    names: [Option<CString>; 4],
    row: Option<i64>,
}

thread_local!(static LAST_ERROR: RefCell<LastError> = RefCell::default());

/// Why the last call that failed on this thread did, in UTF-8. Valid until another one fails.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().message.as_ptr()).unwrap_or(c"".as_ptr())
}

/// The same error as data, and valid for as long. It has no parts unless the status was
/// `ROWMATCH_EVENT_FAILED`.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_error_details() -> rowmatch_event_error {
    let describe = |LastError { names, row, .. }: &LastError| {
        let [kind, field, table, step] =
            names.each_ref().map(|name| name.as_deref().map_or(std::ptr::null(), CStr::as_ptr));
        let (row, has_row) = (row.unwrap_or_default(), row.is_some());
        rowmatch_event_error { kind, field, table, step, row, has_row }
    };
    let last = LAST_ERROR.try_with(|last| describe(&last.borrow()));
    last.unwrap_or_else(|_| describe(&LastError::default()))
}

pub type Outcome<T = ()> = Result<T, rowmatch_status>;

impl rowmatch_status {
    /// This status, with `why` as the thread's last error.
    #[cold]
    pub fn because(self, why: impl Display) -> rowmatch_status {
        self.after(LastError { message: c_string(why), ..LastError::default() })
    }

    fn after(self, error: LastError) -> rowmatch_status {
        // A thread that is ending has nowhere to keep it.
        let _ = LAST_ERROR.try_with(|last| last.replace(error));
        self
    }
}

#[cold]
pub fn failed(error: &EventError) -> rowmatch_status {
    let names = [Some(error.kind().name()), error.field(), error.table(), error.step()];
    let (message, names) = (c_string(error), names.map(|name| name.map(c_string)));
    rowmatch_status::ROWMATCH_EVENT_FAILED.after(LastError { message, names, row: error.row() })
}

pub fn bad_call(why: impl Display) -> rowmatch_status {
    rowmatch_status::ROWMATCH_BAD_CALL.because(why)
}

pub fn c_string(text: impl Display) -> CString {
    CString::new(text.to_string().replace('\0', "\\0")).unwrap_or_default()
}

/// Runs the body of a function.
#[inline]
pub fn call(body: impl FnOnce() -> Outcome) -> rowmatch_status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(outcome) => outcome.err().unwrap_or(rowmatch_status::ROWMATCH_OK),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let why = text.or(panic.downcast_ref().copied()).unwrap_or_default();
            rowmatch_status::ROWMATCH_INTERNAL_ERROR.because(format!("an internal error: {why}"))
        }
    }
}

/// Runs the body of a function that makes an object, which is null if it fails.
pub fn make<T>(
    out: Option<&mut MaybeUninit<Option<Box<T>>>>,
    body: impl FnOnce() -> Outcome<T>,
) -> rowmatch_status {
    call(|| {
        let out = given(out, "out")?.write(None);
        *out = Some(Box::new(body()?));
        Ok(())
    })
}

/// Frees an object, unless it is null.
pub fn free<T>(object: Option<Box<T>>) {
    let _ = catch_unwind(AssertUnwindSafe(|| drop(object)));
}

/// The argument called `name`, unless it is null.
#[inline]
pub fn given<T>(argument: Option<T>, name: &str) -> Outcome<T> {
    argument.ok_or_else(|| bad_call(format_args!("`{name}` is null")))
}

/// The `len` elements at `start`, which may be null only if there are none.
///
/// # Safety
///
/// Unless `start` is null, they are there and stay as they are for `'a`.
#[inline]
pub unsafe fn slice<'a, T>(start: *const T, len: usize) -> Option<&'a [T]> {
    match len {
        0 => Some(&[]),
        _ if start.is_null() || len > isize::MAX as usize / size_of::<T>() => None,
        // SAFETY: the caller's promise.
        _ => Some(unsafe { std::slice::from_raw_parts(start, len) }),
    }
}

/// Hands `result` to the caller.
#[inline]
pub fn put<T>(out: Option<&mut MaybeUninit<T>>, result: T) -> Outcome {
    given(out, "out")?.write(result);
    Ok(())
}

/// The argument called `name`.
///
/// # Safety
///
/// It is null, or ends in a zero and stays as it is for `'a`.
pub unsafe fn text<'a>(argument: *const c_char, name: &str) -> Outcome<&'a str> {
    given((!argument.is_null()).then_some(()), name)?;
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(argument) };
    text.to_str().map_err(|_| bad_call(format!("`{name}` is not UTF-8")))
}

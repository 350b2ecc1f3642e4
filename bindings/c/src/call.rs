//! What every call does at the boundary: check pointers, catch panics, and keep the last error.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How a call went. Unless it is `ROWMATCH_OK`, `rowmatch_error` says why.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum rowmatch_status {
    ROWMATCH_OK = 0,
    /// The event does not fit the input, or the rules fail on it. Later events are not affected.
    ROWMATCH_EVENT_FAILED = 1,
    /// The model cannot be read, is invalid, or does not compile.
    ROWMATCH_BAD_MODEL = 2,
    /// The model has other fields than the one that it was to replace, which goes on serving.
    ROWMATCH_SWAP_REFUSED = 3,
    /// A pointer is null, a position is out of range, or the like.
    ROWMATCH_BAD_CALL = 4,
    /// A fault in rowmatch. Free the session that met it.
    ROWMATCH_INTERNAL_ERROR = 5,
}

thread_local!(static LAST_ERROR: RefCell<CString> = RefCell::default());

/// Why the last call that failed on this thread did, in UTF-8. Valid until another one fails.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

pub type Outcome<T = ()> = Result<T, rowmatch_status>;

impl rowmatch_status {
    /// This status, with `why` as the thread's last error.
    #[cold]
    pub fn because(self, why: impl Display) -> rowmatch_status {
        // A thread that is ending has nowhere to keep it.
        let _ = LAST_ERROR.try_with(|message| message.replace(c_string(why)));
        self
    }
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

//! Libraries that read binary formats panic on some damaged files, which is turned into an error.

use std::cell::Cell;
use std::io;
use std::panic::{self, AssertUnwindSafe};

thread_local!(static IS_EXPECTED: Cell<bool> = const { Cell::new(false) });

/// What `read` gives. After an error, the reader that it calls is of no more use.
pub fn caught<T>(read: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let outer = IS_EXPECTED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    IS_EXPECTED.set(outer);
    outcome.unwrap_or_else(|_| Err(io::Error::other("the file is damaged")))
}

/// Keeps the process from printing the panics that are [`caught`].
#[cfg(feature = "cli")]
pub fn silence_caught() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !IS_EXPECTED.get() {
            print(panic);
        }
    }));
}

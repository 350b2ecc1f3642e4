//! Values that are made on first use, without a lock.
//!
//! A process that is forked while another thread holds a lock would wait for it for ever. Here,
//! threads that race each make the value, and the first to finish has its own kept.

use std::ops::Deref;

pub use once_cell::race::OnceBox;

/// A static that is made on first use.
pub struct Lazy<T>(OnceBox<T>, fn() -> T);

impl<T> Lazy<T> {
    /// The value that `make` gives.
    pub const fn new(make: fn() -> T) -> Lazy<T> {
        Lazy(OnceBox::new(), make)
    }
}

impl<T> Deref for Lazy<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.get_or_init(|| Box::new(self.1()))
    }
}

//! What the Java and Node bindings share: models, events and results as bytes.
//!
//! A call into JNI or Node-API costs more than a whole decision. The host therefore writes a request
//! into a buffer, crosses once, and reads the reply. Both are made of the values in [`mod@format`], and
//! [`Loaded::serve`] lists the requests. The format is private to one release.

mod describe;
mod event;
pub mod format;
mod loaded;
mod results;
mod serve;

pub use describe::field_meant;
pub use loaded::Loaded;
pub use serve::guarded;

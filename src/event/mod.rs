//! The user's own types as the values of events.

mod binding;
mod builder;
mod json_reader;
mod serialize;
mod to_value;

pub use binding::BindError;
pub(crate) use binding::Bindings;
pub use builder::EventBuilder;
pub(crate) use json_reader::JsonReader;
pub(crate) use serialize::serialize;
pub use to_value::{Arena, ToValue};

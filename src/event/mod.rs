//! The user's own types as the values of events.

mod binding;
mod serialize;
mod to_value;

pub use binding::BindError;
pub(crate) use binding::Bindings;
pub(crate) use serialize::serialized;
pub use to_value::{Arena, ToValue};

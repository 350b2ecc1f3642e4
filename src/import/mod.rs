//! Turns other products' rules into models. Nothing here touches a file.

mod nussknacker;
mod sample;

pub use nussknacker::nussknacker;
pub use sample::sample_fields;

/// One model, ready to be written to a folder.
#[derive(Clone, Debug)]
pub struct Imported {
    /// What the source calls it.
    pub title: String,
    /// The name and content of each file. The first is the model.
    pub files: Vec<(String, String)>,
    /// What could not be told from the source, or was carried over inexactly.
    pub notes: Vec<String>,
}
